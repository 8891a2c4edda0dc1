// Shows a chart that the user built with go-echarts, in place of its stand-in.

/**
 * revive turns the texts that go-echarts has marked with __f__ into functions.
 * The mark counts only in options that take a function, and never in a name or a value.
 * @param {unknown} value
 * @param {string} key the name of the option that holds the value
 * @param {ECharts} echarts
 * @returns {unknown}
 */
function revive(value, key, echarts) {
  if (Array.isArray(value)) return value.map((v) => revive(v, "", echarts));
  if (value && typeof value === "object") {
    if (key === "dataset") return value;
    return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, revive(v, k, echarts)]));
  }
  const takesCode =
    /^(\w*[fF]ormatter|renderItem|symbol|symbolSize|position|color|min|max|sort|interval|animation\w+)$/;
  const code = takesCode.test(key) && typeof value === "string" && value.match(/^__f__(.*)__f__$/s);
  return code ? new Function("echarts", `return (${code[1]}\n)`)(echarts) : value;
}

/**
 * @param {Figure} figure
 * @param {{option: object, width: string, height: string, renderer: "svg" | "canvas", code: string}} data
 */
async function upgrade(figure, data) {
  const echarts = await loadECharts(figure.library);
  if (!echarts) return;
  const option = /** @type {object} */ (revive(data.option, "", echarts));
  const host = element("div", "width:100%");
  /** @type {import("echarts").ECharts | undefined} */
  let chart;
  const paint = () => {
    if (!host.parentNode) return;
    chart?.dispose();
    chart = echarts.init(host, figure.dark ? "dark" : undefined, { renderer: data.renderer });
    chart.setOption({ backgroundColor: "transparent", ...option });
    new Function("chart", "echarts", data.code)(chart, echarts);
  };
  inline(figure, paint);
  Object.assign(figure.root.style, { width: data.width, minWidth: "" });
  host.style.height = data.height;
  figure.svg.replaceWith(host);
  paint();
  new ResizeObserver(() => chart?.resize()).observe(host);
}
