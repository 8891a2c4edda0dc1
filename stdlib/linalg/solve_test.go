package linalg

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
)

type solver func(mat.Matrix, []float64) ([]float64, error)

var direct = map[string]solver{"Solve": Solve, "Eliminate": Eliminate}

func vector(n, seed int) []float64 { return Random(1, n, seed).RawRowView(0) }

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func TestSolveAgainstGonum(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, n := range []int{1, 2, 3, 7, 13, 16, 17, 18, 23, 31, 47, 48, 49, 65, 95, 97, 129, 193, 331} {
			a, b := anyMatrix(rng, n, n), vector(n, int(rng.Uint64()))
			before := mat.DenseCopyOf(opaque{a})
			var lu mat.LU
			var want mat.VecDense
			lu.Factorize(before)
			if lu.SolveVecTo(&want, false, mat.NewVecDense(n, b)) != nil {
				continue
			}
			for name, solve := range direct {
				if x, err := solve(a, b); err != nil || !floats.EqualApprox(x, want.RawVector().Data, 1e-13*lu.Cond()) {
					t.Fatalf("%s is wrong for a %T of %d: %v", name, a, n, err)
				}
			}
			f, err := Factor(a)
			if err != nil || !mat.Equal(a, before) {
				t.Fatalf("Factor changed its operand, or failed: %v", err)
			}
			product := gonumProduct(f.L(), f.U())
			for i, row := range f.Order() {
				if !floats.EqualApprox(product.RawRowView(i), before.RawRowView(row), 1e-12) {
					t.Fatalf("n = %d: row %d of L·U is not row %d of A", n, i, row)
				}
			}
			if mat.Max(f.L()) > 1 || mat.Min(f.L()) < -1 {
				t.Errorf("n = %d: a multiplier is above 1", n)
			}
			if exact := mat.Cond(before, math.Inf(1)); f.Condition() > 2*exact || f.Condition() < exact/30 {
				t.Errorf("n = %d: the condition number is %g, not %g", n, exact, f.Condition())
			}
		}
	})
}

func TestSolveInWidePanels(t *testing.T) {
	a, b := Random(907, 907, 1), vector(907, 2)
	onEachPath(t, func(t *testing.T, _ *rand.Rand) {
		if x, err := Solve(a.T(), b); err != nil || !(Residual(a.T(), x, b) < 1e-10) {
			t.Errorf("wrong, or %v", err)
		}
	})
}

func TestPivotingIsNeeded(t *testing.T) {
	zero, tiny := mat.NewDense(2, 2, []float64{0, 2, 1, 3}), mat.NewDense(2, 2, []float64{1e-20, 1, 1, 1})
	_, err := EliminateWithoutPivoting(zero, []float64{4, 7})
	wantError(t, err, nil, "the pivot in column 0 is zero")
	if x, err := EliminateWithoutPivoting(tiny, []float64{1, 2}); err != nil || !slices.Equal(x, []float64{0, 1}) {
		t.Errorf("without pivoting: %v, %v, want the wrong answer [0 1]", x, err)
	}
	for name, solve := range direct {
		x, _ := solve(zero, []float64{4, 7})
		y, _ := solve(tiny, []float64{1, 2})
		if !slices.Equal(x, []float64{1, 2}) || !slices.Equal(y, []float64{1, 1}) {
			t.Errorf("%s: %v and %v", name, x, y)
		}
	}
}

// Wilkinson's matrix is well conditioned, but partial pivoting doubles its last column at each step.
func TestGrowthDoesNotSpoilTheSolution(t *testing.T) {
	for _, n := range []int{12, 30, 80} {
		a, b := mat.NewDense(n, n, nil), vector(n, 1)
		a.Apply(func(i, j int, _ float64) float64 {
			if i == j || j == n-1 {
				return 1
			}
			return -float64(min(1, max(0, i-j)))
		}, a)
		for name, solve := range direct {
			if x, err := solve(a, b); err != nil || Residual(a, x, b) > 1e-11 {
				t.Errorf("%s of size %d: %v, %v", name, n, x, err)
			}
		}
		if _, err := Factor(a); n > 12 {
			wantError(t, err, nil, "grow")
		}
	}
}

func TestAResidualThatRoundsToZeroIsNoConvergence(t *testing.T) {
	_, err := GMRES(mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}), []float64{1, 0, 0})
	// Whether GMRES stalls or runs out of iterations depends on the processor's rounding.
	wantError(t, err, ErrNoConvergence, "residual")
}

func TestSingularMatricesAreRefused(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		singular := []mat.Matrix{mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}), mat.NewDense(40, 40, nil),
			mat.NewDense(3, 3, []float64{.1, .2, .3, .4, .5, .6, .7, .8, .9})}
		for range 500 {
			n := 1 + anySize(rng, 110)
			singular = append(singular, Mul(Random(n, n-1, int(rng.Uint64())), Random(n-1, n, int(rng.Uint64()))))
		}
		for _, a := range singular {
			n, _ := a.Dims()
			for _, solve := range direct {
				_, err := solve(a, vector(n, 1))
				wantError(t, err, ErrSingular, "singular")
			}
		}
	})
}

func TestScaleIsNotSingularity(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{2, 5, 37} {
		for _, byRow := range []bool{true, false} {
			a, want := Random(n, n, 1), vector(n, 2)
			b := MatVec(a, want)
			for k := range n {
				s := math.Pow(10, float64(rng.IntN(200)-100))
				for l := range n {
					if byRow {
						a.Set(k, l, s*a.At(k, l))
					} else {
						a.Set(l, k, s*a.At(l, k))
					}
				}
				if byRow {
					b[k] *= s
				} else {
					want[k] /= s
				}
			}
			x, err := Solve(a, b)
			if err != nil || !floats.EqualFunc(x, want, func(x, w float64) bool { return math.Abs(x/w-1) < 1e-9 }) {
				t.Errorf("n = %d, rows %v: got %v, %v", n, byRow, x, err)
			}
		}
	}
	for _, s := range []float64{1e-310, 1e-300, 1e300, 1e308} {
		x, err := Solve(mat.NewDense(2, 2, []float64{s, s, s, -s}), []float64{s, 0})
		if err != nil || !slices.Equal(x, []float64{.5, .5}) {
			t.Errorf("at a scale of %g: got %v, %v", s, x, err)
		}
	}
}

type method func(mat.Matrix, []float64, ...Option) (Run, error)

var iterative = map[string]method{"Jacobi": Jacobi, "CG": CG, "GMRES": GMRES}

func TestBadSystems(t *testing.T) {
	solvers := []solver{Solve, Eliminate, EliminateWithoutPivoting}
	for _, m := range iterative {
		solvers = append(solvers, func(a mat.Matrix, b []float64) ([]float64, error) {
			run, err := m(a, b)
			return run.X, err
		})
	}
	for _, solve := range solvers {
		_, err := solve(Random(2, 3, 1), []float64{1, 2})
		wantError(t, err, ErrShape, "square matrix, not one of 2×3")
		_, err = solve(Random(2, 2, 1), []float64{1})
		wantError(t, err, ErrShape, "b has 1 element")
		_, err = solve(Random(2, 2, 1), []float64{1, math.Inf(1)})
		wantError(t, err, nil, "element 1 of b is +Inf")
		_, err = solve(mat.NewDense(2, 2, []float64{1, 0, math.NaN(), 1}), []float64{1, 1})
		wantError(t, err, nil, "NaN")
	}
	_, err := Solve(Poisson(200), make([]float64, 40_000))
	wantError(t, err, nil, "past the limit")
}

func TestIterativeMethodsAgainstSolve(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for range 30 {
			n := anySize(rng, 90)
			r := Random(n, n, int(rng.Uint64()))
			a := mat.NewDense(n, n, nil)
			a.Add(r, r.T())
			for i := range n {
				a.Set(i, i, float64(2*n))
			}
			b, size := vector(n, 1), math.Pow(10, float64(rng.IntN(500)-250))
			floats.Scale(size, b)
			want, _ := Solve(a, b)
			for name, m := range iterative {
				stored := []mat.Matrix{a, a.T(), CSROf(a)}[rng.IntN(3)]
				run, err := m(stored, b, Tolerance(1e-12), Restart(1+rng.IntN(9)))
				hasEachResidual := len(run.Residuals) == run.Iterations+1
				if err != nil || floats.Distance(run.X, want, 2) > 1e-11*size || !hasEachResidual {
					t.Fatalf("%s is wrong for n = %d: %v, %v", name, n, run, err)
				}
				if again, err := m(a, b, Guess(run.X)); err != nil || again.Iterations != 0 {
					t.Fatalf("from the solution: %v, %v", again, err)
				}
			}
		}
	})
}

func TestRatesOfConvergence(t *testing.T) {
	a, b := Poisson(15), vector(225, 1)
	jacobi, _ := Jacobi(a, b)
	last := jacobi.Residuals[jacobi.Iterations-1:]
	if rate := last[1] / last[0]; math.Abs(rate-math.Cos(math.Pi/16)) > 1e-4 {
		t.Errorf("Jacobi's residual falls by %v, not by the spectral radius", rate)
	}
	cg, _ := CG(a, b)
	full, _ := GMRES(a, b, Restart(1e9))
	if !cg.Converged || !full.Converged || cg.Iterations > 60 || full.Iterations > cg.Iterations {
		t.Errorf("%v; %v", cg, full)
	}
	slices.Reverse(full.Residuals)
	if !slices.IsSorted(full.Residuals) {
		t.Error("GMRES's residual rose")
	}
	chart := Residuals(jacobi, cg)
	if !chart.Y.Log || chart.Series[1].Name != "CG" || len(chart.Series[1].Y) != cg.Iterations+1 {
		t.Errorf("the chart is wrong: %+v", chart.Series[1])
	}
	general := Random(41, 41, 1)
	if run, err := GMRES(general, b[:41], Restart(41)); err != nil || Residual(general, run.X, b[:41]) > 1e-8 {
		t.Errorf("%v, %v", run, err)
	}
	for name, m := range iterative {
		if run, err := m(a, make([]float64, 225), Guess(b)); err != nil || floats.Norm(run.X, 1) != 0 {
			t.Errorf("%s with b = 0: %v, %v", name, run, err)
		}
	}
}

func TestNoConvergenceNamesItsCause(t *testing.T) {
	square := func(v ...float64) mat.Matrix { return mat.NewDense(2, 2, v) }
	for _, c := range []struct {
		method  method
		a       mat.Matrix
		options []Option
		want    string
	}{
		{Jacobi, square(1, 2, 3, 1), nil, "Jacobi diverges"},
		{Jacobi, square(1, 2, 3, 0), nil, "element (1, 1) is zero"},
		{CG, square(1, 2, 2, 1), nil, "positive definite"},
		{CG, square(1, 5, -5, 1), nil, "(0, 1) is 5 and (1, 0) is -5"},
		{CG, Poisson(9), []Option{MaxIterations(3)}, "after 3 iterations"},
		{CG, Poisson(9), []Option{Tolerance(1e-30), MaxIterations(500)}, "above the tolerance of 1e-30"},
		{GMRES, square(0, 1, -1, 0), []Option{Restart(1)}, "needs a Restart above 1"},
		{GMRES, square(1, 1, 1, 1), nil, "singular"},
		{GMRES, square(0, 0, 0, 0), nil, "singular"},
	} {
		n, _ := c.a.Dims()
		b := make([]float64, n)
		b[0] = 1
		run, err := c.method(c.a, b, c.options...)
		wantError(t, err, ErrNoConvergence, c.want)
		got, want := run.Residuals[run.Iterations], Residual(c.a, run.X, b)
		if run.Converged || math.Abs(got-want) > 1e-9*want+1e-15 {
			t.Errorf("%v, but the true residual is %g", run, want)
		}
	}
}

func TestSameResultOnAnyNumberOfCores(t *testing.T) {
	a, p, b := Random(301, 301, 1), Poisson(190), vector(190*190, 2)
	results := func(cores int) []float64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		x, _ := Solve(a, b[:301])
		cg, _ := CG(p, b, MaxIterations(5))
		gmres, _ := GMRES(p, b, MaxIterations(5))
		if Residual(p, cg.X, b) > 0.9 || Residual(p, gmres.X, b) > 0.9 {
			t.Errorf("no progress: %v; %v", cg, gmres)
		}
		square, tall := Mul(a, a).RawMatrix().Data, Mul(Random(1103, 301, 3), a).RawMatrix().Data
		return slices.Concat(square, tall, MatVec(a.T(), x), MatVec(a, x), cg.X, gmres.X)
	}
	if want := results(1); !slices.Equal(results(3), want) || !slices.Equal(results(16), want) {
		t.Error("the results differ")
	}
}

type stop struct{ error }

func (stop) Interrupt() {}

func TestLongCallsCanBeInterrupted(t *testing.T) {
	a, p, b := Random(601, 601, 1), Poisson(60), vector(3600, 1)
	for name, f := range map[string]func(){
		"MulSerial":   func() { MulSerial(a, a) },
		"MulParallel": func() { MulParallel(a, a) },
		"MulTiled":    func() { MulTiled(a, a) },
		"Mul":         func() { Mul(a, a) },
		"Solve":       func() { _, _ = Solve(a, b[:601]) },
		"Eliminate":   func() { _, _ = Eliminate(a, b[:601]) },
		"Jacobi":      func() { _, _ = Jacobi(p, b) },
		"CG":          func() { _, _ = CG(p, b) },
		"GMRES":       func() { _, _ = GMRES(p, b) },
	} {
		var checks atomic.Int32
		hostingtest.OnPoll(t, func() {
			if checks.Add(1) > 40 {
				panic(stop{})
			}
		})
		func() {
			defer func() {
				if got := recover(); got != (stop{}) {
					t.Errorf("%s ended with %v", name, got)
				}
			}()
			f()
		}()
	}
}

func TestRoofline(t *testing.T) {
	m := Machine{Peak: 40e9, Bandwidth: 20e9}
	chart := m.Roofline(Kernel{"stream", 1e9, 4e9, 0.25}, Kernel{"product", 30e9, 1e8, 1})
	roof := chart.Series[0]
	if !slices.Equal(roof.X, []float64{0.0625, 2, 600}) || !slices.Equal(roof.Y, []float64{1.25, 40, 40}) {
		t.Errorf("the roof is %+v", roof)
	}
	if got := chart.Series[1].Name + chart.Series[2].Name; got != "stream (80%)product (75%)" {
		t.Errorf("the legend is %q", got)
	}
}
