// ECharts takes over a chart's marks, to highlight and hide them. Axes, bands and legend stay in the picture.

/**
 * A Row is a point: x and y in pixels, and their texts. A box adds its width and height, and a heat map's cell
 * also its colour, its caption and the caption's colour. A gap in a line is a row whose x and y are not numbers.
 * @typedef {[number, number, string, string, number?, number?, string?, string?, string?]} Row
 */

/**
 * @typedef {object} ChartData
 * @property {number} width
 * @property {number} height
 * @property {number[]} area x, y, width and height of the part between the axes
 * @property {{series: {type: string, data?: Row[], itemStyle: {opacity: number}}[]}} option for ECharts
 * @property {{name: string, colour: string, passive: boolean}[]} series a passive one is drawn only by the picture
 * @property {Record<string, string>} dark the colours of the dark theme, by those of the light theme
 */

/**
 * distance says how well a row answers a pointer at x, y, in pixels. Each point of a line stands for the halves of
 * the segments beside it. A point beats a line that passes close by, and both beat a box under them.
 * @param {Row} row
 * @param {Row[]} neighbours the rows that a line joins to it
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
    const share = Math.max(0, Math.min(0.5, (dx * ux + dy * uy) / (ux * ux + uy * uy)));
    if (share > 0) least = Math.min(least, 1 + Math.hypot(dx - share * ux, dy - share * uy));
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
  const { option, series } = data, { root } = figure, hidden = new Set();
  /** @type {import("echarts").ECharts | undefined} */
  let chart;
  const colour = (/** @type {string} */ light) => (figure.dark && data.dark[light]) || light;
  const rowsOf = (/** @type {number} */ i) => hidden.has(i) ? [] : option.series[i].data ?? [];
  const isLine = (/** @type {number} */ i) => option.series[i].type === "line";

  function paint() {
    chart?.setOption({
      ...option,
      series: option.series.map((s, i) => ({
        ...s,
        data: rowsOf(i),
        color: colour(series[i].colour),
        encode: { x: 0, y: 1 },
        silent: true,
        emphasis: { scale: 1.6, itemStyle: { borderColor: figure.ink, borderWidth: 1.5 } },
        renderItem(/** @type {{dataIndex: number}} */ { dataIndex }) {
          const [x, y, , , width, height, fill, text, textFill] = rowsOf(i)[dataIndex];
          return {
            type: "rect", shape: { x, y, width, height },
            style: { fill: colour(fill ?? series[i].colour), opacity: s.itemStyle.opacity },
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
    const toDrawing = figure.drawing.getScreenCTM()?.inverse();
    const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(toDrawing);
    const [x, y, width, height] = data.area;
    if (Math.abs(pointer.x - x - width / 2) > width / 2 + 8) return;
    if (Math.abs(pointer.y - y - height / 2) > height / 2 + 8) return;
    let best, least = 60;
    for (const [seriesIndex, { passive }] of series.entries()) {
      const rows = rowsOf(seriesIndex);
      for (const [dataIndex, row] of rows.entries()) {
        const neighbours = isLine(seriesIndex) ? [rows[dataIndex - 1], rows[dataIndex + 1]].filter(Boolean) : [];
        const d = distance(row, neighbours, pointer) + (passive ? 1 : 0);
        if (d < least) [best, least] = [{ seriesIndex, dataIndex, row }, d];
      }
    }
    return best;
  }

  /**
   * describe names the chosen mark, in bold. Below it come the other lines at its x, and any marks that it covers.
   * @param {number} chosen
   * @param {Row} row
   */
  function describe(chosen, row) {
    const line = (/** @type {number} */ i, /** @type {Row} */ r) =>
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

  const all = (/** @type {string} */ selector) =>
    /** @type {NodeListOf<SVGElement>} */ (figure.svg.querySelectorAll(selector));
  for (const key of all("[data-key]")) {
    const i = Number(key.dataset.key);
    const toggle = () => {
      if (!hidden.delete(i)) hidden.add(i);
      key.style.opacity = hidden.has(i) ? "0.35" : "";
      for (const part of all(`[data-series="${i}"]`)) part.style.display = hidden.has(i) ? "none" : "";
      paint();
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
