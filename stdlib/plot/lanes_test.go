package plot

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
)

func TestLanes(t *testing.T) {
	l := Lanes{
		Names: []string{"<w0>", "w1"},
		Spans: []Span{
			{From: 0, To: 4, Kind: "work", Label: "a & b"},
			{Lane: 1, From: 0, To: 4, Kind: "idle", Shape: Thin},
			{Lane: 1, From: 4, To: 6, Kind: "work", Label: "c", Marked: true},
			{From: 0, To: 4, Kind: "lock", Shape: Edging},
		},
		Links: []Link{{From: 0, To: 2}},
		Level: Level{"queue", []float64{0, 4}, []float64{7, 1}},
	}
	wantTexts(t, l, "<w0>", "a & b", "c", "idle", "lock", "queue", "7")
	if got, want := l.String(), "2 lanes, 4 spans\n<w0>: [0, 4) a & b\nw1: [4, 6) c"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	l.Upright = true
	wantTexts(t, l, "<w0>", "a & b", "5")
	l.Start, l.End = 4, 6
	if strings.Contains(l.Display()[display.SVG], "a &amp; b") {
		t.Error("a span outside the window is drawn")
	}
	wantTexts(t, Lanes{}, "time")
}

func TestLanesGrowForTheirLabels(t *testing.T) {
	l := Lanes{Names: []string{"a worker whose name is a good deal longer than usual"}, End: 1000}
	want := []string{l.Names[0]}
	for i := range 20 {
		want = append(want, fmt.Sprint("a short task with a name that goes on and on, and has the number ", i))
		l.Spans = append(l.Spans, Span{From: float64(i), To: float64(i + 1), Label: want[i+1]})
	}
	wantTexts(t, l, want...)
	l.Upright, l.End = true, 0
	wantTexts(t, l, want...)
}

func TestUprightLanesReachTheirLastMarkedSpan(t *testing.T) {
	l := Lanes{Names: []string{"a"}, Upright: true}
	for i := range 600 {
		l.Spans = append(l.Spans, Span{From: float64(i), To: float64(i + 1), Label: fmt.Sprint("step ", i)})
	}
	l.Spans[5].Marked, l.Spans[499].Marked = true, true
	wantTexts(t, l, "step 5", "step 39", "step 420", "step 499", "Rows 40 to 419 are left out.")
	if strings.Contains(l.Display()[display.SVG], "step 40<") {
		t.Error("a row that is left out is drawn")
	}
}

func crowdedLanes(lanes, spans int) Lanes {
	l := Lanes{Names: make([]string, lanes)}
	for i := range spans {
		time := float64(i)
		l.Spans = append(l.Spans, Span{Lane: i % lanes, From: time, To: time + 3, Kind: fmt.Sprint(i / 5000)})
		l.Level.Times = append(l.Level.Times, time)
		l.Level.Values = append(l.Level.Values, float64(i%17))
	}
	return l
}

func TestCrowdedLanesStaySmallAndSaySo(t *testing.T) {
	b := crowdedLanes(70, 100_000).Display()
	texts(t, b)
	if size := len(b[display.SVG]); size > 200_000 {
		t.Errorf("the picture has %d bytes", size)
	}
	for _, want := range []string{"The first 64 of 70 lanes.", "each pixel shows"} {
		if !strings.Contains(b[display.Text], want) {
			t.Errorf("no %q in the note", want)
		}
	}
}

func TestLanesRefuse(t *testing.T) {
	one := []string{"a"}
	for want, l := range map[string]Lanes{
		"span 0 is on lane 1":     {Names: one, Spans: []Span{{Lane: 1}}},
		"span 0 runs from 2 to 1": {Names: one, Spans: []Span{{From: 2, To: 1}}},
		"runs from 0 to NaN":      {Names: one, Spans: []Span{{To: math.NaN()}}},
		"link 0 joins":            {Links: []Link{{}}},
		"1 time and 0 values":     {Level: Level{Times: []float64{1}}},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}()
			l.Display()
		}()
	}
}

func BenchmarkLanes(b *testing.B) {
	l := crowdedLanes(16, 1_000_000)
	for b.Loop() {
		l.Display()
	}
}
