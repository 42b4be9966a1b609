// Python has rendered and escaped all HTML; this only shows the chosen form, and sends what is typed.
function render({ model, el }) {
  el.classList.add("lessonlib-live", "lessonlib-form", "tex2jax_ignore", "mathjax_ignore");
  el.dataset.lmSuppressShortcuts = true; // JupyterLab has shortcuts on plain keys, and on Shift+Enter
  const all = selector => [...el.querySelectorAll(selector)], group = `reply-${Math.random()}`;
  let hasMoved = false;

  function choose(radio) {
    radio.checked = true;
    for (const form of all(".reply form")) form.hidden = form.dataset.action !== radio.value;
  }

  function draw() {
    el.innerHTML = model.get("html");
    el.ariaBusy = false;
    const radios = all("[type=radio]");
    for (const radio of radios) radio.name = group;
    if (radios.length) choose(radios[0]);
    for (const fold of all(".new details, .pane-system details")) fold.open = true; // a model reads all of it
    const [newest] = all(".new");
    const pane = newest?.parentElement;
    if (pane) pane.scrollTop = Math.min(newest.offsetTop, pane.scrollHeight - pane.clientHeight);
    // At the gate no button has the focus, so that a key which is still down cannot approve the call.
    if (hasMoved) {
      el.scrollIntoView({ block: "nearest" });
      (radios[0] ?? el.firstElementChild).focus();
    }
    hasMoved = false;
  }

  el.addEventListener("change", event => event.target.type === "radio" && choose(event.target));
  el.addEventListener("click", event => {
    if (event.target.matches("button") && event.detail > 1) event.preventDefault(); // it could hit the next call's Allow
    if (event.target.type === "radio" && event.detail) setTimeout(() => all("form:not([hidden]) :is(textarea, select, button)")[0].focus());
  });
  el.addEventListener("keydown", event => {
    event.stopPropagation();
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches("textarea")) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  });
  el.addEventListener("submit", event => {
    event.preventDefault();
    const form = event.target, version = Number(el.firstElementChild.dataset.version);
    el.ariaBusy = hasMoved = true;
    model.send({ version, action: form.dataset.action, typed: [...form.querySelectorAll("textarea, select")].map(box => box.value) });
  });
  model.on("msg:custom", ({ problem }) => {
    el.ariaBusy = false;
    all(".problem")[0].textContent = problem;
  });
  model.on("change:html", draw);
  requestAnimationFrame(draw);
}

export default { render };
