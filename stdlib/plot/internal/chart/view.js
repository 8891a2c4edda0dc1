// Fits a chart's axes to the series that are shown and to the zoom, and draws axes that differ from the picture's.

/**
 * An Axis goes from lo to hi, which are logarithms if log is set. The ticks are the picture's, as shares and labels.
 * @typedef {{lo: number, hi: number, log: boolean, named: boolean, whole: boolean, ticks: [number, string][]}} Axis
 */

/**
 * A Plane is what is on view: two axes, and the area between them.
 * @typedef {{x: Axis, y: Axis, area: Box}} Plane
 */

/** @type {(axis: Axis, value: number) => number} */
const level = (axis, value) => axis.log ? Math.log10(Math.max(0, value)) : value;

/**
 * share says how far along an axis a value lies. Halves cannot overflow, and no browser draws very far out.
 * @type {(axis: Axis, value: number) => number}
 */
const share = (axis, value) =>
  Math.max(-500, Math.min(500, (level(axis, value) / 2 - axis.lo / 2) / (axis.hi / 2 - axis.lo / 2)));

/** @type {(axis: Axis, share: number) => number} */
const levelAt = (axis, share) => axis.lo * (1 - share) + axis.hi * share;

/** @type {(plane: Plane, x: number, y: number) => [number, number]} */
const pixel = ({ x: xAxis, y: yAxis, area }, x, y) =>
  [area.x + area.width * share(xAxis, x), area.y + area.height * (1 - share(yAxis, y))];

/**
 * fitted returns an axis that covers some values and at least one value of each curve, with a little room around them.
 * @param {Axis} axis
 * @param {number[]} values
 * @param {number[][]} curves
 */
function fitted(axis, values, curves) {
  const levels = (/** @type {number[]} */ list) => list.map((v) => level(axis, v)).filter(Number.isFinite);
  const covered = levels(values.length > 0 ? values : curves.flat());
  if (axis.named || covered.length === 0) return axis;
  let lo = Math.min(...covered), hi = Math.max(...covered);
  for (const curve of curves.map(levels).filter((curve) => curve.length > 0)) {
    [lo, hi] = [Math.min(lo, Math.max(...curve)), Math.max(hi, Math.min(...curve))];
  }
  const pad = hi * 0.04 - lo * 0.04 || Math.abs(hi) / 10 || 1, startsAtZero = lo === 0 && hi > 0 && !axis.log;
  return { ...axis, lo: startsAtZero ? 0 : lo - pad, hi: hi + pad };
}

/**
 * axesFor returns the axes for some of a chart's series.
 * @param {ChartData} data
 * @param {Series[]} shown
 */
function axesFor(data, shown) {
  if (shown.length === data.series.length) return { x: data.x, y: data.y };
  const xs = [], ys = [], curves = [];
  for (const { rows, spread, kind } of shown) {
    const points = rows.filter((row) => row !== null);
    if (kind === "curve") {
      curves.push(points);
      continue;
    }
    for (const [x, y, , , right] of points) {
      xs.push(x, right ?? x);
      // A bar starts at zero, or on a log axis at a part of its height.
      ys.push(y, right === undefined ? y : data.y.log ? y / 2.1 : 0);
    }
    ys.push(...spread?.flatMap((ends) => ends ?? []) ?? []);
  }
  const along = (/** @type {Row[]} */ rows, /** @type {0 | 1} */ i) => rows.map((row) => row[i]);
  return {
    x: fitted(data.x, xs, curves.map((rows) => along(rows, 0))),
    y: fitted(data.y, ys, curves.map((rows) => along(rows, 1))),
  };
}

/**
 * ticksFor returns the ticks of an axis. They are those of the picture's axis, home, as long as enough are on view.
 * @param {Axis} axis
 * @param {Axis} home
 * @returns {Axis["ticks"]}
 */
function ticksFor(axis, home) {
  const linear = { ...axis, log: false };
  const isOnView = (/** @type {[number, string]} */ [at]) => at > -1e-4 && at < 1.0001;
  /** @type {Axis["ticks"]} */
  const moved = home.ticks.map(([at, label]) => [share(linear, levelAt(home, at)), label]);
  const kept = moved.filter(isOnView);
  const fillsAxis = kept.length >= Math.min(5, moved.length) && kept[0]?.[0] < 0.3 && kept[kept.length - 1][0] > 0.7;
  if (axis.named || fillsAxis) return kept;

  const [lo, hi] = axis.log ? [10 ** axis.lo, 10 ** axis.hi] : [axis.lo, axis.hi], decades = axis.hi - axis.lo;
  let values = roundValues(lo, hi, Math.max(hi / 7 - lo / 7, axis.whole && hi - lo > 3 ? 1 : 0));
  if (axis.log && decades > 0.9) {
    const exponents = roundValues(axis.lo - 1, axis.hi, Math.max(1, decades / 8));
    values = exponents.flatMap((e) => (decades < 2.5 ? [1, 2, 5] : [1]).map((m) => Number(`${m}e${e}`)));
  }
  /** @type {Axis["ticks"]} */
  const ticks = values.map((value) => [share(axis, value), numberText(value)]);
  return ticks.filter(isOnView);
}

/** @param {Axis} axis */
const labelWidth = (axis) => 7 * Math.max(0, ...axis.ticks.map(([, label]) => label.length));

/**
 * planeFor returns the part of two axes that is on view. Its area makes way if the labels of y have grown longer.
 * @param {ChartData} data
 * @param {{x: Axis, y: Axis}} whole
 * @param {View} view
 * @returns {Plane}
 */
function planeFor(data, whole, view) {
  /** @type {(axis: Axis, home: Axis, from: number, size: number) => Axis} */
  const part = (axis, home, from, size) => {
    const zoomed = { ...axis, lo: levelAt(axis, from), hi: levelAt(axis, from + size) };
    return axis === home && size === 1 ? home : { ...zoomed, ticks: ticksFor(zoomed, home) };
  };
  const x = part(whole.x, data.x, view.x.from, view.x.size);
  const y = part(whole.y, data.y, 1 - view.y.from - view.y.size, view.y.size);
  const inset = Math.max(0, labelWidth(y) - labelWidth(data.y));
  return { x, y, area: { ...data.area, x: data.area.x + inset, width: data.area.width - inset } };
}

/**
 * drawAxes draws a grid and ticks like those of the picture, whose style sheet adapts the colours to the theme.
 * @param {Element} group
 * @param {Plane} plane
 */
function drawAxes(group, { x: xAxis, y: yAxis, area }) {
  const faint = "#e4e8ec", rule = "#aab2bb", look = { "font-size": 13, "fill": "#59636e" };
  const bottom = area.y + area.height;
  const line = (/** @type {string} */ d, stroke = rule) => addShape(group, "path", { d, stroke, fill: "none" });
  const isCrowded = (labelWidth(xAxis) + 4) * xAxis.ticks.length > area.width;
  for (const [at, label] of yAxis.ticks) {
    const y = bottom - at * area.height;
    line(`M${area.x} ${y}h${area.width}`, faint);
    line(`M${area.x} ${y}h-6`);
    addShape(group, "text", { "x": area.x - 9, "y": y + 4.5, "text-anchor": "end", ...look }, label);
  }
  for (const [at, label] of xAxis.ticks) {
    const x = area.x + at * area.width;
    if (!xAxis.named) line(`M${x} ${area.y}V${bottom}`, faint);
    line(`M${x} ${bottom}v6`);
    const transform = `translate(${x} ${bottom + 18}) rotate(${isCrowded ? -45 : 0})`;
    addShape(group, "text", { transform, "text-anchor": isCrowded ? "end" : "middle", ...look }, label);
  }
  line(`M${area.x} ${area.y}V${bottom}h${area.width}`);
}
