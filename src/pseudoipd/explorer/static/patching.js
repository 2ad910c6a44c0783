// Changes the page to match new markup, keeping every element that it can: that is quicker than making new ones,
// and a click or a half-typed word survives it. A widget's module cannot import, so board.py joins these files.

let isPatching = false;

const actOf = (node) => node.dataset?.act;

function patchAttributes(old, fresh) {
  const isTheUsers = (name) => name === "open" && old.nodeName === "DETAILS";
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isTheUsers(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isTheUsers(name)) old.setAttribute(name, value);
  }
}

function patchChildren(parent, source) {
  const fresh = [...source.childNodes];
  let old = parent.firstChild;
  for (const node of fresh) {
    const next = old?.nextSibling;
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName || actOf(old) !== actOf(node)) old.replaceWith(node);
    else if (node.nodeType !== Node.ELEMENT_NODE) old.data === node.data || (old.data = node.data);
    else if (!old.isEqualNode(node)) {
      patchAttributes(old, node);
      patchChildren(old, node);
    }
    old = next;
  }
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

function patch(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html; // escaped in Python
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  const wanted = element.querySelector("[autofocus]");
  isPatching = true; // removing a half-typed box must not submit it
  patchChildren(element, template.content);
  isPatching = false;
  // A form that the user has just opened takes the focus.
  const opened = focused && !wanted && element.querySelector("[autofocus]");
  if (opened) return opened.focus(), opened.select?.();
  if (!focused || focused.isConnected) return;
  const moved = element.querySelector(`[data-act="${CSS.escape(actOf(focused))}"]`);
  if (moved && focused.isBeingTyped) Object.assign(moved, { value: focused.value, isBeingTyped: true });
  (moved ?? element).focus({ preventScroll: true });
}

// A control that has been used no longer follows its markup, and one whose change was refused must go back.
function resetControls(element) {
  for (const input of element.querySelectorAll("[data-act]:is(input, textarea, select)")) {
    if (input.type === "checkbox") input.checked = input.defaultChecked;
    else if (input.options) input.selectedIndex = input.querySelector("[selected]")?.index ?? 0;
    else if (input.type !== "file" && !input.isBeingTyped && input.value !== input.defaultValue) {
      input.value = input.defaultValue;
    }
  }
}

