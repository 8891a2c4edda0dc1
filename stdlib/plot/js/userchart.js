// Shows a chart that the user built with go-echarts, in place of its stand-in.
// go-echarts marks the text of a function with __f__. That counts only for options that take a function, never for a name or a value.
function revive(value, key) {
  if (Array.isArray(value)) return value.map((v) => revive(v, ""));
  if (value && typeof value === "object") return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, key === "dataset" ? v : revive(v, k)]));
  const takesCode = /^(\w*[fF]ormatter|renderItem|symbol|symbolSize|position|color|min|max|sort|interval|animation\w+)$/.test(key);
  const code = takesCode && typeof value === "string" && value.match(/^__f__(.*)__f__$/s);
  return code ? new Function("echarts", `return (${code[1]}\n)`)(revive.echarts) : value;
}

async function upgrade(figure) {
  const echarts = revive.echarts = await loadECharts();
  if (!echarts) return;
  const option = revive(data.option, ""), host = element("div", "width:100%");
  let chart;
  function paint() {
    if (!host.parentNode) return;
    chart?.dispose();
    chart = echarts.init(host, figure.dark ? "dark" : null, { renderer: data.renderer });
    chart.setOption({ backgroundColor: "transparent", ...option });
    new Function("chart", "echarts", data.code)(chart, echarts);
  }
  inline(figure, paint);
  figure.root.style.width = data.width;
  host.style.height = data.height;
  figure.svg.replaceWith(host);
  paint();
  new ResizeObserver(() => chart.resize()).observe(host);
}
