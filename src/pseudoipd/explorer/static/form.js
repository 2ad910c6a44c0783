// Menus and tick lists about the user's sheet. See questions.py. All text is set as text, never as markup.

function menu(item, options, answer) {
  const select = make("select", { name: item.key, onchange: () => answer(select.value ? [select.value] : []) });
  const chosen = options[item.picked[0]] ?? "";
  const fill = (texts) => {
    select.replaceChildren(new Option(item.required ? "Choose…" : "Automatic", ""));
    select.append(...texts.map((text) => new Option(text, text)));
    select.value = chosen;
  };
  // Hundreds of columns with hundreds of options each would take seconds, so long menus fill on use.
  fill(options.length < 100 ? options : [chosen].filter(Boolean));
  for (const event of options.length < 100 ? [] : ["focus", "pointerdown"]) {
    select.addEventListener(event, () => select.length <= 2 && fill(options));
  }
  return make("label", {}, make("b", {}, item.title), select);
}

function ticks(item, options, answer) {
  const boxes = options.map((value, index) =>
    make("input", {
      type: "checkbox",
      name: `${item.key}:${value}`,
      value,
      checked: item.picked.includes(index),
      onchange: () => answer(boxes.filter((box) => box.checked).map((box) => box.value)),
    }),
  );
  const list = make("div", {}, ...boxes.map((box) => make("label", {}, box, box.value)));
  return make("fieldset", {}, make("legend", {}, item.title), list);
}

function render({ model, el }) {
  el.classList.add("ipd-form");

  function question(item, menus) {
    const answer = (picked) => send({ key: item.key, picked });
    const input = (item.several ? ticks : menu)(item, menus[item.menu], answer);
    const className = item.required ? "ipd-question ipd-required" : "ipd-question";
    return make("div", { className }, input, make("small", {}, item.explanation));
  }

  function draw({ items = [], menus }) {
    const focused = el.contains(document.activeElement) && document.activeElement.name;
    const opened = [...el.querySelectorAll("details[open] > summary")].map((title) => title.textContent);
    const groups = [...new Set(items.map((item) => item.group))].map((group) => {
      const members = items.filter((item) => item.group === group).map((item) => question(item, menus));
      const body = make("div", { className: "ipd-questions" }, ...members);
      const open = opened.includes(group) || body.querySelector(".ipd-required") !== null;
      return group ? make("details", { open }, make("summary", {}, group), body) : body;
    });
    el.replaceChildren(...groups);
    if (focused) el.querySelector(`[name="${CSS.escape(focused)}"]`)?.focus();
  }

  const send = follow(model, el, "form", draw);
}

export default { render };
