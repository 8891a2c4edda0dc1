//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/event"
	"github.com/go-echarts/go-echarts/v2/opts"

	"github.com/gophernb/gophernb/stdlib/clock"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/election"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// serveFigures serves a page as Jupyter would: under a base URL, with require.js's define,
// and with script as the kernelspec's copy of ECharts.
func serveFigures(t *testing.T, script []byte, body string) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><meta charset="utf-8"><style>:root{color-scheme:light dark}</style>`+
			`<script id="jupyter-config-data" type="application/json">{"baseUrl":"/base/"}</script>`+
			`<script>window.define = Object.assign(() => {}, {amd: {}})</script><body>`+body)
	})
	mux.HandleFunc("/base/kernelspecs/gophernb/"+echarts.File, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		_, _ = w.Write(script)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server
}

func echartsScript(t *testing.T) []byte {
	script, err := echarts.Script(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return script
}

// showFigures opens a page of figures and waits until all are interactive.
func showFigures(t *testing.T, figures ...any) *browser {
	t.Setenv("GOPHERNB_CDN", "off")
	var body string
	for _, figure := range figures {
		bundle, _ := plot.Of(figure)
		body += bundle[display.HTML]
	}
	b := startBrowser(t)
	b.open(serveFigures(t, echartsScript(t), body).URL)
	b.waitFor(fmt.Sprintf(`document.querySelectorAll(".gophernb-figure[data-live]").length == %d`, len(figures)))
	t.Cleanup(func() {
		if thrown := b.exceptions(); len(thrown) > 0 {
			t.Errorf("scripts threw %q", thrown)
		}
	})
	return b
}

// figureAt is the expression for figure i of the page.
func figureAt(i int) string {
	return fmt.Sprintf(`document.querySelectorAll(".gophernb-figure")[%d]`, i)
}

// pointAt moves the mouse to the middle of an element, and returns where that is.
func (b *browser) pointAt(element string) (x, y float64) {
	b.t.Helper()
	p := evaluate[[2]float64](b, `((e) => {
		e.scrollIntoView({block: "center"});
		const r = e.getBoundingClientRect();
		return [r.x + r.width/2, r.y + r.height/2];
	})(`+element+`)`)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, p[0], p[1]))
	return p[0], p[1]
}

// shownTexts returns the SVG texts of a figure that are neither hidden nor dimmed, sorted.
func (b *browser) shownTexts(figure int, selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, fmt.Sprintf(`[...%s.querySelectorAll(%q)]
		.filter((e) => e.getBoundingClientRect().width > 0 && !e.style.opacity)
		.map((e) => e.textContent).sort()`, figureAt(figure), selector))
}

func (b *browser) waitForTip(figure int, text string) {
	b.t.Helper()
	b.waitFor(fmt.Sprintf(`%s.querySelector(".tip")?.innerText.includes(%q)`, figureAt(figure), text))
}

func TestTimelineHover(t *testing.T) {
	// The decision follows from a and b, and leads to d. It has nothing to do with the other two.
	run := plot.Timeline{
		Lanes: []string{"p", "q", "r", "s"},
		Messages: []plot.Message{
			{From: 0, To: 1, Sent: 0, Arrived: 1, Label: "a"},
			{From: 1, To: 2, Sent: 2, Arrived: 3, Label: "b"},
			{From: 2, To: 3, Sent: 4, Arrived: 5, Label: "d"},
			{From: 0, To: 1, Sent: 2, Arrived: 4, Label: "late"},
			{From: 3, To: 2, Sent: 0, Arrived: 2, Label: "lost", Fate: plot.Lost},
		},
		Marks: []plot.Mark{{Lane: 2, Time: 3, Kind: plot.Decision}},
	}
	b := showFigures(t, run, run)
	all := []string{"a", "b", "d", "late", "lost"}
	x, y := b.pointAt(figureAt(1) + `.querySelector('g[data-e] > [stroke="#ffffff"]')`)
	lines := []string{"r at time 3", "receives b from q", "3 in its past", "2 in its future", "3 concurrent"}
	for _, line := range lines {
		b.waitForTip(1, line)
	}
	if got := b.shownTexts(1, "text[data-e]"); !slices.Equal(got, all[:3]) {
		t.Errorf("the messages that are lit are %q", got)
	}
	if got := b.shownTexts(0, "text[data-e]"); !slices.Equal(got, all) {
		t.Errorf("the other copy has changed: %q", got)
	}

	b.do(chromedp.MouseClickXY(x, y), chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 1, 1))
	b.do(chromedp.KeyEvent(kb.ArrowRight))
	b.waitForTip(1, "sends d to s")
	b.do(chromedp.KeyEvent(kb.Escape))
	if got := b.shownTexts(1, "text[data-e]"); !slices.Equal(got, all) {
		t.Errorf("after Escape the messages that are lit are %q", got)
	}
}

func TestGraphSlider(t *testing.T) {
	b := showFigures(t, sim.Ring(1, 8, 2, 7).Wake(1, 2).Run(election.VariableSpeeds).Graph())
	want := func(texts ...string) {
		t.Helper()
		if got := b.shownTexts(0, "[data-f] text"); !slices.Equal(got, texts) {
			t.Errorf("got %q, want %q", got, texts)
		}
	}
	want("1", "1 message", "Slow(1)", "time 8")
	b.do(chromedp.Focus(chromedp.CSS("input")), chromedp.KeyEvent(kb.Home+kb.ArrowRight))
	want("2 messages", "Fast(1)", "Fast(2)", "time 1")
	b.do(chromedp.Click(chromedp.CSS("button:nth-of-type(3)")))
	want("2 messages", "Fast(1)", "Fast(2)", "Slow(1)", "time 2")
	b.screenshot("figures-slider")
	b.do(chromedp.Click(chromedp.CSS("button")))
	b.waitFor(`document.querySelector("input").ariaValueText == "time 4"`)
}

// markOf is the expression for a filled shape that ECharts has drawn in a figure.
func markOf(figure int, colour string) string {
	return fmt.Sprintf(`%s.querySelector('[_echarts_instance_] path[fill%s]')`, figureAt(figure), colour)
}

func TestChartTooltipAndLegend(t *testing.T) {
	sizes := []int{8, 16, 32}
	mine := plot.Series{Name: "mine", X: plot.Floats(sizes), Y: []float64{20, 50, 120}}
	mine.Low, mine.High = []float64{15, 31, 63}, []float64{36, 136, 528}
	c := plot.NewChart(mine).With(plot.Line(sizes, []int{64, 150, 400}).Named("other"))
	c = c.Bound("4n", func(n float64) float64 { return 4 * n })
	b := showFigures(t, c.Labels("n", "messages").LogX().LogY())
	b.pointAt(markOf(0, `="#0072b2"`))
	for _, line := range []string{"n = 8", "mine: 20 (15 to 36)", "other: 64", "4n: 32"} {
		b.waitForTip(0, line)
	}
	b.screenshot("figures-tooltip")

	b.do(chromedp.Click(chromedp.CSS(`[data-key="0"]`)))
	b.waitFor("!" + markOf(0, `="#0072b2"`) + " && " + markOf(0, `="#d55e00"`))
	b.prefer("dark")
	b.waitFor(markOf(0, `="#e2661a"`))
	b.waitFor(`getComputedStyle(document.querySelector("svg > rect")).fill == "rgb(17, 17, 17)"`)
}

// asSVG makes ECharts draw elements that a test can find.
var asSVG = charts.WithInitializationOpts(opts.Initialization{Renderer: "svg"})

func TestLabelsStayTextInTheBrowser(t *testing.T) {
	for i, text := range []string{
		`</script><img src=x onerror=window.ran=1>`,
		`__f__window.ran=1__f__`,
		`{a}{b|c} $x$ "'\ &lt; 節点`,
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			run := plot.Timeline{Title: text, Lanes: []string{text, "b"}}
			run.Messages = []plot.Message{{To: 1, Arrived: 1, Label: text}}
			own := charts.NewBar().SetXAxis([]string{text}).AddSeries(text, []opts.BarData{{Name: text, Value: 1}})
			own.SetGlobalOptions(asSVG, charts.WithTitleOpts(opts.Title{Title: text}))
			b := showFigures(t, run,
				plot.Line([]int{1}, []int{2}).Named(text).Titled(text),
				plot.Bar([]string{text}, []int{1}).Titled(text),
				plot.HeatMap([][]int{{1}}).Names([]string{text}, nil).Titled(text),
				plot.Graph{Title: text, Nodes: run.Lanes, Run: &run}, own)
			b.pointAt(figureAt(0) + `.querySelector("g[data-e] > :last-child")`)
			b.waitForTip(0, text)
			for figure := 1; figure <= 3; figure++ {
				b.pointAt(markOf(figure, `^="#"`))
				b.waitForTip(figure, text)
			}
			b.pointAt(markOf(5, `="#5470c6"`))
			ownTip := figureAt(5) + `.querySelector("[_echarts_instance_] > div:last-child")`
			b.waitFor(fmt.Sprintf(`%s.innerText.includes(%q)`, ownTip, text))
			for figure := range 6 {
				if got := b.shownTexts(figure, "text"); !slices.Contains(got, text) {
					t.Errorf("figure %d has the texts %q", figure, got)
				}
			}
			if evaluate[bool](b, `"ran" in window || document.images.length > 0`) {
				t.Error("a label was taken for code")
			}
		})
	}
}

func TestUsersOwnChartKeepsItsCode(t *testing.T) {
	twice := opts.FuncOpts(`(p) => 'twice is ' + 2 * p.value`)
	pie := charts.NewPie().AddSeries("", []opts.PieData{{Name: "all", Value: 21}},
		charts.WithLabelOpts(opts.Label{Show: opts.Bool(true), Formatter: string(twice)}))
	listener := event.Listener{EventName: "mouseover", Handler: opts.FuncOpts(`(p) => { window.over = p.name }`)}
	pie.SetGlobalOptions(asSVG, charts.WithEventListeners(listener))
	b := showFigures(t, pie)
	b.waitFor(`document.querySelector("svg").textContent.includes("twice is 42")`)
	b.waitFor(markOf(0, `="#5470c6"`) + `.getBoundingClientRect().width > 300`)
	x, y := b.pointAt(markOf(0, `="#5470c6"`))
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x+60, y+60))
	b.waitFor(`window.over == "all"`)
}

// A second server on loopback stands in for the CDN.
func TestEChartsIsCheckedByItsHash(t *testing.T) {
	t.Setenv("GOPHERNB_CDN", "")
	genuine, other := echartsScript(t), []byte("window.ran = 1")
	b := startBrowser(t)
	for _, c := range []struct {
		cdn  []byte
		live bool
	}{{genuine, true}, {other, false}} {
		cdn := serveFigures(t, c.cdn, "").URL + "/base/kernelspecs/gophernb/" + echarts.File
		body := strings.Replace(plot.Sequence([]int{1, 2}).Display()[display.HTML], echarts.CDN(), cdn, 1)
		b.open(serveFigures(t, other, body).URL)
		b.waitFor(`Object.keys(window.gophernbECharts ?? {}).length == 2`)
		got := evaluate[[3]bool](b, `Promise.all(Object.values(gophernbECharts))
			.then(() => new Promise((done) => setTimeout(done)))
			.then(() => [
				!!document.querySelector("[data-live]"), document.images[0]?.naturalWidth > 0, "ran" in window,
			])`)
		if want := [3]bool{c.live, !c.live, false}; got != want {
			t.Errorf("interactive, picture, other script ran: got %v, want %v", got, want)
		}
	}
}

func TestNoLabelsOverlapInTheStepsOfNTP(t *testing.T) {
	ntp := sim.Tree(7, 2).RandomClocks(20, 0).Clock(1, 0, 0).Run(clock.NTP(clock.Options{Rounds: 2, Period: 4}))
	b := showFigures(t, ntp.Graph())
	for step := range 6 {
		overlaps := evaluate[[]string](b, `((texts) => texts.flatMap((e, i) => texts.slice(0, i).filter((other) => {
			const a = e.getBoundingClientRect(), b = other.getBoundingClientRect();
			return a.width > 0 && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
		}).map((other) => e.textContent + " and " + other.textContent)))([...document.querySelectorAll("text")])`)
		if len(overlaps) > 0 {
			t.Errorf("step %d: %q", step, overlaps)
		}
		b.screenshot(fmt.Sprint("ntp-", step))
		b.pressButton(0, "Back")
	}
}
