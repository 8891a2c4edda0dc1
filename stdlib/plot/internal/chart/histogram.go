package chart

import (
	"math"
	"sort"

	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
)

// Histogram counts the values in so many bins of equal width, or in a fitting number if bins is 0.
// It returns no bins if no value is finite. The note tells of the values that are not.
func Histogram(values []float64, bins int) (edges, counts []float64, note string) {
	r, n := scale.EmptyRange(), 0
	for _, v := range values {
		if scale.Finite(v) {
			r.Add(v)
			n++
		}
	}
	note = LeftOut(len(values)-n, "value", NotFinite)
	if n == 0 {
		return nil, nil, note
	}
	edges = binEdges(r, n, bins)
	counts = make([]float64, len(edges)-1)
	inner := edges[1:len(counts)]
	for _, v := range values {
		if scale.Finite(v) {
			counts[sort.Search(len(inner), func(i int) bool { return inner[i] > v })]++
		}
	}
	return edges, counts, note
}

func binEdges(r scale.Range, n, bins int) (edges []float64) {
	const exact = 1e15 // Below it, float64 holds every whole number and every half.
	if bins == 0 && r.Whole && r.Hi-r.Lo <= 40 && r.Magnitude() < exact {
		for x := r.Lo - 0.5; x < r.Hi+1; x++ { // a bin around each whole number
			edges = append(edges, x)
		}
		return edges
	}
	r = r.Widened()
	if bins > 0 {
		for i := range bins + 1 {
			share := float64(i) / float64(bins)
			edges = append(edges, r.Lo*(1-share)+r.Hi*share)
		}
		return edges
	}
	step := r.Step(min(80, 3*math.Cbrt(float64(n))+1)) // Rice's rule, allowing for the step being rounded up
	for k := math.Floor(r.Lo / step); ; k++ {
		edge := scale.Multiple(k, step)
		edges = append(edges, edge)
		// The last bin also holds its right edge. With whole numbers it would hold one number more than the others.
		needsAnother := edge < r.Hi || r.Whole && edge == r.Hi && r.Hi < exact
		if len(edges) >= 2 && !needsAnother {
			return edges
		}
	}
}
