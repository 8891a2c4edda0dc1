// Outputs that may hold scripts, each in a sandboxed frame. It makes no difference whether the user has run the cell.
import { fetchWithKey } from "./api.js";
import { $, el, scheme } from "./dom.js";
import { proved } from "./trust.js";

const retryWait = 3000;
const maxHeight = 20_000;

/** @type {WeakMap<Element, string>} the HTML of each holder */
const markup = new WeakMap();
/** @type {WeakSet<HTMLIFrameElement>} the frames that may be sent outputs */
const filled = new WeakSet();
/** @type {Promise<string> | undefined} */
let chartLibrary;

// A frame is made when it comes near the screen. Until it is ready, and on paper, the output's picture stands in.
const near = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    near.unobserve(target);
    addFrame(target);
  }
}, { rootMargin: "100% 0px" });

/**
 * Adds a frame, and gives it its output only if the frame has come from the user's own server.
 * @param {Element} holder
 */
async function addFrame(holder) {
  const frame = el("iframe", { src: "/static/frame.html", title: holder.querySelector("img")?.alt || "Output" });
  frame.sandbox.add("allow-scripts");
  try {
    await proved(() => new Promise((resolve) => {
      frame.onload = resolve;
      holder.append(frame);
    }));
  } catch {
    frame.remove();
    setTimeout(() => near.observe(holder), retryWait);
    return;
  }
  const startAgain = () => {
    frame.remove();
    holder.classList.remove("live");
    near.observe(holder);
  };
  if (!frame.isConnected) return startAgain();
  // A frame loads again when its cell is moved.
  frame.onload = startAgain;
  filled.add(frame);
  fill(holder, frame);
}

/**
 * Gives a holder that shows HTML in a frame.
 * @param {string} html
 * @param {Element | false | "" | null} [picture]
 */
export function framed(html, picture) {
  const holder = el("div.framed", {}, picture);
  markup.set(holder, html);
  near.observe(holder);
  return holder;
}

/**
 * Puts other HTML in a holder, and tells whether node is a holder that is ready for that.
 * @param {Element} node
 * @param {string} html
 * @param {Element | false | "" | null} [picture]
 */
export function reframe(node, html, picture) {
  const frame = node.querySelector("iframe");
  if (!frame || !filled.has(frame)) return false;
  markup.set(node, html);
  node.querySelector("img")?.remove();
  if (picture) node.prepend(picture);
  fill(node, frame);
  return true;
}

/** Gives the text of ECharts, or "" if the server has none. A frame has no key, so it cannot ask for itself. */
async function fetchChartLibrary() {
  const library = await fetchWithKey("/kernelspecs/gophernb/echarts.min.js")
    .then((response) => response.ok ? response.text() : "")
    .catch(() => "");
  if (!library) chartLibrary = undefined;
  return library;
}

/**
 * @param {Element} holder
 * @param {HTMLIFrameElement} frame
 */
async function fill(holder, frame) {
  const html = markup.get(holder) ?? "";
  let library = "";
  if (html.includes(" data-gophernb-echarts") && !frame.dataset.charts) {
    chartLibrary ??= fetchChartLibrary();
    library = await chartLibrary;
  }
  if (library) frame.dataset.charts = "yes";
  frame.contentWindow?.postMessage({ html, library, scheme: scheme() }, "*");
}

const frames = () => [...document.querySelectorAll("iframe")];

addEventListener("message", ({ source, data }) => {
  const frame = frames().find((frame) => frame.contentWindow === source);
  if (!frame) return;
  // A frame never changes the selection, or a stored script could choose the cell that the user runs next.
  if (data?.release && document.activeElement === frame) $(".cell.active").focus({ preventScroll: true });
  if (Number.isFinite(data?.height)) {
    frame.style.height = `${Math.min(data.height, maxHeight)}px`;
    frame.parentElement?.classList.add("live");
  }
});

addEventListener("theme", () => {
  for (const frame of frames()) frame.contentWindow?.postMessage({ scheme: scheme() }, "*");
});
