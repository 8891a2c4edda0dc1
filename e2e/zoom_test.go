//go:build e2e

package e2e

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// mouse sends a mouse event, and waits until the page has drawn its effect.
func (b *browser) mouse(event input.DispatchMouseEventParams) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, event); err != nil {
		b.t.Fatal(err)
	}
	evaluate[float64](b, `new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame))`)
}

// zoomAt turns the wheel with Ctrl held. Two notches double the size.
func (b *browser) zoomAt(x, y float64, notches int) {
	b.t.Helper()
	const ctrl = 2
	for range notches {
		// The protocol wants both deltas, and a zero would not be sent.
		b.mouse(input.DispatchMouseEventParams{
			Type: input.DispatchMouseEventTypeMouseWheel, X: x, Y: y, DeltaX: 1, DeltaY: -100, Modifiers: ctrl,
		})
	}
}

func (b *browser) dragBy(x, y, dx, dy float64) {
	b.t.Helper()
	event := input.DispatchMouseEventParams{X: x, Y: y, Button: input.MouseButtonLeft, Buttons: 1}
	event.Type, event.ClickCount = input.DispatchMouseEventTypeMousePressed, 1
	b.mouse(event)
	event.Type, event.X, event.Y = input.DispatchMouseEventTypeMouseMoved, x+dx, y+dy
	b.mouse(event)
	event.Type, event.Buttons = input.DispatchMouseEventTypeMouseReleased, 0
	b.mouse(event)
}

// pressButton clicks a button of a figure.
func (b *browser) pressButton(figure int, text string) {
	b.t.Helper()
	find := `[...%s.querySelectorAll("button")].find((e) => e.textContent == %q)`
	b.do(chromedp.MouseClickXY(b.pointAt(fmt.Sprintf(find, figureAt(figure), text))))
}

// readOff returns the value that the numbers along an axis give to a place on the screen, as a reader would find it.
// The direction is "x" or "y". The numbers of the axis are those in the last row, or else those before that row.
func (b *browser) readOff(figure int, direction string, place float64) float64 {
	b.t.Helper()
	type label struct {
		Text string
		X, Y float64
	}
	labels := evaluate[[]label](b, `[...`+figureAt(figure)+`.querySelectorAll(":is(.axes, .ticks) text")]
		.map((e) => ({text: e.textContent, box: e.getBoundingClientRect()})).filter(({box}) => box.width > 0)
		.map(({text, box}) => ({text, x: box.x + box.width/2, y: box.y + box.height/2}))`)
	lastRow := slices.MaxFunc(labels, func(a, b label) int { return int(a.Y - b.Y) }).Y
	var places, values []float64
	for _, l := range labels {
		value, err := strconv.ParseFloat(strings.NewReplacer(",", "", "−", "-").Replace(l.Text), 64)
		if isX := l.Y > lastRow-3; err == nil && isX == (direction == "x") {
			places, values = append(places, map[string]float64{"x": l.X, "y": l.Y}[direction]), append(values, value)
		}
	}
	if len(values) < 3 {
		b.t.Fatalf("the %s axis has only the numbers %v", direction, values)
	}
	lo, hi := slices.Index(values, slices.Min(values)), slices.Index(values, slices.Max(values))
	return values[lo] + (values[hi]-values[lo])*(place-places[lo])/(places[hi]-places[lo])
}

// wantReading checks the value that an axis gives to a place, and how many pixels a unit takes there.
func (b *browser) wantReading(figure int, direction string, place, want, pixelsPerUnit float64) {
	b.t.Helper()
	got := b.readOff(figure, direction, place)
	unit := 100 / math.Abs(b.readOff(figure, direction, place+100)-got)
	if math.Abs(got-want)*unit > 2 || math.Abs(unit/pixelsPerUnit-1) > 0.06 {
		b.t.Errorf("%s is %v, at %v pixels a unit; want %v, at %v", direction, got, unit, want, pixelsPerUnit)
	}
}

func TestChartZoomsAndPans(t *testing.T) {
	s := plot.Series{Name: "mine", X: []float64{0, 400, 410, 420, 1000}, Y: []float64{0, 52, 50, 55, 100}}
	s.Low, s.High = []float64{0, 50, 49, 51, 90}, []float64{5, 53, 52, 57, 100}
	c := plot.NewChart(s).Bound("x/8", func(x float64) float64 { return x / 8 }).Labels("n", "messages")
	b := showFigures(t, c)
	p := pixelsOf(t, c)[0]
	xUnit, yUnit := (p[4][0]-p[0][0])/1000, (p[0][1]-p[4][1])/100
	x, y := b.onScreen(0, p[2])
	b.zoomAt(x, y, 8)
	// The wheel acts at a whole pixel, and the rest has been magnified.
	x, y = x+15*(x-math.Floor(x)), y+15*(y-math.Floor(y))
	b.wantReading(0, "x", x, 410, 16*xUnit)
	b.wantReading(0, "y", y, 50, 16*yUnit)
	b.wantTipAt(0, p[2], "n = 410", "mine: 50 (49 to 52)", "x/8: 51.25")
	b.screenshot("zoom-chart")

	b.dragBy(x, y, -60, 40)
	b.wantReading(0, "x", x-60, 410, 16*xUnit)
	b.wantReading(0, "y", y+40, 50, 16*yUnit)
	b.pressButton(0, "Zoom out")
	before := b.readOff(0, "x", x)
	b.do(chromedp.KeyEvent(kb.ArrowRight))
	b.wantReading(0, "x", x, before+1030.0/8/5, 8*xUnit)
	b.pressButton(0, "Reset")
	x, _ = b.onScreen(0, p[2])
	b.wantReading(0, "x", x, 410, xUnit)
}

func TestChartRescalesWithoutASeries(t *testing.T) {
	xs := []int{1, 2, 3}
	lines := plot.Line(xs, []float64{1e6, 4e6, 9e6}).Named("huge").
		With(plot.Line(xs, []float64{0.25, 0.5, 1}).Named("small"))
	bars := plot.Bar(xs, []int{900, 700, 800}).Named("tall").With(plot.Bar(xs, []int{3, 5, 4}).Named("short"))
	bars.Series[1].Low, bars.Series[1].High = []float64{2, 4, 3}, []float64{4, 6, 5}
	b := showFigures(t, lines, bars, lines.LogY())
	toggleFirst := func(figure int) {
		b.do(chromedp.MouseClickXY(b.pointAt(figureAt(figure) + `.querySelector('[data-key="0"]')`)))
	}
	whole := b.shownTexts(0, ".axes text")
	toggleFirst(0)
	_, y := b.pointAt(markOf(0, `="#d55e00"`))
	b.waitForTip(0, "small: 0.25")
	b.wantReading(0, "y", y, 0.25, 445)

	toggleFirst(1)
	_, y = b.pointAt(markOf(1, `="#d55e00"`))
	b.wantReading(1, "y", y, 1.5, 57)
	if got := b.shownTexts(1, ".annotations text"); !slices.Equal(got, []string{"3", "4", "5"}) {
		t.Errorf("the bars have the values %q", got)
	}
	toggleFirst(2)
	if got := b.shownTexts(2, ".axes text"); !slices.Contains(got, "0.4") {
		t.Errorf("the log axis has the labels %q", got)
	}
	b.screenshot("zoom-rescaled")
	toggleFirst(0)
	if got := b.shownTexts(0, ".axes text"); !slices.Equal(got, whole) {
		t.Errorf("with all series again, the labels are %q and not %q", got, whole)
	}
}

func TestTimelineZoomsAndPans(t *testing.T) {
	run := plot.Timeline{Lanes: []string{"p", "q"}, Marks: []plot.Mark{{Lane: 1, Time: 103, Kind: plot.Decision}}}
	for time := int64(0); time < 200; time += 5 {
		run.Messages = append(run.Messages, plot.Message{To: 1, Sent: time, Arrived: time + 3})
	}
	raft := sim.Complete(4).Loss(0.1).Crash(3, 60).Until(110).Run(consensus.Raft(consensus.Cluster{Servers: 3}))
	b := showFigures(t, run, raft)
	diamond := figureAt(0) + `.querySelector('g[data-x] > path')`
	size := evaluate[float64](b, diamond+`.getBoundingClientRect().width`)
	x, y := b.pointAt(diamond)
	unit := 100 / (b.readOff(0, "x", x+100) - b.readOff(0, "x", x))
	b.zoomAt(x, y, 8)
	x, y = b.pointAt(diamond)
	b.wantReading(0, "x", x, 103, 16*unit)
	b.dragBy(x+100, y, 80, 0)
	if gotX, _ := b.pointAt(diamond); math.Abs(gotX-x-80) > 1 {
		t.Errorf("a drag by 80 pixels has moved the decision by %v", gotX-x)
	}
	b.wantReading(0, "x", x+80, 103, 16*unit)
	b.waitForTip(0, "q at time 103")
	if got := evaluate[float64](b, diamond+`.getBoundingClientRect().width`); math.Abs(got-size) > 0.5 {
		t.Errorf("the symbol was %v pixels wide, and is now %v", size, got)
	}

	b.do(chromedp.MouseClickXY(x+80, y), chromedp.KeyEvent(strings.Repeat(kb.ArrowRight, 5)))
	b.waitForTip(0, "q at time 128")
	ring := evaluate[float64](b, `document.querySelector(".chosen").getBoundingClientRect().x + 9`)
	if ring > 900 {
		t.Errorf("the view has not followed the chosen event, which is at %v", ring)
	}
	b.wantReading(0, "x", ring, 128, 16*unit)
	b.pressButton(1, "Zoom in")
	b.pressButton(1, "Zoom in")
	b.screenshot("zoom-timeline")
	b.pressButton(1, "Reset")
	b.prefer("dark")
	b.waitFor(`getComputedStyle(document.querySelector("svg > rect")).fill == "rgb(17, 17, 17)"`)
	b.screenshot("zoom-timeline-dark")
}
