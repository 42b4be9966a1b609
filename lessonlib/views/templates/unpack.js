// A notebook saves a copy of the viewer's script with every stepper, so there it is packed along with the data.
(async holder => {
  if (holder.isUnpacked) return; // JupyterLab runs an output's scripts each time it is attached
  holder.isUnpacked = true;
  const bytes = Uint8Array.from(atob(JSON.parse(holder.textContent).replace("packed:", "")), letter => letter.charCodeAt(0));
  const unpacked = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  holder.after(Object.assign(document.createElement("script"), { unpacked, textContent: unpacked.script }));
})(document.currentScript.previousElementSibling)
