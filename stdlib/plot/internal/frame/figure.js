// What all figures share: swapping the picture for the same SVG inline, following the page's theme, and tooltips.
// Each kind of figure adds a function upgrade(figure, data). Users' text is only ever set as textContent.
// The lines of these files are joined, so statements need semicolons, and // comments need lines of their own.

/**
 * A Figure is one figure on the page. The fields from svg on are set by inline.
 * @typedef {object} Figure
 * @property {HTMLElement & {retheme?: () => void}} root
 * @property {HTMLImageElement} img
 * @property {Library} library
 * @property {SVGSVGElement} svg
 * @property {SVGGElement} drawing the group in whose coordinates the figure was drawn
 * @property {boolean} dark
 * @property {string} paper the background of tooltips
 * @property {string} ink
 */

/**
 * A Library says where to find ECharts.
 * @typedef {{version: string, file: string, integrity: string, cdn: string}} Library
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} style
 */
function element(tag, style, text = "") {
  const e = document.createElement(tag);
  e.style.cssText = style;
  e.textContent = text;
  return e;
}

/**
 * @param {string} text
 * @param {() => void} action
 */
function button(text, action) {
  const b = element("button", "font:13px Helvetica,Arial,sans-serif;min-width:52px;padding:3px 8px;flex:none;" +
    "border:1px solid #8888;border-radius:5px;background:none;color:inherit;cursor:pointer", text);
  b.type = "button";
  b.onclick = action;
  return b;
}

/**
 * addControls adds a row of controls under the figure.
 * @param {Figure} figure
 * @param {HTMLElement[]} controls
 */
function addControls(figure, ...controls) {
  const row = element("div", "display:flex;align-items:center;gap:6px;padding:4px 16px");
  row.append(...controls);
  return figure.root.appendChild(row);
}

/**
 * tipContent makes a heading with a line for each row. A row is a text, or a text and a colour.
 * @param {string} heading
 * @param {string[][]} rows
 */
function tipContent(heading, rows) {
  const content = element("div", "font:13px/1.4 Helvetica,Arial,sans-serif;text-align:left;white-space:normal;" +
    "width:max-content;max-width:340px;overflow-wrap:anywhere");
  content.className = "tip";
  content.append(element("b", "", heading));
  for (const [text, colour] of rows) {
    const line = element("div", "", text);
    if (colour) line.prepend(element("span", `color:${colour}`, "\u25cf "));
    content.append(line);
  }
  return content;
}

/**
 * addTip adds a hidden box for a tooltip to the figure.
 * @param {Figure} figure
 */
function addTip(figure) {
  const tip = element("div", "position:absolute;display:none;pointer-events:none;z-index:2;padding:5px 9px;" +
    "border:1px solid #888;border-radius:5px;opacity:.95");
  tip.setAttribute("aria-live", "polite");
  return figure.root.appendChild(tip);
}

/**
 * inline replaces the picture, and calls paint now and whenever the page turns light or dark.
 * @param {Figure} figure
 * @param {() => void} [paint]
 */
function inline(figure, paint) {
  const { root, img } = figure;
  const bytes = Uint8Array.from(atob(img.src.split(",")[1]), (c) => c.charCodeAt(0));
  const parsed = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml");
  const svg = /** @type {SVGSVGElement} */ (parsed.querySelector("svg"));
  const style = /** @type {HTMLStyleElement} */ (svg.querySelector("style"));
  const css = style.textContent;
  svg.style.cssText = "display:block;width:100%;height:auto";
  svg.setAttribute("role", "group");
  svg.setAttribute("aria-label", img.alt);
  root.style.cssText = `position:relative;width:${img.getAttribute("width")}px;max-width:100%`;
  root.style.minWidth = img.style.minWidth;
  img.replaceWith(svg);
  figure.svg = svg;
  figure.drawing = /** @type {SVGGElement} */ (svg.querySelector(".drawing"));
  root.retheme = () => {
    // A page with light text is dark.
    const [r, g, b] = getComputedStyle(root).color.match(/[\d.]+/g)?.map(Number) ?? [0, 0, 0];
    const dark = 0.3 * r + 0.6 * g + 0.1 * b > 128;
    if (dark === figure.dark) return;
    figure.dark = dark;
    figure.paper = dark ? "#22262b" : "#fff";
    figure.ink = dark ? "#e6e9ec" : "#1f2328";
    style.textContent = css.replace("(prefers-color-scheme:dark)", dark ? "all" : "not all");
    paint?.();
  };
  root.retheme();
  new ResizeObserver(root.retheme).observe(root);
  root.dataset.live = "";
  window.gophernbThemes ??= watchThemes();
}

function watchThemes() {
  const retheme = () => {
    for (const root of document.querySelectorAll(".gophernb-figure")) /** @type {Figure["root"]} */ (root).retheme?.();
  };
  matchMedia("(prefers-color-scheme:dark)").addEventListener("change", retheme);
  const observer = new MutationObserver(retheme);
  for (const e of [document.documentElement, document.body]) observer.observe(e, { attributes: true });
  return observer;
}

/**
 * start upgrades the picture beside this script, and no other, because another output may not be trusted.
 * @param {Parameters<typeof upgrade>[1]} data
 * @param {Library} library
 */
function start(data, library) {
  const img = document.currentScript?.parentElement?.querySelector(".gophernb-figure > img");
  if (img) upgrade(/** @type {Figure} */ ({ root: img.parentElement, img, library }), data);
}
