package plot

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/display"
)

func normal(r *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = r.NormFloat64()
	}
	return values
}

// awkward returns values of one size, often with a special one among them.
func awkward(r *rand.Rand, n int) []float64 {
	special := []float64{
		0, 1, -1, math.NaN(), math.Inf(1), math.Inf(-1),
		math.MaxFloat64, -math.MaxFloat64, 5e-324, 1e-300, 1 << 62, 1<<53 + 2,
	}
	size, offset := math.Pow10(r.IntN(40)-20), []float64{0, 0, 1, 1e15}[r.IntN(4)]
	values := normal(r, n)
	for i := range values {
		values[i] = offset + values[i]*size
		if r.IntN(3) == 0 {
			values[i] = special[r.IntN(len(special))]
		}
	}
	return values
}

func TestAwkwardValuesGiveAPicture(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			n := r.IntN(5)
			xs, ys := awkward(r, n), awkward(r, n)
			texts(t, HeatMap([][]float64{xs, ys}).Display())
			for _, c := range []Chart{
				NewChart(Series{X: xs, Y: ys, Low: awkward(r, n), High: awkward(r, n)}).Bound("f", math.Exp),
				Scatter(xs, ys), Bar(xs, ys), Histogram(xs), NewHistogram(ys, 3),
			} {
				c.X.Log, c.Y.Log = r.IntN(2) == 0 && c.X.Names == nil, r.IntN(2) == 0
				if b := c.Display(); len(texts(t, b)) == 0 || len(b[display.SVG]) > 40_000 {
					t.Errorf("%d bytes for %v", len(b[display.SVG]), c.Series)
				}
			}
		})
	}
}

func TestLeftOutPointsAreCounted(t *testing.T) {
	c := Sequence([]float64{0, -1, math.NaN(), 5, 6}).LogY()
	wantTexts(t, c, "Left out: 1 point (NaN or infinite). Left out: 2 points (zero or negative, on a log axis).")
	c = Bar([]string{"a", "b"}, []int{1, 2}).With(Scatter([]int{1, 8}, []int{1, 2}))
	wantTexts(t, c, "Left out: 1 point (beyond the names on the x axis).")
	wantTexts(t, Line([]int{}, []int{}), "no data")
	wantTexts(t, HeatMap([][]int{}), "no data")
	wantTexts(t, Histogram([]float64{math.Inf(1)}), "no data", "Left out: 1 value (NaN or infinite).")
}

func TestLogAxesHaveRoundLabels(t *testing.T) {
	c := Line([]int{8, 64, 1024}, []float64{1e-9, 1, 1e9}).LogX().LogY()
	wantTexts(t, c, "8", "512", "1,024", "10⁻⁹", "10⁹")
}

func TestHistogramCountsEachValueOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for trial := range 200 {
		values := normal(r, 1+r.IntN(300))
		for i := range values {
			values[i] = math.Round(values[i]*float64(1+trial)) / []float64{1, 10}[trial%2]
		}
		s := NewHistogram(values, trial%3*7).Series[0]
		want := make([]float64, len(s.Y))
		for _, v := range values {
			for i := range want {
				if s.X[i] <= v && (v < s.X[i+1] || v == s.X[i+1] && i == len(want)-1) {
					want[i]++
				}
			}
		}
		if !slices.Equal(s.Y, want) {
			t.Fatalf("edges %v: got %v, want %v", s.X, s.Y, want)
		}
	}
}

func TestWithMatchesBarsByLabel(t *testing.T) {
	first := Bar([]string{"a", "b"}, []int{1, 2})
	both := first.Named("one").With(Bar([]string{"c", "a"}, []float64{3.5, 4}).Named("two"))
	if got, want := both.String(), "chart\n  one — a: 1, b: 2\n  two — c: 3.5, a: 4"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := first.String(), "chart\n  a: 1, b: 2"; got != want {
		t.Errorf("the first chart has become %q", got)
	}
}

func largeFigures(n int) map[string]display.Displayer {
	r := rand.New(rand.NewPCG(5, 5))
	xs, ys := normal(r, n), normal(r, n)
	side := int(math.Sqrt(float64(n)))
	run := relay(1000, n)
	return map[string]display.Displayer{
		"line": Sequence(ys), "scatter": Scatter(xs, ys), "tangle": Line(xs, ys),
		"heat":     HeatMap(slices.Collect(slices.Chunk(xs[:side*side], side))),
		"timeline": run, "graph": Graph{Nodes: run.Lanes, Run: &run},
	}
}

func TestLargeFiguresStaySmall(t *testing.T) {
	for name, figure := range largeFigures(100_000) {
		b := figure.Display()
		texts(t, b)
		if size := len(b[display.SVG]) + len(b[display.HTML]) + len(b[display.Text]); size > 400_000 {
			t.Errorf("%s takes %d bytes", name, size)
		}
	}
}

func BenchmarkMillion(b *testing.B) {
	for name, figure := range largeFigures(1_000_000) {
		b.Run(name, func(b *testing.B) {
			var bundle display.Bundle
			for b.Loop() {
				bundle = figure.Display()
			}
			b.ReportMetric(float64(len(bundle[display.SVG])+len(bundle[display.HTML]))/1000, "kB")
		})
	}
}

func TestALargeSparseMatrixStaysSparse(t *testing.T) {
	const n = 300_000
	band := mat.NewBandDense(n, n+1, 0, 1, nil)
	band.SetBand(n-1, n, -7)
	band.SetBand(n-2, n-2, 3)
	for _, c := range []struct {
		m           mat.Matrix
		row, column int
	}{{band, 149, 150}, {band.T(), 150, 149}} {
		h := Matrix(c.m)
		if h.Values[c.row][c.column] != -7 || h.Values[149][149] != 3 || h.X.Names[149] != "298000" {
			t.Error(h)
		}
	}
}

func TestBarsWithWhiskersShowTheirValues(t *testing.T) {
	c := Bar([]string{"slow", "fast"}, []float64{39.5, 0.0664})
	c.Series[0].Low, c.Series[0].High = []float64{37, 0.06}, []float64{44, 0.07}
	wantTexts(t, c, "39.5", "0.0664")
}

func TestASpreadThatIsLeftOutIsNamed(t *testing.T) {
	ys := normal(rand.New(rand.NewPCG(6, 6)), 20_000)
	c := NewChart(Series{Kind: Points, Y: ys, Low: make([]float64, len(ys)), High: ys})
	wantTexts(t, c, "The spread of 20,000 points is left out.")
}

func TestScaledLikeGivesTheSameAxes(t *testing.T) {
	before, after := Line([]int{0, 8000}, []int{-85, 124}), Line([]int{0, 900}, []float64{3.5, 9})
	first, second := Bar([]string{"a"}, []int{70}), Bar([]string{"a"}, []int{2000})
	long := Lanes{Names: []string{"a"}, Spans: []Span{{From: 1, To: 70}}}
	short := Lanes{Names: []string{"a"}, Spans: []Span{{From: 3, To: 9}}}
	for name, pair := range map[string][2]display.Displayer{
		"lines": {before, after.ScaledLike(before)},
		"both":  {before.ScaledLike(Sequence([]int{500})), Sequence([]int{500}).ScaledLike(before)},
		"lanes": {long, short.ScaledLike(long)},
	} {
		if a, b := texts(t, pair[0].Display()), texts(t, pair[1].Display()); !slices.Equal(a, b) {
			t.Errorf("%s: one figure has the labels %q, and the other %q", name, a, b)
		}
	}
	wantTexts(t, first.ScaledLike(second), "70", "1,500")
	wantTexts(t, second.ScaledLike(first).LogY(), "2,000", "100") // No data are cut off.
	before.Measured, long.Measured = true, true
	if !after.ScaledLike(before).Measured || !short.ScaledLike(long).Measured {
		t.Error("an axis that follows a measurement is a measurement")
	}
	long.TimeLabel, short.TimeLabel = "ms", "µs"
	wantPanic(t, `whose axis is "µs" cannot be scaled like`, func() { short.ScaledLike(long) })
}
