// Reloading the page starts afresh, so ask first. Voilà ends the kernel on this same event, even if the user
// then chooses to stay; this listener is added before its own, and tells it only once the page really goes.
window.addEventListener("beforeunload", (event) => {
  if (!event.isTrusted) return;
  event.stopImmediatePropagation();
  if (document.querySelector(".ipd-unsaved")) event.preventDefault();
});
window.addEventListener("pagehide", () => window.dispatchEvent(new Event("beforeunload")));
