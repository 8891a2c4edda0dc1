package linalg

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
)

// Eliminate is [Solve] by Gaussian elimination with partial pivoting, one column at a time.
// Each step passes over all that is left of the matrix, so memory sets its speed.
func Eliminate(a mat.Matrix, b []float64) ([]float64, error) {
	return solve(a, b, func(f *LU) { f.eliminate(true) })
}

// EliminateWithoutPivoting is the method as many notes give it, and is here to show that it is WRONG.
// It fails on a zero pivot though the system has a solution, and after a tiny pivot it returns a wrong one with no error.
func EliminateWithoutPivoting(a mat.Matrix, b []float64) ([]float64, error) {
	if err := checkSystem(a, b); err != nil {
		return nil, err
	}
	f, err := newLU(a)
	if err != nil {
		return nil, err
	}
	f.eliminate(false)
	if k := f.zeroPivot(); k >= 0 {
		return nil, fmt.Errorf("linalg: the pivot in column %d is zero, and elimination without pivoting cannot go on", k)
	}
	return f.Solve(b)
}

// eliminate clears each column below the diagonal, and keeps the multipliers in the places that it has cleared.
func (f *LU) eliminate(pivoting bool) {
	a, n := f.lu, f.lu.Rows
	for k := range n {
		best := k
		for i := k + 1; i < n && pivoting; i++ {
			if math.Abs(a.Row(i)[k]) > math.Abs(a.Row(best)[k]) {
				best = i
			}
		}
		f.pivots[k] = best
		simd.Swap(a.Row(k), a.Row(best), nil)
		pivot := a.Row(k)[k:]
		if pivot[0] == 0 {
			continue
		}
		// The steps must come in order, but within one the rows are independent.
		byRows(n-k-1, n-k, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				row := a.Row(k + 1 + i)[k:][:len(pivot)]
				multiplier := row[0] / pivot[0]
				for j := 1; j < len(pivot); j++ {
					row[j] -= multiplier * pivot[j]
				}
				row[0] = multiplier
			}
		})
	}
}
