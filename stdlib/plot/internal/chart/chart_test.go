package chart

import (
	"math/rand/v2"
	"testing"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas/canvastest"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

func TestThinningKeepsEachColumnsExtremes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	s := Series{Y: make([]float64, 50_000)}
	for i := range s.Y {
		s.Y[i] = r.NormFloat64()
	}
	s.X = s.Xs()
	c := Chart{Series: []Series{s}}
	xs, ys, _ := c.ranges()
	p := &plane{geom.Rect(0, 0, 300, 200), scale.Linear(xs, 5), scale.Linear(ys, 5)}
	layers := c.styled()
	c.place(layers, p)

	extremes := func(points []geom.Point) (lo, hi [301]float64) {
		for _, p := range points {
			lo[int(p.X)], hi[int(p.X)] = max(lo[int(p.X)], 200-p.Y), max(hi[int(p.X)], p.Y)
		}
		return lo, hi
	}
	var all, kept []geom.Point
	for i, y := range s.Y {
		all = append(all, p.at(float64(i), y))
	}
	for _, s := range layers[0].spots {
		kept = append(kept, s.Point)
	}
	lo, hi := extremes(all)
	if gotLo, gotHi := extremes(kept); gotLo != lo || gotHi != hi || len(kept) > 4*300 {
		t.Errorf("the %d points that are kept draw another line", len(kept))
	}
}

func TestSteepBoundLeavesRoomForTheData(t *testing.T) {
	xs := []float64{1, 1000}
	c := Chart{Series: []Series{{X: xs, Y: xs}, {Kind: Dashed, X: xs, Y: []float64{1, 1e6}}}}
	if _, ys, _ := c.ranges(); ys.Hi < 1500 || ys.Hi > 3000 {
		t.Errorf("the axis goes up to %v", ys.Hi)
	}
}

func TestAValueStandsAtTheEndOfItsBar(t *testing.T) {
	for _, n := range []int{2, 16} { // The second chart has narrow bars.
		c := Chart{Series: []Series{{Kind: Bars}}}
		s := &c.Series[0]
		for i := range n {
			y := (20.5 + float64(i)) * float64(1-2*(i%2))
			s.Y, s.Low, s.High = append(s.Y, y), append(s.Low, y-15), append(s.High, y+60)
			c.X.Names = append(c.X.Names, string(rune('a'+i)))
		}
		items := c.Figure().Items
		overlays := items[len(items)-1:]
		bars := canvastest.Shapes[canvas.Rect](items)
		values, whiskers := canvastest.Shapes[canvas.Text](overlays), canvastest.Shapes[canvas.Path](overlays)
		if len(bars) != n || len(values) != n || len(whiskers) != n {
			t.Fatalf("%d bars have %d values and %d whiskers, want %d", len(bars), len(values), len(whiskers), n)
		}
		for i, bar := range bars {
			value := values[i]
			middle := value.At.Y - 0.35*value.Size
			beyondEnd := bar.Y - middle
			if s.Y[i] < 0 {
				beyondEnd = middle - bar.Bottom()
			}
			if value.Content != scale.Roughly(s.Y[i]) || beyondEnd < value.Size/2 || beyondEnd > value.Size {
				t.Errorf("the value %s of %v stands %v pixels beyond its bar", value.Content, s.Y[i], beyondEnd)
			}
			right := value.At.X + words.Width(value.Content, value.Size)
			if value.At.X <= whiskers[i].End().X || right > bar.Right()+overhang+0.2 {
				t.Errorf("the value %s covers its whisker or leaves its bar", value.Content)
			}
		}
	}
}
