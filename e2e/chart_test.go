//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/gophernb/gophernb/stdlib/clock"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// pixelsOf returns where a chart with linear axes draws each point of each series, before it is zoomed.
// For a bar, that is its top left corner.
func pixelsOf(t *testing.T, c plot.Chart) (places [][][2]float64) {
	page := c.Display()[display.HTML]
	var settings struct {
		Data struct {
			Area   struct{ X, Y, Width, Height float64 }
			X, Y   struct{ Lo, Hi float64 }
			Series []struct{ Rows [][]any }
		}
	}
	if err := json.NewDecoder(strings.NewReader(page[strings.Index(page, `{"data":`):])).Decode(&settings); err != nil {
		t.Fatal(err)
	}
	area, x, y := settings.Data.Area, settings.Data.X, settings.Data.Y
	for _, series := range settings.Data.Series {
		var points [][2]float64
		for _, row := range series.Rows {
			across, down := (row[0].(float64)-x.Lo)/(x.Hi-x.Lo), (y.Hi-row[1].(float64))/(y.Hi-y.Lo)
			points = append(points, [2]float64{area.X + across*area.Width, area.Y + down*area.Height})
		}
		places = append(places, points)
	}
	return places
}

// onScreen scrolls to a figure, and returns where a place in its drawing is.
func (b *browser) onScreen(figure int, place [2]float64) (x, y float64) {
	b.t.Helper()
	p := evaluate[[2]float64](b, fmt.Sprintf(`((figure) => {
		figure.scrollIntoView({block: "center"});
		const p = new DOMPoint(%v, %v).matrixTransform(figure.querySelector(".drawing").getScreenCTM());
		return [p.x, p.y];
	})(%s)`, place[0], place[1], figureAt(figure)))
	return p[0], p[1]
}

// wantTipAt moves the mouse to a place in the drawing of a figure, and checks all the lines of the tooltip.
func (b *browser) wantTipAt(figure int, place [2]float64, want ...string) {
	b.t.Helper()
	x, y := b.onScreen(figure, place)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	got := evaluate[[]string](b, fmt.Sprintf(`new Promise(requestAnimationFrame).then(() =>
		[...%s.querySelectorAll(".tip > *")].map((line) => line.lastChild.textContent))`, figureAt(figure)))
	if !slices.Equal(got, want) {
		b.t.Errorf("at %v the tooltip says %q, want %q", place, got, want)
	}
}

// In the saw-tooth of the clocks lesson, the nodes correct their clocks within a few pixels of each other in x.
func TestTooltipNamesTheToothUnderThePointer(t *testing.T) {
	office := sim.Star(4).Async(5, 25).Clock(2, 60, 0.008).Clock(3, -45, -0.005).Clock(4, 20, -0.01)
	cristian := clock.Cristian(clock.Options{Rounds: 8, Period: 1000, MinRequest: 5, MinReply: 5})
	c := clock.Measure(office.Until(8000).Run(cristian)).Chart()
	b := showFigures(t, c)
	pixels, pointed := pixelsOf(t, c), 0
	for i, s := range c.Series {
		for k, time := range s.X {
			if time > 1000 && time < 1100 {
				b.wantTipAt(0, pixels[i][k], fmt.Sprint("true time = ", time), fmt.Sprintf("%s: %.6g", s.Name, s.Y[k]))
				b.screenshot("chart-tooth")
				pointed++
			}
		}
	}
	if pointed != 6 {
		t.Errorf("three corrections have %d points", pointed)
	}
}

func TestTooltipNamesTheMarkUnderThePointer(t *testing.T) {
	lines := plot.Line([]int{0, 100}, []int{50, 50}).Named("sparse").
		With(plot.Line([]int{0, 40, 100}, []int{0, 45, 0}).Named("peak")).
		With(plot.Scatter([]int{70, 70}, []int{10, 35}).Named("dots"))
	bars := plot.Bar([]string{"a", "b"}, []int{3, 5}).Named("one").With(plot.Bar([]string{"a"}, []int{4}).Named("two"))
	b := showFigures(t, lines, bars)

	p := pixelsOf(t, lines)
	onSparseLineAbovePeak := [2]float64{p[1][1][0], p[0][0][1]}
	b.wantTipAt(0, onSparseLineAbovePeak, "0", "sparse: 50", "peak: 0")
	b.wantTipAt(0, p[1][1], "40", "peak: 45")
	b.wantTipAt(0, p[1][2], "100", "peak: 0", "sparse: 50")
	b.wantTipAt(0, p[2][0], "70", "dots: 10")
	b.wantTipAt(0, p[2][1], "70", "dots: 35")
	b.wantTipAt(0, [2]float64{2, 2})
	b.do(chromedp.Click(chromedp.CSS(`[data-key="0"]`)))
	b.wantTipAt(0, onSparseLineAbovePeak, "40", "peak: 45")

	p = pixelsOf(t, bars)
	inside := func(corner [2]float64) [2]float64 { return [2]float64{corner[0] + 10, corner[1] + 50} }
	b.wantTipAt(1, inside(p[0][0]), "a", "one: 3")
	b.wantTipAt(1, inside(p[1][0]), "a", "two: 4")
	b.screenshot("chart-bars")
}

func TestAWideChartScrollsAndKeepsItsTooltips(t *testing.T) {
	var names []string
	for i := range 150 {
		names = append(names, fmt.Sprint("run ", i))
	}
	c := plot.Bar(names, slices.Repeat([]int{7}, len(names)))
	b := showFigures(t, c)
	scrolls := evaluate[bool](b, `((frame) => {
		frame.scrollLeft = frame.scrollWidth;
		return frame.scrollLeft > 0 && document.body.scrollWidth <= innerWidth;
	})(`+figureAt(0)+`.parentElement)`)
	if !scrolls {
		t.Error("the chart does not scroll within the page")
	}
	last := pixelsOf(t, c)[0][149]
	b.wantTipAt(0, [2]float64{last[0] + 5, last[1] + 50}, "run 149", "7")
}
