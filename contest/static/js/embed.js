// Runs in the article, for each <iframe data-blotto>. Articles link to this file, so it keeps its
// address. frame.js is the other end.
(() => {
  const frames = () => [...document.querySelectorAll("iframe[data-blotto]")];
  const originOf = (frame) => new URL(frame.src, location.href).origin;
  const tell = (frame, message) => frame.contentWindow.postMessage(message, originOf(frame));

  addEventListener("message", ({ source, origin, data }) => {
    const frame = frames().find((each) => each.contentWindow === source);
    if (!frame || origin !== originOf(frame)) return;
    const item = `blotto ${origin} ${data.contest}`;
    if (data.blotto === "height") {
      const edges = getComputedStyle(frame).boxSizing === "border-box" ? frame.offsetHeight - frame.clientHeight : 0;
      frame.style.height = `${data.height + edges}px`;
    } else if (data.blotto === "sent") {
      // The button is at the frame's foot, and the answer at its head.
      const show = () => frame.getBoundingClientRect().top < 0 && frame.scrollIntoView();
      frame.addEventListener("load", show, { once: true });
    } else if (data.blotto === "keep") {
      sessionStorage.setItem(item, data.key);
    } else if (data.blotto === "recall") {
      tell(frame, { blotto: "kept", key: sessionStorage.getItem(item) });
    }
  });
  // A frame may have spoken before this script arrived. One that is still loading ignores this.
  for (const frame of frames()) frame.contentWindow.postMessage({ blotto: "ready" }, "*");
})();
