// Zooming and panning, for charts and timelines. This file keeps the view, and each kind of figure draws it.

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{from: number, size: number}} Part where the view starts and how long it is, as shares of the whole
 * @typedef {{x: Part, y: Part}} View
 */

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function addShape(parent, tag, attributes = {}, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const name in attributes) shape.setAttribute(name, String(attributes[name]));
  shape.textContent = text;
  return shape;
}

/**
 * addWindow adds an element that shows its children only within a box, and keeps their coordinates.
 * @param {Element} parent
 * @param {Box} box
 */
function addWindow(parent, box) {
  const viewBox = `${box.x} ${box.y} ${box.width} ${box.height}`;
  return addShape(parent, "svg", { ...box, viewBox, style: "overflow:hidden" });
}

/**
 * roundValues returns the multiples from lo to hi of the first step, 1, 2 or 5 times a power of ten, to reach least.
 * @type {(lo: number, hi: number, least: number) => number[]}
 */
function roundValues(lo, hi, least) {
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((m) => m * power >= least) ?? 10), first = Math.ceil(lo / step);
  const length = Math.floor(hi / step) - first + 1;
  return [...new Set(Array.from({ length }, (_, k) => Number(((first + k) * step).toPrecision(15)) + 0))];
}

/** @param {number} value */
function numberText(value) {
  const size = Math.abs(value), isPlain = size === 0 || size >= 1e-4 && size < 1e9;
  const text = isPlain ? value.toLocaleString("en-US", { maximumSignificantDigits: 15 }) : value.toExponential();
  return text.replace(/^-/, "\u2212");
}

/**
 * inDrawing returns where a mouse event lies in the coordinates of the drawing.
 * @param {Figure} figure
 * @param {MouseEvent} event
 */
function inDrawing(figure, event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(figure.drawing.getScreenCTM()?.inverse());
}

/**
 * addZoom lets the reader zoom with buttons or Ctrl and the wheel, and pan by dragging or with the arrow keys.
 * @param {Figure} figure
 * @param {Box} area the part of the drawing that changes
 * @param {{x: number, y: number}} most the greatest magnification in each direction
 * @param {(view: View) => void} draw
 */
function addZoom(figure, area, most, draw) {
  const { root } = figure, view = { x: { from: 0, size: 1 }, y: { from: 0, size: 1 } };
  const middle = { x: 0.5, y: 0.5 };
  const isZoomed = () => view.x.size < 1;

  /**
   * change magnifies the view around a point, and then moves it. Both points are in shares of the area.
   * @param {number} factor
   */
  function change(factor, around = middle, by = { x: 0, y: 0 }) {
    for (const direction of /** @type {const} */ (["x", "y"])) {
      const part = view[direction], wanted = Math.max(1 / most[direction], part.size / factor);
      const size = wanted > 0.999 ? 1 : wanted;
      const from = part.from + (part.size - size) * around[direction] + size * by[direction];
      view[direction] = { from: Math.max(0, Math.min(1 - size, from)), size };
    }
    const touchAction = view.y.size < 1 ? "none" : "pan-y";
    Object.assign(root.style, isZoomed()
      ? { cursor: "grab", userSelect: "none", touchAction }
      : { cursor: "", userSelect: "", touchAction: "" });
    draw(view);
  }
  const reset = () => change(0);
  const pan = (/** @type {number} */ x, y = 0) => change(1, middle, { x, y });

  /** @param {MouseEvent} event */
  function shareAt(event) {
    const p = inDrawing(figure, event);
    return { x: (p.x - area.x) / area.width, y: (p.y - area.y) / area.height };
  }
  const isInside = (/** @type {typeof middle} */ p) => Math.min(p.x, p.y) >= 0 && Math.max(p.x, p.y) <= 1;

  // The plain wheel scrolls the page. A pinch on a touchpad arrives as the wheel with Ctrl.
  root.addEventListener("wheel", (event) => {
    if (!(event.ctrlKey || event.metaKey) || !isInside(shareAt(event))) return;
    event.preventDefault();
    change(2 ** (-Math.max(-50, Math.min(50, event.deltaY)) / 100), shareAt(event));
  }, { passive: false });

  /** @type {PointerEvent | undefined} */
  let held;
  root.onpointerdown = (event) => { held = isZoomed() && isInside(shareAt(event)) ? event : undefined; };
  root.onpointermove = (event) => {
    if (!event.buttons) held = undefined;
    if (!held) return;
    const isClick = Math.hypot(event.clientX - held.clientX, event.clientY - held.clientY) < 4;
    if (isClick && !root.hasPointerCapture(event.pointerId)) return;
    root.setPointerCapture(event.pointerId);
    const from = shareAt(held), to = shareAt(event);
    pan(from.x - to.x, from.y - to.y);
    held = event;
  };

  const hint = element("span", "font:12px Helvetica,Arial,sans-serif;opacity:.65", "Ctrl-scroll zooms; drag to pan.");
  const controls = addControls(figure,
    button("Zoom in", () => change(2)), button("Zoom out", () => change(0.5)), button("Reset", reset), hint);
  controls.onkeydown = (press) => {
    /** @type {Record<string, [number, number]>} */
    const moves = { ArrowLeft: [-0.2, 0], ArrowRight: [0.2, 0], ArrowUp: [0, -0.2], ArrowDown: [0, 0.2] };
    if (!(press.key in moves)) return;
    press.preventDefault();
    press.stopPropagation();
    pan(...moves[press.key]);
  };
  return { reset, pan, hint };
}
