package linalg

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Jacobi solves a·x = b by solving each equation for its own unknown, with all the others as they last were.
// The equations are then independent, and an iteration costs one product with a.
// It converges if in each row the diagonal element outweighs all the others together, and otherwise may not.
func Jacobi(a mat.Matrix, b []float64, options ...Option) (Run, error) {
	return Iterate("Jacobi", a, b, options, func(it *Iteration) func() error {
		diagonal := make([]float64, len(b))
		for i := range diagonal {
			diagonal[i] = a.At(i, i)
		}
		zero := slices.Index(diagonal, 0)
		return func() error {
			if zero >= 0 {
				return fmt.Errorf("divides by the diagonal, and element (%d, %[1]d) is zero", zero)
			}
			it.Each(func(lo, hi int) {
				for i := lo; i < hi; i++ {
					it.X[i] += it.R[i] / diagonal[i]
				}
			})
			return nil
		}
	})
}
