package linalg

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/par"
)

// Eliminate is [Solve] by Gaussian elimination with partial pivoting, one column at a time.
// Each step passes over all that is left of the matrix, so memory sets its speed.
func Eliminate(a mat.Matrix, b []float64) ([]float64, error) {
	return SolveBy(a, b, func(a *mat.Dense, swaps []int) { eliminate(a, swaps, true) })
}

// EliminateWithoutPivoting is the method as many notes give it, and is here to show that it is WRONG.
// It fails on a zero pivot although the system has a solution.
// After a tiny pivot, it returns a wrong solution and no error.
func EliminateWithoutPivoting(a mat.Matrix, b []float64) ([]float64, error) {
	var stop int
	f, err := FactorBy(a, func(a *mat.Dense, swaps []int) { stop = eliminate(a, swaps, false) })
	if err != nil {
		return nil, err
	}
	if n, _ := a.Dims(); stop < n {
		const format = "linalg: the pivot in column %d is zero, and elimination without pivoting cannot go on"
		return nil, fmt.Errorf(format, stop)
	}
	return f.Solve(b)
}

// eliminate clears each column below the diagonal, and keeps the multipliers in the places that it has cleared.
// It returns how many columns it has done, which is fewer than all if a pivot is zero.
func eliminate(a *mat.Dense, swaps []int, pivoting bool) int {
	n := len(swaps)
	for k := range n {
		interrupt.Check()
		best := k
		for i := k + 1; i < n && pivoting; i++ {
			if math.Abs(a.At(i, k)) > math.Abs(a.At(best, k)) {
				best = i
			}
		}
		swaps[k] = best
		pivot, other := a.RawRowView(k), a.RawRowView(best)
		for j := range pivot {
			pivot[j], other[j] = other[j], pivot[j]
		}
		if pivot[k] == 0 {
			return k
		}
		// The steps must come in order, but within one the rows are independent.
		if below := n - k - 1; below > 128 {
			par.For(below, func(i int) { clearFirst(a.RawRowView(k + 1 + i)[k:], pivot[k:]) })
		} else {
			for i := k + 1; i < n; i++ {
				clearFirst(a.RawRowView(i)[k:], pivot[k:])
			}
		}
	}
	return n
}

// clearFirst subtracts from row the multiple of pivot that clears its first element, and keeps the multiplier there.
func clearFirst(row, pivot []float64) {
	multiplier := row[0] / pivot[0]
	row = row[:len(pivot)]
	for j := 1; j < len(pivot); j++ {
		row[j] -= multiplier * pivot[j]
	}
	row[0] = multiplier
}
