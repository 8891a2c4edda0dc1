// What all figures share: swapping the picture for the same SVG inline, following the page's theme, and tooltips.
// Each kind of figure adds a function upgrade(figure). Users' text is only ever set as textContent.
// The lines of these files are joined, so statements need semicolons, and comments lines of their own.

function element(tag, style, text = "") {
  const e = document.createElement(tag);
  e.style.cssText = style;
  e.textContent = text;
  return e;
}

// tipContent makes a heading with a line for each row. A row is a text, or a text and a colour.
function tipContent(heading, rows) {
  const content = element("div", "font:13px/1.4 Helvetica,Arial,sans-serif;text-align:left;white-space:normal;width:max-content;max-width:340px;overflow-wrap:anywhere");
  content.className = "tip";
  content.append(element("b", "", heading));
  for (const [text, colour] of rows) {
    const line = element("div", "", text);
    if (colour) line.prepend(element("span", `color:${colour}`, "\u25cf "));
    content.append(line);
  }
  return content;
}

// inline replaces the picture, and calls paint now and whenever the page turns light or dark.
function inline(figure, paint) {
  const { root, img } = figure;
  const bytes = Uint8Array.from(atob(img.getAttribute("src").split(",")[1]), (c) => c.charCodeAt(0));
  const svg = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement;
  const style = svg.querySelector("style"), css = style.textContent;
  svg.style.cssText = "display:block;width:100%;height:auto";
  svg.setAttribute("role", "group");
  svg.setAttribute("aria-label", img.alt);
  root.style.cssText = `position:relative;width:${img.getAttribute("width")}px;max-width:100%`;
  img.replaceWith(svg);
  figure.svg = svg;
  figure.drawing = svg.querySelector(".drawing");
  root.retheme = () => {
    const [r, g, b] = getComputedStyle(root).color.match(/[\d.]+/g) ?? [0, 0, 0];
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
  const retheme = () => document.querySelectorAll(".gophernb-figure").forEach((root) => root.retheme?.());
  matchMedia("(prefers-color-scheme:dark)").addEventListener("change", retheme);
  const observer = new MutationObserver(retheme);
  for (const e of [document.documentElement, document.body]) observer.observe(e, { attributes: true });
  return observer;
}

// start finds the picture beside this script, and no other: another output may not be trusted.
function start() {
  const img = document.currentScript?.parentElement.querySelector(".gophernb-figure > img");
  if (img) upgrade({ root: img.parentElement, img });
}
