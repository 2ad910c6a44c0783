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
  panel.querySelector(".ipd-headline")?.setAttribute("role", "status");
  panel.querySelector(".ipd-notice")?.setAttribute("role", "alert");
}

// Sliders carry rounding error.
const written = (values) => JSON.stringify(values, (_, one) => (typeof one === "number" ? +one.toFixed(9) : one));

async function dimWhileUnanswered(model, panel, listen) {
  const controls = await Promise.all(
    model.get("watched").map(async ([id, name]) => [await model.widget_manager.get_model(id), name]),
  );
  let fading;
  const compare = () => {
    const now = controls.map(([control, name]) => control.get(name));
    const waiting = written(now) !== written(model.get("answered"));
    panel.toggleAttribute("data-waiting", waiting);
    if (waiting) return (fading ??= setTimeout(() => panel.classList.add("ipd-lagging"), GRACE));
    fading = clearTimeout(fading);
    panel.classList.remove("ipd-lagging");
  };
  for (const [control, name] of controls) listen(control, `change:${name}`, compare);
  // During a drag the answer is always a move behind. That is not lag, so each answer restarts the clock.
  listen(model, "change:answered", () => {
    fading = clearTimeout(fading);
    compare();
  });
  compare();
}

export default {
  // Once for the model, so that two views of one explorer do not save a file twice.
  initialize({ model }) {
    model.on("msg:custom", (message, buffers) => save(message.download, buffers[0]));
  },

  render({ model, el }) {
    const undo = [];
    const listen = (source, event, handler) => {
      source.on(event, handler);
      undo.push(() => source.off(event, handler));
    };
    el.classList.add("ipd-page");
    el.innerHTML = `<style>[data-summary-of="${CSS.escape(model.get("name"))}"] { display: none; }</style>`;
    whenAttached(el, (panel) => {
      // Otherwise JupyterLab takes the arrow keys, and letters such as D, for its own commands.
      panel.dataset.lmSuppressShortcuts = "true";
      nameControls(panel);
      dimWhileUnanswered(model, panel, listen);
    });
    return () => undo.forEach((step) => step());
  },
};
