package linalg

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// An Elimination turns a square matrix into its factors: L below the diagonal, and U on and above it.
// If its step k exchanges row k with row i, it sets swaps[k] to i. It may stop at a pivot that is zero.
type Elimination func(a *mat.Dense, swaps []int)

// FactorBy factors a copy of a by the given method. If L·U is not the matrix, it returns the factors with an error.
// Unlike [SolveBy] it accepts small pivots, so that their effect can be studied.
func FactorBy(a mat.Matrix, method Elimination) (*LU, error) {
	f, err := newLU(a)
	if err != nil {
		return nil, err
	}
	return f, f.applyAndTest(method, true)
}

func (f *LU) apply(method Elimination) {
	var a mat.Dense
	a.SetRawMatrix(blas64.General{Rows: f.lu.Rows, Cols: f.lu.Cols, Stride: f.lu.Stride, Data: f.lu.Data})
	for k := range f.pivots {
		f.pivots[k] = k
	}
	method(&a, f.pivots)
}

// SolveBy is [Solve] with another method, such as that of [Eliminate].
// It is an error if L·U is not the matrix, or if the method's choice of pivots makes the elements grow.
func SolveBy(a mat.Matrix, b []float64, method Elimination) ([]float64, error) {
	var wrong error
	x, err := solve(a, b, func(f *LU) { wrong = f.applyAndTest(method, false) })
	if err := cmp.Or(wrong, err); err != nil {
		return nil, err
	}
	return x, nil
}

// applyAndTest runs a method, and compares L·U with the matrix by their products with one random vector.
func (f *LU) applyAndTest(method Elimination, allowGrowth bool) error {
	n := len(f.pivots)
	v, want := f.probe(), make([]float64, n)
	for i := range v {
		v[i] /= cmp.Or(f.norm, 1)
	}
	for i := range n {
		want[i] = Dot(f.lu.Row(i), v)
	}
	f.apply(method)
	for k, i := range f.pivots {
		if i < k || i >= n {
			// Make the factors singular and the swaps harmless, so that nothing can be solved with them.
			f.apply(func(a *mat.Dense, _ []int) { a.Set(0, 0, 0) })
			const format = "linalg: the method set swaps[%d] to %d, but the rows that are left are %d to %d"
			return fmt.Errorf(format, k, i, k, n-1)
		}
		want[k], want[i] = want[i], want[k]
	}
	if f.zeroPivot() >= 0 {
		return nil // The method may have stopped there.
	}

	var multiplier, element float64 // the largest in L and in U
	for i := range n {
		row := f.lu.Row(i)
		element = max(element, largest(row[i:]))
		if i > 0 {
			multiplier = max(multiplier, largest(row[:i]))
		}
		v[i] = Dot(row[i:], v[i:])
	}
	if !allowGrowth && !(element <= maxGrowth*f.norm) {
		if !(multiplier > 1) {
			return nil // The method chose the largest pivots, so the matrix is the cause of the growth.
		}
		return fmt.Errorf("linalg: the method has a multiplier of %.1e, "+
			"which makes the elements grow until the solution is wrong: choose larger pivots", multiplier)
	}
	rounding := 1e-12 * float64(n) * max(1, multiplier) * max(f.norm, element)
	for i := range n {
		got := Dot(f.lu.Row(i)[:i], v[:i]) + v[i]
		if !(math.Abs(got-want[i]) <= rounding) {
			return fmt.Errorf("linalg: the method's factors are wrong: "+
				"row %d of L·U is not that of the matrix after the swaps", i)
		}
	}
	return nil
}
