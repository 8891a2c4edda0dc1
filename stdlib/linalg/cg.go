package linalg

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// CG solves a·x = b by conjugate gradients (Hestenes and Stiefel), for a symmetric, positive definite a.
// An iteration costs one product with a and two dot products.
// The number of iterations grows as the square root of a's condition number.
func CG(a mat.Matrix, b []float64, options ...Option) (Run, error) {
	run, err := Iterate("CG", a, b, options, func(it *Iteration) func() error {
		n, x, r := len(b), it.X, it.R
		p, ap := make([]float64, n), make([]float64, n) // the direction of search, and a·p
		return func() error {
			copy(p, r)
			rr := it.Dot(r, r)
			for {
				it.Multiply(ap, p)
				curvature := it.Dot(p, ap)
				if !(curvature > 0) {
					return errors.New("needs a positive definite matrix, and this is not one; try GMRES")
				}
				step := rr / curvature
				next := it.Sum(func(lo, hi int) float64 {
					floats.AddScaled(x[lo:hi], step, p[lo:hi])
					floats.AddScaled(r[lo:hi], -step, ap[lo:hi])
					return Dot(r[lo:hi], r[lo:hi])
				})
				if !it.Record(math.Sqrt(next)) {
					return nil
				}
				keep := next / rr
				it.Each(func(lo, hi int) { floats.AddScaledTo(p[lo:hi], r[lo:hi], keep, p[lo:hi]) })
				rr = next
			}
		}
	})
	if errors.Is(err, ErrNoConvergence) {
		if i, j, found := asymmetry(a); found {
			cause := fmt.Sprintf("element (%d, %d) is %v and (%d, %d) is %v", i, j, a.At(i, j), j, i, a.At(j, i))
			err = fmt.Errorf("%w: CG needs a symmetric matrix, but %s; try GMRES", ErrNoConvergence, cause)
		}
	}
	return run, err
}

// asymmetry finds an element that differs from its mirror image by more than rounding explains.
func asymmetry(a mat.Matrix) (row, col int, found bool) {
	CSROf(a).DoNonZero(func(i, j int, v float64) {
		if !found && math.Abs(v-a.At(j, i)) > 1e-10*(math.Abs(v)+math.Abs(a.At(i, i))) {
			row, col, found = i, j, true
		}
	})
	return row, col, found
}
