// Zooms a timeline by stretching its picture along the time axis. Texts, symbols and arrowheads keep their size:
// a text or a circle follows its own x, and an element with data-x follows that place.

/**
 * A Stretching multiplies each x by factor, and then adds shift.
 * @typedef {{factor: number, shift: number}} Stretching
 */

/**
 * followers returns, for each shape under a group, a function that moves it.
 * @param {Element} group
 * @returns {((s: Stretching) => void)[]}
 */
function followers(group) {
  return [...group.children].flatMap((node) => {
    const number = (/** @type {string} */ name) => Number(node.getAttribute(name));
    const anchor = ["data-x", "cx", ...node.matches("text") ? ["x"] : []].find((name) => node.hasAttribute(name));
    if (anchor) {
      const x = number(anchor);
      return (s) => node.setAttribute("transform", `translate(${x * s.factor + s.shift - x})`);
    }
    if (node.matches("g")) return followers(node);
    if (node.matches("rect")) {
      const x = number("x"), width = number("width");
      return (s) => {
        node.setAttribute("x", String(x * s.factor + s.shift));
        node.setAttribute("width", String(width * s.factor));
      };
    }
    if (node.matches("[data-e] > :not([fill=none])")) return arrowFollower(/** @type {SVGPathElement} */ (node));
    node.setAttribute("vector-effect", "non-scaling-stroke");
    return (s) => node.setAttribute("transform", `matrix(${s.factor} 0 0 1 ${s.shift} 0)`);
  });
}

/**
 * arrowFollower turns an arrowhead with its shaft. The shaft is made to reach the event, so that no gap is stretched.
 * @param {SVGPathElement} head
 * @returns {(s: Stretching) => void}
 */
function arrowFollower(head) {
  const gap = 4, shaft = /** @type {SVGPathElement} */ (head.previousElementSibling);
  const tip = head.getPointAtLength(0), base = shaft.getPointAtLength(shaft.getTotalLength());
  const dx = tip.x - base.x, dy = tip.y - base.y, length = Math.hypot(dx, dy) || 1;
  const x = tip.x + gap * dx / length, y = tip.y + gap * dy / length, path = shaft.getAttribute("d");
  return (s) => {
    const degrees = (Math.atan2(dy, dx * s.factor) - Math.atan2(dy, dx)) * 180 / Math.PI;
    head.setAttribute("transform", `translate(${x * s.factor + s.shift - x}) rotate(${degrees} ${x} ${y})`);
    shaft.setAttribute("d", s.factor === 1 ? `${path}` : `${path}L${x} ${y}`);
  };
}

/**
 * drawTimes labels a stretched axis. The ends of the parts between folds get the first choice of room.
 * @param {Element} group
 * @param {Timeline} data
 * @param {Stretching} s
 */
function drawTimes(group, { axis, left, right }, s) {
  const unit = axis.unit * s.factor, room = 16 + 8 * numberText(axis.parts[axis.parts.length - 1][1]).length;
  const ends = [], rounds = [];
  for (const [from, to, x] of axis.parts) {
    const start = x * s.factor + s.shift;
    const tick = (/** @type {number} */ time) => ({ time, x: start + (time - from) * unit });
    const lo = Math.max(from, from + (left - start) / unit), hi = Math.min(to, from + (right - start) / unit);
    ends.push(tick(from), tick(to));
    rounds.push(...roundValues(lo, hi, Math.max(1, 1.5 * room / unit)).map(tick));
  }
  /** @type {number[]} */
  const taken = [];
  for (const { time, x } of [...ends, ...rounds]) {
    if (x < left || x > right || taken.some((other) => Math.abs(other - x) < room)) continue;
    taken.push(x);
    addShape(group, "path", { d: `M${x} ${axis.y}v5`, stroke: "#aab2bb" });
    const look = { "font-size": 13, "text-anchor": "middle", "fill": "#59636e" };
    addShape(group, "text", { x, y: axis.y + 19.5, ...look }, numberText(time));
  }
}

/**
 * stretcher returns a function that stretches the picture. It also returns the element that clips the picture.
 * @param {Figure} figure
 * @param {Timeline} data
 */
function stretcher({ svg, drawing }, data) {
  const { width, height } = svg.viewBox.baseVal, x = data.left - 10;
  const picture = /** @type {SVGGElement} */ (svg.querySelector(".times"));
  const ticks = /** @type {SVGGElement} */ (svg.querySelector(".ticks"));
  const clip = /** @type {SVGElement} */ (addWindow(drawing, { x, y: 0, width: width - x - 6, height }));
  clip.style.overflow = "visible";
  clip.append(picture);
  const newTicks = addShape(clip, "g", { class: "ticks" });
  /** @type {ReturnType<typeof followers> | undefined} */
  let moves;

  /** @param {Stretching} s */
  function stretch(s) {
    moves ??= followers(picture);
    for (const move of moves) move(s);
    clip.style.overflow = s.factor > 1 ? "hidden" : "visible";
    // Times that are too large to be written in digits keep the labels of the picture.
    const relabel = s.factor > 1 && data.axis.parts.every(([from, to]) => Math.max(-from, to) < 1e9);
    ticks.style.display = relabel ? "none" : "";
    newTicks.replaceChildren();
    if (relabel) drawTimes(newTicks, data, s);
  }
  return { stretch, clip };
}
