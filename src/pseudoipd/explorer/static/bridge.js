// Chores for the whole panel. See bridge.py.

const GRACE = 250; // milliseconds for which the results may lag before they fade

function save(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// A view is rendered before it is put on the page.
function whenAttached(el, callback) {
  const observer = new ResizeObserver(() => {
    const panel = el.closest(".ipd-explorer");
    if (!panel) return;
    observer.disconnect();
    callback(panel);
  });
  observer.observe(el);
}

// ipywidgets ties neither a slider's label nor a control's explanation to what takes the focus.
function nameControls(panel) {
  panel.addEventListener("focusin", ({ target }) => {
    const control = target.closest(".ipd-control");
    if (!control) return;
    target.setAttribute("aria-description", control.querySelector(".ipd-help").textContent);
    if (target.closest(".widget-slider")) {
      target.setAttribute("aria-label", control.querySelector("label").textContent);
    }
  });
}

// ipywidgets would read "0,7" as 0, and "80" as the end of the slider. Python reads what was typed instead.
function takeOverReadouts(model, panel) {
  const enter = (event) => {
    const readout = event.target;
    if (!readout.matches(".ipd-control .widget-readout")) return;
    if (event.type === "keydown" && event.key !== "Enter") return;
    event.stopPropagation();
    event.preventDefault();
    if (!readout.isBeingTyped) return;
    const [, slider] = readout.closest(".ipd-control").className.match(/ipd-set-(\w+)/);
    const text = readout.textContent;
    // It goes back to the slider's value, until an answer moves both.
    const value = +readout.parentElement.querySelector("[role=slider]").getAttribute("aria-valuetext");
    Object.assign(readout, { textContent: value.toFixed(readout.decimals), isBeingTyped: false });
    panel.toggleAttribute("data-typed", true);
    model.send({ slider, text });
  };
  panel.addEventListener("focusin", ({ target }) => {
    if (target.isContentEditable) target.decimals = target.textContent.split(".")[1]?.length ?? 0;
  });
  panel.addEventListener("input", ({ target }) => target.isContentEditable && (target.isBeingTyped = true));
  for (const type of ["keydown", "blur"]) panel.addEventListener(type, enter, { capture: true });
}

// JupyterLab would take the arrow keys, and letters such as D, for its own commands. It keeps only Save.
function shareKeys(panel, signal) {
  const handle = (event) => {
    if (!panel.contains(event.target) && !panel.matches(".ipd-whole-page")) return;
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (key === "s") delete panel.dataset.lmSuppressShortcuts;
    else panel.dataset.lmSuppressShortcuts = "true";
    if (!["y", "z"].includes(key) || event.target.matches("[type=text], textarea, [contenteditable]")) return;
    event.preventDefault();
    panel.querySelector(`[data-act=${key === "z" && !event.shiftKey ? "Undo" : "Redo"}]`)?.click();
  };
  window.addEventListener("keydown", handle, { capture: true, signal });
}

// Sliders carry rounding error.
const written = (values) => JSON.stringify(values, (_, one) => (typeof one === "number" ? +one.toFixed(9) : one));

function dimWhileUnanswered(model, panel, listen) {
  const controls = new Map();
  let fading;
  const compare = () => {
    const known = model.get("answered").filter(([id]) => controls.get(id));
    const waiting = known.some(([id, name, value]) => written(controls.get(id).get(name)) !== written(value));
    panel.toggleAttribute("data-waiting", waiting);
    if (waiting) return (fading ??= setTimeout(() => panel.classList.add("ipd-lagging"), GRACE));
    fading = clearTimeout(fading);
    panel.classList.remove("ipd-lagging");
  };
  const follow = async ([id, name]) => {
    controls.set(id, null);
    controls.set(id, await model.widget_manager.get_model(id));
    listen(controls.get(id), `change:${name}`, compare);
  };
  // During a drag the answer is always a move behind. That is not lag, so each answer restarts the clock.
  const answered = () => {
    model.get("answered").forEach((entry) => controls.has(entry[0]) || follow(entry));
    fading = clearTimeout(fading);
    compare();
  };
  listen(model, "change:answered", answered);
  answered();
}

// Once a notebook has been closed, JupyterLab no longer knows which output the kernel means to update. So the
// summary is written into the notebook from here, as it changes and again just before a save.
function keepSummaryCurrent(model, listen, signal) {
  const notebook = model.widget_manager.context;
  if (!notebook?.model?.cells) return;
  const write = () => {
    const data = model.get("summary");
    for (const { outputs } of notebook.model?.cells ?? []) {
      for (let at = 0; at < outputs?.length; at++) {
        const output = outputs.get(at).toJSON();
        const html = output.data?.["text/html"];
        const isStale = html?.includes(`data-summary-of="${model.get("name")}"`) && html !== data["text/html"];
        if (isStale) outputs.set(at, { ...output, data: { ...output.data, ...data } });
      }
    }
  };
  let timer;
  const soon = () => (clearTimeout(timer), (timer = setTimeout(write, GRACE)));
  const beforeSave = (_, state) => state === "started" && write();
  listen(model, "change:summary", soon);
  notebook.saveState.connect(beforeSave);
  signal.addEventListener("abort", () => notebook.saveState.disconnect(beforeSave));
  soon();
}

// So that a reload comes back to this review.
function keepAddress(model) {
  if (model.get("address") === null) return;
  const address = new URL(location);
  address.searchParams.set("review", model.get("address"));
  history.replaceState(null, "", address);
}

export default {
  // Once for the model, so that two views of one explorer do not save a file twice.
  initialize({ model }) {
    const closing = new AbortController();
    model.on("msg:custom", (message, buffers) => message.download && save(message.download, buffers[0]));
    model.on("change:address", () => keepAddress(model));
    keepAddress(model);
    keepSummaryCurrent(model, (source, event, handler) => source.on(event, handler), closing.signal);
    return () => closing.abort();
  },

  render({ model, el }) {
    const closing = new AbortController();
    const listen = (source, event, handler) => {
      source.on(event, handler);
      closing.signal.addEventListener("abort", () => source.off(event, handler));
    };
    el.classList.add("ipd-page");
    el.innerHTML = `<style>[data-summary-of="${CSS.escape(model.get("name"))}"] { display: none; }</style>`;
    whenAttached(el, (panel) => {
      shareKeys(panel, closing.signal);
      nameControls(panel);
      takeOverReadouts(model, panel);
      listen(model, "msg:custom", ({ entered }) => entered && panel.removeAttribute("data-typed"));
      dimWhileUnanswered(model, panel, listen);
      panel.dataset.ready = "";
    });
    return () => closing.abort();
  },
};
