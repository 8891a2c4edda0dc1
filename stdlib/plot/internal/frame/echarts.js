/** @typedef {typeof import("echarts")} ECharts */

/**
 * loadECharts gives the page's own copy, else the kernelspec's, else the CDN's, else null.
 * @param {Library} library
 * @returns {Promise<ECharts | null>}
 */
async function loadECharts(library) {
  if (document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
  if (window.echarts?.version === library.version) return window.echarts;
  const config = document.getElementById("jupyter-config-data");
  const local = config && `${JSON.parse(config.textContent).baseUrl ?? "/"}kernelspecs/gophernb/${library.file}`;
  // All figures of a page share one request for each address.
  const requests = window.gophernbECharts ??= {};
  for (const url of [local, library.cdn]) {
    if (!url) continue;
    // JupyterHub wants a token with any request that is not no-cors.
    requests[url] ??= fetchECharts(url, url === local ? "no-cors" : "cors", library.integrity).catch(() => null);
    const loaded = await requests[url];
    if (loaded) return loaded;
  }
  return null;
}

/**
 * fetchECharts runs the script as a CommonJS module. Otherwise it would hand itself to a page's require.js.
 * @param {string} url
 * @param {RequestMode} mode
 * @param {string} integrity
 */
async function fetchECharts(url, mode, integrity) {
  const response = await fetch(url, { mode, integrity, referrerPolicy: "same-origin" });
  const exports = /** @type {ECharts} */ ({});
  new Function("exports", "module", await response.text())(exports, {});
  return exports;
}
