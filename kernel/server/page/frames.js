// Outputs that may hold scripts, each in a sandboxed frame. It makes no difference whether the user has run the cell.
import { fetchWithKey } from "./api.js";
import { $, el, scheme } from "./dom.js";

const markup = new WeakMap(); // by holder
let chartLibrary;

// A frame is made when it comes near the screen. Until it is ready, and on paper, the output's picture stands in.
const near = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    near.unobserve(target);
    target.append(el("iframe", { sandbox: "allow-scripts", src: "/static/frame.html", title: target.firstChild?.alt || "Output" }));
  }
}, { rootMargin: "100% 0px" });

export function framed(html, picture) {
  const holder = el("div.framed", {}, picture);
  markup.set(holder, html);
  near.observe(holder);
  return holder;
}

// reframe puts other HTML in a holder, and tells whether node is one that is ready for that.
export function reframe(node, html, picture) {
  if (!markup.has(node) || !node.classList.contains("live")) return false;
  markup.set(node, html);
  node.querySelector("img")?.remove();
  if (picture) node.prepend(picture);
  fill(node.querySelector("iframe"), false);
  return true;
}

async function fill(frame, fresh) {
  const html = markup.get(frame.parentNode);
  // A frame has no key, so the page fetches ECharts for it.
  const library = html.includes(" data-gophernb-echarts") && (fresh || !frame.dataset.charts) &&
    await (chartLibrary ??= fetchWithKey("/kernelspecs/gophernb/echarts.min.js").then((r) => r.ok ? r.text() : chartLibrary = null, () => chartLibrary = null));
  if (library) frame.dataset.charts = "yes";
  frame.contentWindow?.postMessage({ html, library, scheme: scheme() }, "*");
}

const frames = () => [...document.querySelectorAll(".framed > iframe")];

addEventListener("message", ({ source, data }) => {
  const frame = frames().find((frame) => frame.contentWindow === source);
  if (!frame) return;
  if (data?.ready) fill(frame, true);
  // A frame never changes the selection, or a stored script could choose the cell that the user runs next.
  if (data?.release && document.activeElement === frame) $(".cell.active").focus({ preventScroll: true });
  if (Number.isFinite(data?.height)) {
    frame.style.height = `${Math.min(data.height, 20_000)}px`;
    frame.parentNode.classList.add("live");
  }
});

addEventListener("theme", () => frames().forEach((frame) => frame.contentWindow.postMessage({ scheme: scheme() }, "*")));
