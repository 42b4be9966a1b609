// Runs in JupyterLite's page: makes room for the site's bar, opens at the cell that the address names, and fits a phone.
const NARROW = 760; // pixels, as in JupyterLab's own styles
const bar = document.getElementById("site-bar"), hint = bar.querySelector("span");
const address = new URL(performance.getEntriesByType("navigation")[0].name); // JupyterLite rewrites `location`
const path = address.searchParams.get("path"), cell = path && address.searchParams.get("cell");

async function until(find) {
  while (!find()) await new Promise(done => setTimeout(done, 100));
  return find();
}

hint.hidden = !cell;
new ResizeObserver(() => {
  document.body.style.setProperty("--site-bar", `${bar.offsetHeight}px`);
  dispatchEvent(new Event("resize"));
}).observe(bar);

const { shell, restored } = await until(() => window.jupyterapp);
await restored;

// Opening a notebook also opens the list of files, which would take most of a phone's width.
if (innerWidth < NARROW) {
  const collapse = () => shell.leftCollapsed || shell.collapseLeft();
  collapse();
  shell.layoutModified.connect(collapse);
  const leaveToTheReader = event => event.target.closest(".jp-SideBar, .lm-Menu") && shell.layoutModified.disconnect(collapse);
  for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, leaveToTheReader, true);
}

if (cell) {
  const panel = await until(() => [...shell.widgets("main")].find(each => each.context?.path === path));
  await Promise.all([panel.context.ready, panel.revealed]);
  const notebook = panel.content, index = notebook.widgets.findIndex(each => each.model.id === cell);
  if (index >= 0) {
    notebook.activeCellIndex = index;
    await notebook.scrollToItem(index, "center");
    // Text and pictures above it are still being drawn, so follow it until the reader takes over.
    const following = new ResizeObserver(() => notebook.widgets[index].node.scrollIntoView({ block: "center" }));
    following.observe(notebook.viewportNode);
    for (const kind of ["pointerdown", "keydown", "wheel"]) addEventListener(kind, () => following.disconnect(), true);
  }
}
