// A column of cards, each a table or a live chart. See board.py.

const NARROWEST = 600; // below this, charts are scaled down and not laid out again
const WIDEST = 1000;
const GRACE = 200; // milliseconds for which a card may lag before it fades

const compiled = new Map(); // charts share their specs

// The chart library is loaded once for the page, from whichever kernel answers first.
const library = (window.pseudoipdVega ??= (() => {
  const state = { loaded: false };
  state.ready = new Promise((resolve) => (state.resolve = resolve));
  return state;
})());

function loadLibrary(source) {
  if (library.loaded) return;
  library.loaded = true;
  library.resolve(import(URL.createObjectURL(new Blob([source], { type: "text/javascript" }))));
}

const isDark = () => document.body.dataset.jpThemeLight === "false";

// Changing rows in place keeps their SVG elements, which is several times quicker than making new ones.
function changes(changeset, old, rows) {
  const differ = (a, b) => a !== b && (typeof a !== "object" || JSON.stringify(a) !== JSON.stringify(b));
  old.slice(0, rows.length).forEach((tuple, at) => {
    for (const field of Object.keys({ ...tuple, ...rows[at] })) {
      if (differ(tuple[field], rows[at][field])) changeset.modify(tuple, field, rows[at][field]);
    }
  });
  return changeset.remove(old.slice(rows.length)).insert(rows.slice(old.length));
}

class Chart {
  constructor(element) {
    this.element = element;
    this.spec = null; // waiting to be embedded
    this.rows = {}; // waiting to be drawn
  }

  // Updates that arrive during a drawing are merged, so that the last one always wins.
  async draw(spec, rows) {
    this.spec = spec ?? this.spec;
    Object.assign(this.rows, rows);
    return (this.drawing ??= this.drain());
  }

  async drain() {
    try {
      const { vegaEmbed } = await library.ready;
      while (this.spec || Object.keys(this.rows).length) {
        const { spec, rows } = this;
        [this.spec, this.rows] = [null, {}];
        if (spec) await this.embed(vegaEmbed, spec);
        const { view } = this.embedded;
        for (const name in rows) view.change(name, changes(view.changeset(), view.data(name), rows[name]));
        await view.resize().runAsync();
      }
    } finally {
      this.drawing = null;
    }
  }

  async embed(vegaEmbed, spec) {
    const key = JSON.stringify(spec);
    this.embedded?.finalize();
    const tooltip = { theme: isDark() ? "dark" : "light" };
    const options = { actions: false, renderer: "svg", tooltip };
    this.embedded = await vegaEmbed(this.element, compiled.get(key) ?? spec, options);
    compiled.set(key, this.embedded.vgSpec);
  }
}

class Card {
  constructor(key) {
    this.element = document.createElement("section");
    this.element.className = "ipd-card";
    this.element.dataset.card = key;
    this.element.hidden = true;
    this.element.innerHTML = `<h3></h3><div class="ipd-body"></div><div class="ipd-chart"></div><p></p>`;
    [this.title, this.body, this.figure, this.caption] = this.element.children;
    this.chart = new Chart(this.figure);
    this.turn = 0;
  }

  expire() {
    this.turn += 1;
    this.element.setAttribute("aria-busy", "true");
    this.fading ??= setTimeout(() => this.element.classList.add("ipd-stale"), GRACE);
  }

  async show(content) {
    this.expire();
    const turn = this.turn;
    this.element.hidden = !content;
    if (content) await this.fill(content).catch((error) => this.fill({ ...content, rows: null, error }));
    if (turn !== this.turn) return;
    this.fading = clearTimeout(this.fading);
    this.element.removeAttribute("aria-busy");
    this.element.classList.remove("ipd-stale");
  }

  async fill({ title = "", html = "", caption = "", error, spec, rows }) {
    if (title !== this.title.textContent) this.title.textContent = title;
    if ((error ?? caption) !== this.caption.textContent) this.caption.textContent = error ?? caption;
    this.caption.className = error ? "ipd-error" : "ipd-caption";
    if (html !== this.html) this.body.innerHTML = this.html = html; // escaped in Python
    this.figure.hidden = !rows;
    if (rows) await this.chart.draw(spec, rows);
  }
}

// With many trials one chart is several screens long, so a menu leads to the others.
function contents(cards) {
  const menu = document.createElement("select");
  const fill = () => {
    const shown = [...cards].filter(([, card]) => !card.element.hidden);
    const options = shown.map(([key, card]) => new Option(card.title.textContent, key));
    menu.replaceChildren(new Option("Go to…", ""), ...options);
  };
  menu.setAttribute("aria-label", "Go to a chart or table");
  menu.addEventListener("focus", fill);
  menu.addEventListener("pointerdown", fill);
  menu.addEventListener("change", () => {
    const card = cards.get(menu.value)?.element;
    const scroller = menu.closest(".widget-box");
    if (card) scroller.scrollTop += card.getBoundingClientRect().top - scroller.getBoundingClientRect().top - 10;
  });
  menu.addEventListener("blur", () => (menu.value = ""));
  fill();
  return menu;
}

function render({ model, el }) {
  const cards = new Map(model.get("order").map((key) => [key, new Card(key)]));
  const progress = document.createElement("progress");
  progress.max = cards.size;
  progress.setAttribute("aria-label", "Updating the results");
  el.classList.add("ipd-board");
  el.append(progress, contents(cards), ...[...cards.values()].map((card) => card.element));

  let reported = { width: 0, dark: isDark() };
  let blank = true;
  function reportShape() {
    const room = Math.floor(el.clientWidth / 20) * 20;
    const shape = { width: room && Math.min(Math.max(room, NARROWEST), WIDEST), dark: isDark() };
    if (shape.width === reported.width && shape.dark === reported.dark) return;
    // A closed tab hears of no changes, so what it holds may be out of date when it opens.
    if (!shape.width) cards.forEach((card) => card.expire());
    el.setAttribute("aria-busy", "true");
    progress.hidden = false;
    if (blank && !library.loaded) model.send({ needs_vega: true });
    model.send({ ...shape, blank });
    [reported, blank] = [shape, false];
  }

  const onScreen = new Set();
  const scrolling = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      onScreen[isIntersecting ? "add" : "delete"](target.dataset.card);
    }
    model.send({ on_screen: [...onScreen] });
  });
  cards.forEach((card) => scrolling.observe(card.element));
  const resizing = new ResizeObserver(reportShape);
  resizing.observe(el);
  const theming = new MutationObserver(reportShape);
  theming.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });

  model.on("msg:custom", (message, buffers) => {
    if (message.vega) return loadLibrary(buffers[0]);
    if (blank) return; // meant for another view; this one gets everything when it is first shown
    for (const [key, content] of Object.entries(message.cards)) cards.get(key).show(content);
    for (const key of message.stale) cards.get(key).expire();
    if (!reported.width) cards.forEach((card) => card.expire());
    progress.value = cards.size - message.stale.length;
    progress.hidden = message.resting || !message.stale.length;
    el.setAttribute("aria-busy", message.stale.length > 0);
  });

  return () => {
    for (const observer of [scrolling, resizing, theming]) observer.disconnect();
    cards.forEach((card) => card.chart.embedded?.finalize());
  };
}

export default { render };
