// Follows the system's dark or light theme, and says when the server or this tab's kernel has gone.

const followTheme = (isDark) => (document.body.dataset.jpThemeLight = !isDark);
const dark = matchMedia("(prefers-color-scheme: dark)");
followTheme(dark.matches);
dark.addEventListener("change", ({ matches }) => followTheme(matches));

// Voilà ends the kernel on this event, even if the user then chooses to stay. This listener is added before its
// own, and tells it only once the page really goes.
window.addEventListener("beforeunload", (event) => {
  if (!event.isTrusted) return;
  event.stopImmediatePropagation();
  document.activeElement?.blur(); // which enters whatever is being typed
  if (document.querySelector(".ipd-unsaved")) event.preventDefault();
});
window.addEventListener("pagehide", () => window.dispatchEvent(new Event("beforeunload")));

async function lookForKernel() {
  const config = document.getElementById("jupyter-config-data");
  const answer = await fetch(`/api/kernels/${JSON.parse(config.textContent).kernelId}`).catch(() => null);
  const isGone = !answer?.ok || (await answer.json()).execution_state === "dead";
  const notice = document.getElementById("gone");
  notice.dataset.lost = answer?.status === 404 || answer?.ok ? "kernel" : "server";
  if (isGone && !notice.open) notice.showModal();
  if (!isGone) notice.close();
}
window.addEventListener("load", () => setInterval(lookForKernel, 1500));
