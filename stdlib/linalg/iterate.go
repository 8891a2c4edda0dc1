package linalg

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// An Option changes how an iterative method runs.
type Option func(*settings)

type settings struct {
	tolerance      float64
	limit, restart int
	guess          []float64
}

// Tolerance sets the relative residual, ‖b - a·x‖ / ‖b‖, at which to stop. By default it is 1e-8.
func Tolerance(t float64) Option { return func(s *settings) { s.tolerance = t } }

// MaxIterations sets when to give up. By default that is after 10,000.
func MaxIterations(n int) Option { return func(s *settings) { s.limit = n } }

// Restart sets how many vectors [GMRES] keeps before it starts afresh. By default it keeps 30.
func Restart(m int) Option { return func(s *settings) { s.restart = m } }

// Guess sets the x to start from. By default it is zero.
func Guess(x []float64) Option { return func(s *settings) { s.guess = x } }

// A Run is the outcome of an iterative method. One that comes with [ErrNoConvergence] shows how far the method got.
type Run struct {
	Method     string
	X          []float64
	Converged  bool
	Iterations int
	// Residuals has the relative residual at the start and after each iteration.
	Residuals []float64
}

func (r Run) String() string {
	if len(r.Residuals) == 0 {
		return "no run"
	}
	outcome := "converged in"
	if !r.Converged {
		outcome = "stopped after"
	}
	return fmt.Sprintf("%s %s %s, with a residual of %.1e",
		r.Method, outcome, phrase.Count(r.Iterations, "iteration"), r.Residuals[len(r.Residuals)-1])
}

// Display draws the residuals.
func (r Run) Display() display.Bundle { return Residuals(r).Titled(r.String()).Display() }

// Residuals plots the residual of each run against the iteration, to three digits.
func Residuals(runs ...Run) plot.Chart {
	series := make([]plot.Series, len(runs))
	for i, r := range runs {
		series[i].Name = r.Method
		for _, v := range r.Residuals { // Round, because further digits depend on the processor.
			v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
			series[i].Y = append(series[i].Y, v)
		}
	}
	return plot.NewChart(series...).Labels("iteration", "relative residual").LogY()
}

// An Iteration is what a method works on. It scales b and x so that ‖b‖ is 1, which keeps squares in range.
type Iteration struct {
	// B is the scaled b, which a method reads in place of b. X is the solution of a·X = B so far.
	// R is B - a·X at the start of each call of improve, which may overwrite it.
	B, X, R []float64
	// Multiply sets y to a·x.
	Multiply func(y, x []float64)

	settings
	a         mat.Matrix
	residuals []float64
}

// Iterate solves a·x = b by a method such as that of [Jacobi]. It calls improve, which changes X in one iteration
// or several, until the true residual is small enough. A method's own running residual is never taken on trust.
func Iterate(
	name string, a mat.Matrix, b []float64, options []Option, method func(*Iteration) (improve func() error),
) (Run, error) {
	it := &Iteration{settings: settings{tolerance: 1e-8, limit: 10_000, restart: 30}, a: a}
	for _, option := range options {
		option(&it.settings)
	}
	if err := it.check(b); err != nil {
		return Run{}, err
	}
	size, n := floats.Norm(b, 2), len(b)
	it.Multiply = multiplier(a)
	it.B, it.X, it.R = slices.Clone(b), make([]float64, n), make([]float64, n)
	if size != 0 {
		copy(it.X, it.guess)
		for i := range b {
			it.B[i], it.X[i] = b[i]/size, it.X[i]/size
		}
	}
	it.residuals = []float64{it.refresh()}
	if !finite(it.Residual()) {
		const hint = "look for a NaN or an infinity in the matrix"
		return Run{}, fmt.Errorf("linalg: the first residual is %v: %s", it.Residual(), hint)
	}
	err := it.repeat(method(it))
	converged := it.converged()
	if converged && it.isLostInRounding() {
		converged = false
		err = errors.New("has found an x so large that its residual is mere rounding: " +
			"the matrix is singular, or nearly so")
	}
	floats.Scale(size, it.X)
	run := Run{Method: name, X: it.X, Converged: converged, Iterations: it.steps(), Residuals: it.residuals}
	if !run.Converged {
		return run, fmt.Errorf("%w: %s %w", ErrNoConvergence, name, err)
	}
	_, err = inRange(run.X)
	return run, err
}

// repeat calls improve until the iteration has converged, or returns the reason why it has stopped.
func (it *Iteration) repeat(improve func() error) error {
	for !it.converged() {
		before := it.steps()
		if it.diverged() {
			const format = "diverges: its residual has grown to %.1e in %s"
			return fmt.Errorf(format, it.Residual(), phrase.Count(before, "iteration"))
		}
		if before >= it.limit {
			const format = "has a residual of %.1e after %s, above the tolerance of %g"
			return fmt.Errorf(format, it.Residual(), phrase.Count(before, "iteration"), it.tolerance)
		}
		interrupt.Check()
		err := improve()
		if err == nil && it.steps() == before {
			it.Record(0) // A method that has recorded nothing has made one iteration.
		}
		it.residuals[it.steps()] = it.refresh()
		if err != nil {
			return err
		}
	}
	return nil
}

func (it *Iteration) check(b []float64) error {
	switch err := checkSystem(it.a, b); {
	case err != nil:
		return err
	case !(it.tolerance > 0):
		return fmt.Errorf("linalg: the tolerance must be above 0, not %v", it.tolerance)
	case it.limit < 0:
		return fmt.Errorf("linalg: MaxIterations cannot be %d", it.limit)
	case it.restart < 1:
		return fmt.Errorf("linalg: Restart must be at least 1, not %d", it.restart)
	case it.guess != nil:
		return checkVector("the guess", it.guess, len(b))
	}
	return nil
}

// Residual returns the relative residual after the last iteration.
func (it *Iteration) Residual() float64 { return it.residuals[it.steps()] }

// Left returns how many more iterations [MaxIterations] allows.
func (it *Iteration) Left() int { return it.limit - it.steps() }

// Restart returns the setting of the option [Restart].
func (it *Iteration) Restart() int { return it.restart }

func (it *Iteration) steps() int      { return len(it.residuals) - 1 }
func (it *Iteration) converged() bool { return it.Residual() <= it.tolerance }

// diverged reports whether x has grown so far that b is lost in the rounding of a·x.
func (it *Iteration) diverged() bool { return !(it.Residual() < maxCondition*max(1, it.residuals[0])) }

// isLostInRounding reports whether the terms of a·x are so much larger than b that a small residual is luck.
// It gives the terms random weights, so that they do not cancel. It overwrites B and R.
func (it *Iteration) isLostInRounding() bool {
	weights := rand.NewPCG(1, 1)
	for i, v := range it.X {
		it.B[i] = float64(int64(weights.Uint64())) / (1 << 63) * v
	}
	it.Multiply(it.R, it.B)
	return largest(it.R) > maxCondition>>8
}

// Record ends an iteration, and reports whether another should follow.
// An improve function that makes only one iteration need not call it.
func (it *Iteration) Record(residual float64) bool {
	interrupt.Check()
	it.residuals = append(it.residuals, residual)
	return !it.converged() && !it.diverged() && it.steps() < it.limit
}

// refresh works out R, and returns its norm.
func (it *Iteration) refresh() float64 {
	it.Multiply(it.R, it.X)
	return math.Sqrt(it.Sum(func(lo, hi int) float64 {
		r := floats.SubTo(it.R[lo:hi], it.B[lo:hi], it.R[lo:hi])
		return simd.Dot(r, r)
	}))
}

// Each calls body for the pieces of a vector as long as X, in parallel.
func (it *Iteration) Each(body func(lo, hi int)) { inPieces(len(it.X), grain, body) }

// Sum adds up what part returns for those pieces, in an order that does not depend on the number of cores.
func (it *Iteration) Sum(part func(lo, hi int) float64) float64 {
	n := len(it.X)
	if n <= grain {
		return part(0, n)
	}
	parts := make([]float64, (n+grain-1)/grain)
	it.Each(func(lo, hi int) { parts[lo/grain] = part(lo, hi) })
	return floats.Sum(parts)
}

// Dot returns the dot product of two such vectors, in parallel.
func (it *Iteration) Dot(x, y []float64) float64 {
	return it.Sum(func(lo, hi int) float64 { return simd.Dot(x[lo:hi], y[lo:hi]) })
}
