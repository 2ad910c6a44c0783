// The editable table of arms. See grid.py. All text is set as text, never as markup.

const MARKS = { derived: "d", estimated: "e", imputed: "i", edited: "✎" };
const LEGEND =
  "Plain: reported. d: derived exactly. e: estimated from quantiles. i: imputed. ✎: edited. " +
  "⚠ and a dashed box: see the check beneath. Type in a cell and press Enter; an empty cell is missing.";

const heading = (name) => name.replaceAll("_", " ").replace(/^(sd|se|ci|iqr|icc)\b/, (word) => word.toUpperCase());

const add = (parent, tag, properties) => parent.appendChild(make(tag, properties));

function render({ model, el }) {
  el.classList.add("ipd-grid");

  function drawCell(row, place, { text, origin, how, doubts }, width) {
    const cell = add(row, "td", { title: [how && `${origin}: ${how}`, ...doubts].filter(Boolean).join("\n") });
    cell.dataset.origin = origin;
    cell.classList.toggle("ipd-doubt", doubts.length > 0);
    const input = add(cell, "input", { defaultValue: text, autocomplete: "off", spellcheck: false });
    input.style.width = `${width + 1}ch`;
    input.setAttribute("aria-label", Object.values(place).join(", "));
    input.setAttribute("aria-description", `${origin}. ${cell.title}`);
    input.onblur = () => {
      if (input.value === input.defaultValue) return;
      input.defaultValue = input.value;
      send({ ...place, text: input.value });
    };
    input.onkeydown = ({ key }) => {
      if (key === "Enter") input.onblur();
      if (key === "Escape") input.value = input.defaultValue;
    };
    add(cell, "sup", { textContent: (MARKS[origin] ?? "") + (doubts.length ? "⚠" : "") });
  }

  function drawTrial(table, { study, included, set_aside, checks, arms }, columns, widths) {
    const body = add(table, "tbody", { className: included && !set_aside ? "" : "ipd-unused" });
    arms.forEach(({ arm, role, cells }, index) => {
      const row = add(body, "tr");
      if (index === 0) {
        const label = add(add(row, "th", { rowSpan: arms.length, scope: "rowgroup" }), "label");
        const box = add(label, "input", { type: "checkbox", checked: included });
        box.setAttribute("aria-label", `Include ${study}`);
        box.onchange = () => send({ study, include: box.checked });
        add(label, "span", { textContent: study });
      }
      add(row, "th", { scope: "row", textContent: arm.toLowerCase() === role ? arm : `${arm} (${role})` });
      cells.forEach((cell, at) => drawCell(row, { study, arm, column: columns[at] }, cell, widths[at]));
    });
    const remarks = checks.map(
      ([severity, arm, message]) => `${severity === "note" ? "Note:" : "⚠"} ${arm && `(${arm}) `}${message}`,
    );
    if (set_aside && !remarks.some((remark) => remark.includes(set_aside))) remarks.unshift(`⚠ ${set_aside}`);
    for (const textContent of new Set(remarks)) {
      add(add(add(body, "tr"), "td", { colSpan: columns.length + 2, className: "ipd-remark" }), "div", { textContent });
    }
  }

  function drawTools({ page, pages, addable }) {
    const tools = add(el, "div", { className: "ipd-tools" });
    add(tools, "h3", { textContent: "The trials" });
    if (pages > 1) {
      add(tools, "span", { textContent: `Page ${page + 1} of ${pages}` });
      for (const [textContent, to] of [["Previous", page - 1], ["Next", page + 1]]) {
        const button = add(tools, "button", { textContent, className: "jupyter-button" });
        button.setAttribute("aria-label", `${textContent} page`);
        Object.assign(button, { disabled: to < 0 || to >= pages, onclick: () => send({ page: to }) });
      }
    }
    const menu = add(tools, "select", { onchange: () => send({ add: [menu.value] }) });
    menu.setAttribute("aria-label", "Add a column");
    menu.append(new Option("Add a column…", ""), ...addable.map((name) => new Option(name, name)));
  }

  function draw(content) {
    const active = el.contains(document.activeElement) ? document.activeElement : null;
    const scrolled = el.querySelector(".ipd-scroll")?.scrollLeft;
    if (active) active.onblur = null; // removing a half-typed cell must not submit it
    el.replaceChildren();
    if (!content.trials) return;

    drawTools(content);
    const scroller = add(el, "div", { className: "ipd-scroll" });
    const table = add(scroller, "table");
    const head = add(add(table, "thead"), "tr");
    for (const name of ["Include trial", "Arm", ...content.columns]) {
      add(head, "th", { scope: "col", textContent: heading(name) });
    }
    const arms = content.trials.flatMap((trial) => trial.arms);
    const longest = (at) => Math.max(4, ...arms.map((arm) => arm.cells[at].text.length));
    const widths = content.columns.map((_, at) => Math.min(longest(at), 24));
    for (const trial of content.trials) drawTrial(table, trial, content.columns, widths);
    add(el, "p", { className: "ipd-caption", textContent: LEGEND });
    scroller.scrollLeft = scrolled;
    if (active) refocus(active);
  }

  // The user may already be typing in the next cell when the answer to the last one arrives.
  function refocus(old) {
    const input = el.querySelector(`[aria-label="${CSS.escape(old.getAttribute("aria-label"))}"]`);
    input?.focus({ preventScroll: true });
    if (input?.type !== "text") return;
    if (old.value === old.defaultValue) return input.select();
    input.value = old.value;
    input.setSelectionRange(old.selectionStart, old.selectionEnd);
  }

  const send = follow(model, el, "table", draw);
}

export default { render };
