// ECharts takes over a chart's marks, for tooltips and highlighting. Axes, bands and legend stay in the picture.
// A row of data is x, y, the texts of x and y, and for a box its width and height, then its own colour, caption and caption's colour.
async function upgrade(figure) {
  const echarts = await loadECharts();
  if (!echarts) return;
  const { option, series } = data, hidden = new Set();
  let chart;
  const colour = (c) => (figure.dark && data.dark[c]) || c;
  const row = (s, r) => [s.name ? `${s.name}: ${r[3]}` : r[3], colour(r[6] ?? s.colour)];
  const rowsOf = (i) => option.series[i].data ?? [];

  function tooltip(params) {
    if (!Array.isArray(params)) return tipContent(params.value[2], [row(series[params.seriesIndex], params.value)]);
    const [x, , heading] = params[0].value;
    const rows = series.flatMap((s, i) => hidden.has(i) ? [] : rowsOf(i).filter((r) => r[0] === x && r[2] === heading).slice(0, 1).map((r) => row(s, r)));
    return tipContent(heading, rows.slice(0, 16));
  }

  function paint() {
    chart?.setOption({
      ...option,
      tooltip: { ...option.tooltip, formatter: tooltip, confine: true, backgroundColor: figure.paper, borderColor: "#888", textStyle: { color: figure.ink } },
      series: option.series.map((s, i) => ({
        ...s,
        data: hidden.has(i) ? [] : s.data,
        color: colour(series[i].colour),
        encode: { x: 0, y: 1 },
        silent: series[i].passive,
        tooltip: { show: !series[i].passive },
        renderItem({ dataIndex }) {
          const [x, y, , , width, height, fill, text, textFill] = s.data[dataIndex];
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

  inline(figure, paint);
  const host = overlay(figure, data.width, data.height);
  chart = echarts.init(host, null, { renderer: "svg", width: data.width, height: data.height });
  paint();
  figure.svg.querySelectorAll(".marks").forEach((e) => e.remove());

  for (const key of figure.svg.querySelectorAll("[data-key]")) {
    const i = +key.dataset.key;
    key.style.cursor = "pointer";
    key.setAttribute("tabindex", 0);
    key.setAttribute("role", "button");
    key.onclick = () => {
      if (!hidden.delete(i)) hidden.add(i);
      key.style.opacity = hidden.has(i) ? 0.35 : 1;
      figure.svg.querySelectorAll(`[data-series="${i}"]`).forEach((e) => { e.style.display = hidden.has(i) ? "none" : ""; });
      paint();
    };
    key.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.stopPropagation();
      key.onclick();
    };
  }
}
