package linalg

import (
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestAWrongMethodIsFound(t *testing.T) {
	random, tiny := Random(9, 9, 1), mat.NewDense(2, 2, []float64{1e-20, 1, 1, 1})
	forgetSwaps := func(a *mat.Dense, swaps []int) { eliminate(a, make([]int, len(swaps)), true) }
	neverPivot := func(a *mat.Dense, swaps []int) { eliminate(a, swaps, false) }
	for _, c := range []struct {
		want   string
		method Elimination
	}{
		{"factors are wrong", func(*mat.Dense, []int) {}},
		{"factors are wrong", forgetSwaps},
		{"swaps[0] to 9", func(_ *mat.Dense, swaps []int) { swaps[0] = 9 }},
	} {
		_, err := SolveBy(random, random.RawRowView(1), c.method)
		wantError(t, err, nil, c.want)
		_, err = FactorBy(random, c.method)
		wantError(t, err, nil, c.want)
	}
	_, err := SolveBy(tiny, tiny.RawRowView(1), neverPivot)
	wantError(t, err, nil, "multiplier of 1.0e+20")

	a, b := Poisson(3), random.RawRowView(0)
	if x, err := SolveBy(a, b, neverPivot); err != nil || Residual(a, x, b) > 1e-14 {
		t.Errorf("a matrix that needs no pivoting: got %v, %v", x, err)
	}
	for _, a := range []mat.Matrix{a, random, tiny, Random(200, 200, 2)} {
		if _, err := FactorBy(a, neverPivot); err != nil {
			t.Errorf("FactorBy refuses a method whose only fault is its pivots: %v", err)
		}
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
