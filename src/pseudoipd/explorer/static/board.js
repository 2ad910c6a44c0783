// A column of cards. See board.py.

const NARROWEST = 320;
const WIDEST = 1000;
const GRACE = 200; // milliseconds for which a card may lag before it fades

const isDark = () => document.body.dataset.jpThemeLight === "false";

class Card {
  constructor(key) {
    this.element = Object.assign(document.createElement("section"), { className: "ipd-card", tabIndex: -1, hidden: true });
    this.element.dataset.card = key;
  }

  expire() {
    this.element.setAttribute("aria-busy", "true");
    this.fading ??= setTimeout(() => this.element.classList.add("ipd-stale"), GRACE);
  }

  // With no markup, what it shows is still right.
  show(html) {
    if (html !== null) {
      if (!html && this.element.contains(document.activeElement)) this.element.parentElement.focus();
      this.element.hidden = !html;
      patch(this.element, html);
    }
    this.fading = clearTimeout(this.fading);
    this.element.removeAttribute("aria-busy");
    this.element.classList.remove("ipd-stale");
  }
}

// With many trials one chart is several screens long, so a menu leads to the others.
function contents(el) {
  const menu = Object.assign(document.createElement("select"), { ariaLabel: "Go to a chart or table" });
  const titles = () => [...el.querySelectorAll(".ipd-card:not([hidden]) > h3")];
  const fill = () => {
    const options = titles().map((title) => new Option(title.textContent, title.parentElement.dataset.card));
    menu.replaceChildren(new Option("Go to…", ""), ...options);
  };
  menu.addEventListener("focus", fill);
  menu.addEventListener("pointerdown", fill);
  menu.addEventListener("change", () => {
    const title = titles().find((title) => title.parentElement.dataset.card === menu.value);
    if (title) el.scrollTop += title.getBoundingClientRect().top - el.getBoundingClientRect().top - 10;
  });
  menu.addEventListener("blur", () => (menu.value = ""));
  fill();
  return menu;
}

function render({ model, el }) {
  const cards = new Map();
  const progress = Object.assign(document.createElement("progress"), { ariaLabel: "Updating the results" });
  const menu = contents(el);
  el.classList.add("ipd-board");
  el.append(progress, menu);
  let [page, stale, unanswered] = [null, [null], 0];

  let reported = {};
  function reportShape() {
    const { paddingLeft, paddingRight } = getComputedStyle(el);
    const room = Math.floor((el.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight)) / 20) * 20;
    const shape = { width: Math.min(Math.max(room, NARROWEST), WIDEST), dark: isDark() };
    if (!el.clientWidth || (shape.width === reported.width && shape.dark === reported.dark)) return;
    el.ariaBusy = true;
    model.send((reported = shape));
  }

  const onScreen = new Set();
  const scrolling = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) onScreen[isIntersecting ? "add" : "delete"](target);
    const keys = [...cards].filter(([, card]) => onScreen.has(card.element)).map(([key]) => key);
    model.send({ page, on_screen: keys });
  });
  const resizing = new ResizeObserver(reportShape);
  resizing.observe(el);
  const theming = new MutationObserver(reportShape);
  theming.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });

  function arrange(order, isNewPage) {
    for (const [key, card] of cards) {
      if (!isNewPage && order.includes(key)) continue;
      if (card.element.contains(document.activeElement)) el.focus({ preventScroll: true });
      scrolling.unobserve(card.element);
      card.element.remove();
      cards.delete(key);
    }
    let before = menu;
    for (const key of order) {
      if (!cards.has(key)) {
        before.after(cards.set(key, new Card(key)).get(key).element);
        scrolling.observe(cards.get(key).element);
      }
      before = cards.get(key).element;
    }
    if (isNewPage) el.scrollTop = 0;
  }

  function draw(message) {
    arrange(message.order, message.page !== page);
    ({ page, stale } = message);
    for (const [key, html] of Object.entries(message.cards)) cards.get(key).show(html);
    for (const key of stale) cards.get(key).expire();
    Object.assign(progress, { max: cards.size || 1, value: cards.size - stale.length });
    progress.hidden = message.resting || !stale.length;
    menu.hidden = el.querySelectorAll(".ipd-card:not([hidden]) > h3").length < 4;
  }

  el.tabIndex = -1;
  const act = (control, message) => {
    unanswered += 1;
    el.ariaBusy = true;
    el.toggleAttribute("data-acting", true);
    model.send({ card: control.closest(".ipd-card").dataset.card, act: actOf(control), ...message });
  };
  listenToControls(model, el, act);
  listenToSheet(el, act);
  model.on("msg:custom", (message) => {
    if (message.answered) unanswered = Math.max(unanswered - 1, 0);
    else draw(message);
    el.ariaBusy = unanswered > 0 || stale.length > 0;
    el.toggleAttribute("data-acting", unanswered > 0);
    // Not before every change is answered, or one made meanwhile would be wiped.
    if (!unanswered) cards.forEach((card, key) => stale.includes(key) || resetControls(card.element));
  });

  return () => [scrolling, resizing, theming].forEach((observer) => observer.disconnect());
}

export default { render };
