// Outputs that may hold scripts, each in a sandboxed frame. It makes no difference whether the user has run the cell.
import { fetchWithKey } from "./api.js";
import { $, el, scheme } from "./dom.js";
import { proved } from "./trust.js";

const markup = new WeakMap(); // by holder
const filled = new WeakSet(); // the frames that may be sent outputs
let chartLibrary;

// A frame is made when it comes near the screen. Until it is ready, and on paper, the output's picture stands in.
const near = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    near.unobserve(target);
    addFrame(target);
  }
}, { rootMargin: "100% 0px" });

// addFrame gives a frame its output only if the frame has come from the user's own server.
async function addFrame(holder) {
  const frame = el("iframe", { sandbox: "allow-scripts", src: "/static/frame.html", title: holder.firstChild?.alt || "Output" });
  try {
    await proved(() => new Promise((onload) => holder.append(Object.assign(frame, { onload }))));
  } catch {
    frame.remove();
    return setTimeout(() => near.observe(holder), 3000);
  }
  // A frame loads again when its cell is moved.
  frame.onload = () => {
    frame.remove();
    holder.classList.remove("live");
    near.observe(holder);
  };
  if (!frame.isConnected) return frame.onload();
  filled.add(frame);
  fill(frame);
}

export function framed(html, picture) {
  const holder = el("div.framed", {}, picture);
  markup.set(holder, html);
  near.observe(holder);
  return holder;
}

// reframe puts other HTML in a holder, and tells whether node is one that is ready for that.
export function reframe(node, html, picture) {
  if (!markup.has(node) || !filled.has(node.querySelector("iframe"))) return false;
  markup.set(node, html);
  node.querySelector("img")?.remove();
  if (picture) node.prepend(picture);
  fill(node.querySelector("iframe"));
  return true;
}

async function fill(frame) {
  const html = markup.get(frame.parentNode);
  // A frame has no key, so the page fetches ECharts for it.
  const library = html.includes(" data-gophernb-echarts") && !frame.dataset.charts &&
    await (chartLibrary ??= fetchWithKey("/kernelspecs/gophernb/echarts.min.js").then((r) => r.ok ? r.text() : chartLibrary = null, () => chartLibrary = null));
  if (library) frame.dataset.charts = "yes";
  frame.contentWindow?.postMessage({ html, library, scheme: scheme() }, "*");
}

const frames = () => [...document.querySelectorAll(".framed > iframe")];

addEventListener("message", ({ source, data }) => {
  const frame = frames().find((frame) => frame.contentWindow === source);
  if (!frame) return;
  // A frame never changes the selection, or a stored script could choose the cell that the user runs next.
  if (data?.release && document.activeElement === frame) $(".cell.active").focus({ preventScroll: true });
  if (Number.isFinite(data?.height)) {
    frame.style.height = `${Math.min(data.height, 20_000)}px`;
    frame.parentNode.classList.add("live");
  }
});

addEventListener("theme", () => frames().forEach((frame) => frame.contentWindow.postMessage({ scheme: scheme() }, "*")));
