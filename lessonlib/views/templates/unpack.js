// Runs the packed script that stands before this one.
(async holder => {
  if (holder.isUnpacked) return; // JupyterLab runs an output's scripts each time it is attached
  holder.isUnpacked = true;
  const bytes = Uint8Array.from(atob(JSON.parse(holder.textContent).replace("packed:", "")), letter => letter.charCodeAt(0));
  const textContent = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  holder.after(Object.assign(document.createElement("script"), { textContent }));
})(document.currentScript.previousElementSibling);
