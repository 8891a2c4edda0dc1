// What the figures of one page share.
interface Window {
  echarts?: typeof import("echarts");
  gophernbECharts?: Record<string, Promise<typeof import("echarts") | null>>;
  gophernbThemes?: MutationObserver;
}
