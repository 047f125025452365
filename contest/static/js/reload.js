// A page's own reload would cancel a link or a form that is on its way, so it waits for them.
// A download looks the same and never leaves the page, so the wait has an end.
const LEAVING_MS = 15_000;

let leftAt = -Infinity;
addEventListener("beforeunload", () => (leftAt = performance.now()));
addEventListener("pageshow", () => (leftAt = -Infinity));

export function reload() {
  if (performance.now() - leftAt > LEAVING_MS) location.reload();
  else setTimeout(reload, 250);
}
