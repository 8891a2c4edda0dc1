package linalg

import (
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestSolveByFindsAWrongMethod(t *testing.T) {
	random, tiny := Random(9, 9, 1), mat.NewDense(2, 2, []float64{1e-20, 1, 1, 1})
	for _, c := range []struct {
		name, want string
		a          *mat.Dense
		method     Elimination
	}{
		{"it does nothing", "factors are wrong", random, func(*mat.Dense, []int) {}},
		{"it notes no swaps", "factors are wrong", random, func(a *mat.Dense, swaps []int) { eliminate(a, make([]int, len(swaps)), true) }},
		{"it swaps with no row", "swaps[0] to 9", random, func(_ *mat.Dense, swaps []int) { swaps[0] = 9 }},
		{"it does not pivot", "multiplier of 1.0e+20", tiny, func(a *mat.Dense, swaps []int) { eliminate(a, swaps, false) }},
	} {
		if x, err := SolveBy(c.a, c.a.RawRowView(1), c.method); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, %v", c.name, x, err)
		}
	}
	a, b := Poisson(3), random.RawRowView(0)
	if x, err := SolveBy(a, b, func(a *mat.Dense, swaps []int) { eliminate(a, swaps, false) }); err != nil || Residual(a, x, b) > 1e-14 {
		t.Errorf("a matrix that needs no pivoting: got %v, %v", x, err)
	}
}

func TestIterateByGaussSeidel(t *testing.T) {
	a, b := Poisson(3), []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}
	run, err := Iterate("Gauss-Seidel", a, b, nil, func(it *Iteration) func() error {
		return func() error {
			for i, rest := range it.B {
				for j, x := range it.X {
					rest -= a.At(i, j) * x
				}
				it.X[i] += rest / a.At(i, i)
			}
			return nil
		}
	})
	if err != nil || Residual(a, run.X, b) > 1e-8 {
		t.Errorf("got %v, %v", run.X, err)
	}
}
