// loadECharts gives the page's own copy, else the kernelspec's, else the CDN's, else null.
async function loadECharts() {
  if (document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
  if (window.echarts?.version === library.version) return window.echarts;
  const config = document.getElementById("jupyter-config-data");
  const local = config && `${JSON.parse(config.textContent).baseUrl ?? "/"}kernelspecs/gophernb/${library.file}`;
  // JupyterHub wants a token with any request that is not no-cors.
  for (const [url, mode] of [[local, "no-cors"], [library.cdn, "cors"]]) {
    if (!url) continue;
    const loaded = await ((window.gophernbECharts ??= {})[url] ??= fetchECharts(url, mode).catch(() => null));
    if (loaded) return loaded;
  }
  return null;
}

// Running the script as a module keeps it from a page's require.js, which would swallow it.
async function fetchECharts(url, mode) {
  const response = await fetch(url, { mode, integrity: library.integrity, referrerPolicy: "same-origin" });
  const exports = {};
  new Function("exports", "module", await response.text())(exports, {});
  return exports;
}

// overlay returns an element that lies over the figure's drawing and scales with it.
function overlay({ root, svg, drawing }, width, height) {
  const full = svg.viewBox.baseVal.width, top = drawing.transform.baseVal[0].matrix.f;
  const host = element("div", `position:absolute;left:0;top:0;width:${width}px;height:${height}px;transform-origin:0 0`);
  const frame = element("div", "position:absolute;inset:0;overflow:hidden;pointer-events:none");
  host.style.pointerEvents = "auto";
  frame.append(host);
  root.append(frame);
  new ResizeObserver(() => { host.style.transform = `scale(${root.clientWidth / full}) translateY(${top}px)`; }).observe(root);
  return host;
}
