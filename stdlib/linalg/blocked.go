package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
	"github.com/gophernb/gophernb/stdlib/par"
)

// blocked eliminates a panel of columns at a time, so that nearly all the work is matrix products.
// It is a graph of tasks: one task factors a panel, and then one task for each later panel applies those steps to it.
// Factoring is serial, so the tasks that lead to it have the highest priority. The other updates run meanwhile.
func (f *LU) blocked() {
	n := f.lu.Rows
	if n <= 16 {
		f.apply(func(a *mat.Dense, swaps []int) { eliminate(a, swaps, true) })
		return
	}
	width := 128
	if n < 800 { // A small matrix needs narrow panels to make enough tasks.
		width = min(n, 48)
	}
	room := simd.Blank[float64](width * (roundUp(n, 8) | 8))
	if n == width {
		f.factorPanel(0, n, room)
		return
	}
	panels := make([]byte, (n+width-1)/width) // Their addresses stand for the panels in dependences.
	bounds := func(p int) (lo, hi int) { return p * width, min(n, (p+1)*width) }
	par.Tasks(func() {
		for p := range panels {
			k0, k1 := bounds(p)
			par.Go(func() { f.factorPanel(k0, k1, room) },
				par.InOut(&panels[p]), par.Priority(len(panels)), par.Name("factor"))
			for q := p + 1; q < len(panels); q++ {
				j, l := bounds(q)
				priority := len(panels) - 1 - p
				if q == p+1 {
					priority = len(panels)
				}
				par.Go(func() { f.update(k0, k1, j, l) },
					par.In(&panels[p]), par.InOut(&panels[q]), par.Priority(priority), par.Name("update"))
			}
		}
	})
	// Apply to each panel of L the swaps of the later panels.
	inPieces(n, width, func(j, l int) { f.swapRows(l, n, j, l) })
}

// swapRows applies the swaps of steps k0 up to k1 to columns j up to l.
func (f *LU) swapRows(k0, k1, j, l int) {
	for k := k0; k < k1; k++ {
		if p := f.pivots[k]; p != k {
			simd.Swap(f.lu.Row(k)[j:l], f.lu.Row(p)[j:l], f.lu.Row(f.pivots[min(k+3, k1-1)])[j:l])
		}
	}
}

// update applies the steps k0 up to k1, whose panel is factored, to columns j up to l.
func (f *LU) update(k0, k1, j, l int) {
	a, n := f.lu, f.lu.Rows
	f.swapRows(k0, k1, j, l)
	// The panel's own rows become rows of U, by forward substitution.
	subtract := func(i0, i1, from int) {
		solved := simd.InPlace(a.Slice(from, i0, j, l))
		simd.Product(simd.Subtract, a.Slice(i0, i1, j, l), a.Slice(i0, i1, from, i0), solved)
	}
	for i0 := k0; i0 < k1; i0 += simd.TileRows {
		i1 := min(i0+simd.TileRows, k1)
		subtract(i0, i1, k0)
		for i := i0 + 1; i < i1; i++ {
			subtract(i, i+1, i0)
		}
	}
	upper := operand[float64]{Block: a.Slice(k0, k1, j, l)}
	multiplyHere(simd.Subtract, a.Slice(k1, n, j, l), a.Slice(k1, n, k0, k1), upper)
}

// factorPanel does the steps k0 up to k1 within their own columns.
// It works on a transposed copy, in which a column is contiguous.
func (f *LU) factorPanel(k0, k1 int, room []float64) {
	part := f.lu.Slice(k0, f.lu.Rows, k0, k1)
	columns := simd.Block[float64]{Rows: part.Cols, Cols: part.Rows, Stride: roundUp(part.Rows, 8) | 8, Data: room}
	p := panel{columns, f.pivots[k0:k1]}
	p.Transpose(part)
	p.factor(0, p.Rows)
	part.Transpose(p.Block)
	for k := range p.pivots {
		p.pivots[k] += k0
	}
}

// A panel holds some columns of a matrix as its rows.
type panel struct {
	simd.Block[float64]
	pivots []int
}

// factor does the steps k0 up to k1 by halves, which makes matrix products of most of this work too.
func (p panel) factor(k0, k1 int) {
	if k1-k0 <= simd.TileRows {
		interrupt.Check()
		for k := k0; k < k1; k++ {
			p.substitute(p.Row(k), k0, k)
			earlier := simd.InPlace(p.Slice(k0, k, k, p.Cols))
			simd.Product(simd.Subtract, p.Slice(k, k+1, k, p.Cols), p.Slice(k, k+1, k0, k), earlier)
			p.pivot(k)
		}
		return
	}
	mid := k0 + roundUp((k1-k0)/2, simd.TileRows)
	p.factor(k0, mid)
	for k := mid; k < k1; k++ {
		p.substitute(p.Row(k), k0, mid)
	}
	for j := mid; j < p.Cols; j += 64 {
		l := min(j+64, p.Cols)
		firstHalf := simd.InPlace(p.Slice(k0, mid, j, l))
		simd.Product(simd.Subtract, p.Slice(mid, k1, j, l), p.Slice(mid, k1, k0, mid), firstHalf)
	}
	p.factor(mid, k1)
}

// substitute applies the steps k0 up to k1 to those same places of a later column.
func (p panel) substitute(column []float64, k0, k1 int) {
	for k := k0; k < k1-1; k++ {
		floats.AddScaled(column[k+1:k1], -column[k], p.Row(k)[k+1:k1])
	}
}

// pivot swaps the largest element of column k onto the diagonal, and turns those below it into multipliers.
func (p panel) pivot(k int) {
	const run = 128 // First find the run of this many elements that has the largest, and then search that run.
	column, best, largest := p.Row(k), k, 0.0
	for i := k; i < len(column); i += run {
		if _, v := simd.Magnitudes(column[i:min(i+run, len(column))]); v > largest {
			best, largest = i, v
		}
	}
	for largest > 0 && math.Abs(column[best]) != largest {
		best++
	}
	p.pivots[k] = best
	for at := 0; at < p.Rows*p.Stride; at += p.Stride {
		p.Data[at+k], p.Data[at+best] = p.Data[at+best], p.Data[at+k]
	}
	switch below := column[k+1:]; {
	case largest > 1e-300:
		floats.Scale(1/column[k], below)
	case largest > 0: // The pivot is so small that its reciprocal might overflow.
		for i := range below {
			below[i] /= column[k]
		}
	}
}
