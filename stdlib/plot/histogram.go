package plot

import (
	"fmt"
	"math"
	"sort"
)

// NewHistogram is [Histogram] with a given number of bins of equal width, or a fitting number if bins is 0.
// A bin holds its left edge; the last one holds its right edge too.
func NewHistogram(values []float64, bins int) Chart {
	const maxBins = 1000
	if bins < 0 || bins > maxBins {
		fail("a histogram can have 1 to %d bins, not %d", maxBins, bins)
	}
	r, n := emptyRange(), 0
	for _, v := range values {
		if finite(v) {
			r.add(v)
			n++
		}
	}
	c := Chart{Y: Axis{Label: "count"}, Note: leftOut(len(values)-n, "value", notFinite)}
	if n == 0 {
		return c
	}
	edges := binEdges(r, n, bins)
	counts := make([]float64, len(edges)-1)
	inner := edges[1:len(counts)]
	for _, v := range values {
		if finite(v) {
			counts[sort.Search(len(inner), func(i int) bool { return inner[i] > v })]++
		}
	}
	c.Series = []Series{{Kind: Bins, X: edges, Y: counts}}
	return c
}

func binEdges(r valueRange, n, bins int) []float64 {
	var edges []float64
	if bins == 0 && r.whole && r.hi-r.lo <= 40 && r.magnitude() < 1e15 {
		for x := r.lo - 0.5; x < r.hi+1; x++ { // a bin around each whole number
			edges = append(edges, x)
		}
		return edges
	}
	r = r.widened()
	if bins > 0 {
		for i := range bins + 1 {
			share := float64(i) / float64(bins)
			edges = append(edges, r.lo*(1-share)+r.hi*share)
		}
		return edges
	}
	step := r.step(min(80, 3*math.Cbrt(float64(n))+1)) // Rice's rule, allowing for the step being rounded up
	for k := math.Floor(r.lo / step); len(edges) < 2 || edges[len(edges)-1] < r.hi || r.whole && edges[len(edges)-1] == r.hi && r.hi < 1e15; k++ {
		edges = append(edges, multiple(k, step))
	}
	return edges
}

// binLabel says which values bin i holds.
func binLabel(edges []float64, i int) string {
	lo, hi := edges[i], edges[i+1]
	if hi-lo == 1 && lo-math.Floor(lo) == 0.5 {
		return number(lo + 0.5)
	}
	return fmt.Sprintf("%s to %s", number(lo), number(hi))
}
