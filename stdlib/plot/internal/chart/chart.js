// ECharts takes over a chart's marks, to highlight, hide and zoom them. Titles and legend stay in the picture.

/**
 * A Row is a point: x and y, and their texts. A box adds the x and y of its opposite corner, and a heat map's cell
 * also its colour, its caption and the caption's colour. A Mark is a row in pixels, with a box's width and height.
 * @typedef {[number, number, string, string, number?, number?, string?, string?, string?]} Row
 * @typedef {Row} Mark
 */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} colour
 * @property {"line" | "points" | "boxes" | "curve"} kind
 * @property {{itemStyle: {opacity: number}}} look options for ECharts
 * @property {(Row | null)[]} rows null is a gap in a line
 * @property {([number, number] | null)[]} [spread] the low and high value of each row
 * @property {[string, number][]} [values] the text at each bar, and how far its whisker is from the bar's middle
 */

/**
 * @typedef {object} ChartData
 * @property {number} width
 * @property {number} height
 * @property {Box} area the part between the axes
 * @property {Axis} x
 * @property {Axis} y
 * @property {{x: number, y: number}} zoom the greatest magnification in each direction
 * @property {boolean} thinned some points of a line are missing, which shows when it is magnified
 * @property {Series[]} series
 * @property {Record<string, string>} dark the colours of the dark theme, by those of the light theme
 */

/**
 * markOf places a row. A gap becomes a mark that is at no place.
 * @param {Plane} plane
 * @param {Row | null} row
 * @returns {Mark}
 */
function markOf(plane, row) {
  if (!row) return [NaN, NaN, "", ""];
  const [x, y, heading, value, otherX, otherY = 0, ...cell] = row, [left, end] = pixel(plane, x, y);
  if (otherX === undefined) return [left, end, heading, value];
  const [right, base] = pixel(plane, otherX, otherY), gap = cell.length > 0 ? 0 : Math.min(1, (right - left) / 6);
  const height = Math.min(plane.area.y + plane.area.height, base) - end;
  return [left + gap / 2, end + Math.min(0, height), heading, value, right - left - gap,
    Math.max(y === 0 ? 0 : 1, Math.abs(height)), ...cell];
}

/**
 * annotate draws the spread of a series, as a band along a line or else as whiskers, and the values of its bars.
 * @param {Element} parent
 * @param {Plane} plane
 * @param {Series} series
 * @param {{own: string, ink: string}} colours
 */
function annotate(parent, plane, { kind, rows, spread, values }, { own, ink }) {
  const bottom = plane.area.y + plane.area.height;
  const heightOf = (/** @type {number} */ y) => plane.y.log && y <= 0 ? bottom : pixel(plane, 1, y)[1];
  /** @type {string[]} */
  let band = [];
  rows.forEach((row, i) => {
    if (!row) return;
    const [left, top, , , width = 0, height = 0] = markOf(plane, row), [text, shift] = values?.[i] ?? ["", 0];
    const x = left + width / 2 + shift, [low, high] = (spread?.[i] ?? [row[1], row[1]]).map(heightOf);
    if (kind === "line" && spread && (rows[i - 1] || rows[i + 1])) {
      band = [`${x},${low}`, ...band, `${x},${high}`];
      if (rows[i + 1]) return;
      addShape(parent, "polygon", { points: band.splice(0).join(" "), fill: own, opacity: 0.22 });
    } else if (low > high) {
      const d = `M${x - 4} ${low}h8M${x} ${low}V${high}m-4 0h8`;
      addShape(parent, "path", { d, "stroke": kind === "boxes" ? ink : own, "stroke-width": 1.2 });
    }
    const place = low > high ? { "x": x + 7, "text-anchor": "start" } : { x, "text-anchor": "middle" };
    const y = row[1] < 0 ? top + height + 13 : top - 5;
    if (text) addShape(parent, "text", { ...place, y, "fill": ink, "font-size": 12 }, text);
  });
}

/**
 * distance says how well a mark answers a pointer at x, y, in pixels. Each point of a line stands for the halves of
 * the segments beside it. A point beats a line that passes close by, and both beat a box under them.
 * @param {Mark} mark
 * @param {Mark[]} neighbours the marks that a line joins to it
 * @param {{x: number, y: number}} pointer
 */
function distance([left, top, , , width, height = 0], neighbours, { x, y }) {
  const dx = x - left, dy = y - top;
  if (width !== undefined) {
    const outside = Math.hypot(Math.max(0, -dx, dx - width), Math.max(0, -dy, dy - height));
    // Of boxes that overlap, the shortest is chosen, because the others can be pointed at above it.
    return outside > 3 ? Infinity : 8 + outside + height / 1e4;
  }
  let least = Math.hypot(dx, dy);
  for (const other of neighbours) {
    const ux = other[0] - left, uy = other[1] - top;
    const along = Math.max(0, Math.min(0.5, (dx * ux + dy * uy) / (ux * ux + uy * uy)));
    if (along > 0) least = Math.min(least, 1 + Math.hypot(dx - along * ux, dy - along * uy));
  }
  return least;
}

/**
 * overlay returns an element that lies over the figure's drawing and scales with it.
 * @param {Figure} figure
 * @param {ChartData} data
 */
function overlay({ root, svg, drawing }, { width, height }) {
  const full = svg.viewBox.baseVal.width, top = drawing.transform.baseVal[0].matrix.f;
  const host = element("div", `position:absolute;left:0;top:0;width:${width}px;height:${height}px;` +
    "transform-origin:0 0;pointer-events:auto");
  root.appendChild(element("div", "position:absolute;inset:0;overflow:hidden;pointer-events:none")).append(host);
  const fit = () => { host.style.transform = `scale(${root.clientWidth / full}) translateY(${top}px)`; };
  new ResizeObserver(fit).observe(root);
  return host;
}

/**
 * @param {Figure} figure
 * @param {ChartData} data
 */
async function upgrade(figure, data) {
  const echarts = await loadECharts(figure.library);
  if (!echarts) return;
  const { series } = data, { root } = figure, hidden = new Set();
  /** @type {import("echarts").ECharts | undefined} */
  let chart;
  const colour = (/** @type {string} */ light) => (figure.dark && data.dark[light]) || light;
  const rowsOf = (/** @type {number} */ i) => hidden.has(i) ? [] : marks[i];
  const isLine = (/** @type {number} */ i) => series[i].kind === "line" || series[i].kind === "curve";
  /** @type {Plane} */
  let plane = data;
  /** @type {Mark[][]} */
  let marks = [];

  function paint() {
    if (!chart) return;
    const { area } = plane, isAsDrawn = plane.x === data.x && plane.y === data.y;
    marks = series.map((s) => s.rows.map((row) => markOf(plane, row)));
    oldAxes.style.display = isAsDrawn ? "" : "none";
    newAxes.replaceChildren();
    if (!isAsDrawn) drawAxes(newAxes, plane);
    annotations.replaceChildren();
    // The values of the longest bars stand outside the area.
    const margin = series.some((s) => s.values) ? 14 : 0;
    const box = { x: area.x - 4, y: area.y - margin, width: area.width + 8, height: area.height + 2 * margin };
    const layer = addWindow(annotations, box);
    for (const [i, s] of series.entries()) {
      if (hidden.has(i) || !s.spread && !s.values) continue;
      annotate(layer, plane, s, { own: colour(s.colour), ink: figure.ink });
    }
    // The axes of ECharts are hidden, and count pixels.
    chart.setOption({
      animation: false,
      grid: { left: area.x, top: area.y, width: area.width, height: area.height },
      xAxis: { show: false, min: area.x, max: area.x + area.width },
      yAxis: { show: false, min: area.y, max: area.y + area.height, inverse: true },
      series: series.map(({ look, kind }, i) => ({
        ...look,
        type: { line: "line", curve: "line", points: "scatter", boxes: "custom" }[kind],
        data: rowsOf(i),
        color: colour(series[i].colour),
        encode: { x: 0, y: 1 },
        silent: true,
        clip: true,
        emphasis: { scale: 1.6, itemStyle: { borderColor: figure.ink, borderWidth: 1.5 } },
        renderItem(/** @type {{dataIndex: number}} */ { dataIndex }) {
          const [x, y, , , width, height, fill, text, textFill] = rowsOf(i)[dataIndex];
          return {
            type: "rect", shape: { x, y, width, height },
            style: { fill: colour(fill ?? series[i].colour), opacity: look.itemStyle.opacity },
            textContent: text && { style: { text, fill: textFill, font: "12px Helvetica,Arial,sans-serif" } },
            textConfig: { position: "inside" },
            emphasis: { style: { stroke: figure.ink, lineWidth: 2 } },
          };
        },
      })),
    }, true);
  }

  /**
   * nearest finds the mark that the pointer means. The axis tooltip of ECharts would look only at x.
   * @param {PointerEvent} event
   */
  function nearest(event) {
    const pointer = inDrawing(figure, event), { x, y, width, height } = plane.area;
    if (Math.abs(pointer.x - x - width / 2) > width / 2 + 8) return;
    if (Math.abs(pointer.y - y - height / 2) > height / 2 + 8) return;
    let best, least = 60;
    for (const [seriesIndex, { kind }] of series.entries()) {
      const rows = rowsOf(seriesIndex);
      for (const [dataIndex, row] of rows.entries()) {
        const neighbours = isLine(seriesIndex) ? [rows[dataIndex - 1], rows[dataIndex + 1]].filter(Boolean) : [];
        const d = distance(row, neighbours, pointer) + (kind === "curve" ? 1 : 0);
        if (d < least) [best, least] = [{ seriesIndex, dataIndex, row }, d];
      }
    }
    return best;
  }

  /**
   * describe names the chosen mark, in bold. Below it come the other lines at its x, and any marks that it covers.
   * @param {number} chosen
   * @param {Mark} row
   */
  function describe(chosen, row) {
    const line = (/** @type {number} */ i, /** @type {Mark} */ r) =>
      [series[i].name ? `${series[i].name}: ${r[3]}` : r[3], colour(r[6] ?? series[i].colour)];
    const lines = [line(chosen, row)];
    for (const i of series.keys()) {
      const beside = rowsOf(i).filter((r) => r[0] === row[0] && r[2] === row[2] && (isLine(i) || r[1] === row[1]));
      if (i !== chosen) lines.push(...beside.map((r) => line(i, r)));
    }
    if (lines.length > 16) lines.splice(15, Infinity, [`and ${lines.length - 15} more`]);
    const content = tipContent(row[2], lines);
    if (lines.length > 1) /** @type {HTMLElement} */ (content.children[1]).style.fontWeight = "bold";
    return content;
  }

  inline(figure, paint);
  const host = overlay(figure, data), tip = addTip(figure);
  chart = echarts.init(host, undefined, { renderer: "svg", width: data.width, height: data.height });
  const oldAxes = /** @type {SVGElement} */ (figure.svg.querySelector(".axes"));
  const newAxes = addShape(figure.drawing, "g", { class: "axes" });
  const annotations = addShape(host, "svg", {
    class: "annotations", width: data.width, height: data.height,
    style: "position:absolute;left:0;top:0;pointer-events:none;font-family:Helvetica,Arial,sans-serif",
  });
  paint();
  figure.svg.querySelectorAll(".marks").forEach((e) => e.remove());

  /** @type {ReturnType<typeof nearest>} */
  let shown;
  /** @param {PointerEvent} event */
  function point(event) {
    const mark = event.type === "pointerleave" ? undefined : nearest(event);
    if (mark?.row !== shown?.row) {
      if (shown) chart?.dispatchAction({ type: "downplay", ...shown });
      if (mark) chart?.dispatchAction({ type: "highlight", ...mark });
      tip.replaceChildren(mark ? describe(mark.seriesIndex, mark.row) : "");
      tip.style.display = mark ? "" : "none";
      shown = mark;
    }
    // The tooltip stands beside the pointer, on the side that has more room.
    const bounds = root.getBoundingClientRect(), x = event.clientX - bounds.left, y = event.clientY - bounds.top;
    const left = Math.max(0, x > bounds.width / 2 ? x - 16 - tip.offsetWidth : x + 16);
    const top = Math.max(0, Math.min(bounds.height - tip.offsetHeight, y + 16));
    Object.assign(tip.style, { background: figure.paper, color: figure.ink, left: `${left}px`, top: `${top}px` });
  }
  for (const type of /** @type {const} */ (["pointermove", "pointerdown", "pointerleave"])) {
    host.addEventListener(type, point);
  }

  let whole = axesFor(data, series);
  const zoom = data.zoom.x > 1 ? addZoom(figure, data.area, data.zoom, (view) => {
    plane = planeFor(data, whole, view);
    shown = undefined;
    tip.style.display = "none";
    paint();
  }) : undefined;
  if (data.thinned) zoom?.hint.append(" A long line is thinned, so zooming does not show all its points.");

  for (const key of /** @type {NodeListOf<SVGElement>} */ (figure.svg.querySelectorAll("[data-key]"))) {
    const i = Number(key.dataset.key);
    const toggle = () => {
      if (!hidden.delete(i)) hidden.add(i);
      key.style.opacity = hidden.has(i) ? "0.35" : "";
      whole = axesFor(data, series.filter((_, k) => !hidden.has(k)));
      zoom?.reset();
    };
    key.style.cursor = "pointer";
    key.setAttribute("tabindex", "0");
    key.setAttribute("role", "button");
    key.onclick = toggle;
    key.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.stopPropagation();
      toggle();
    };
  }
}
