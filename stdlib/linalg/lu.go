package linalg

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
)

// maxCondition is the condition number at which rounding alone can change every digit of a solution.
const maxCondition = 1 << 52

// maxGrowth is how many times larger than the matrix a pivot may be. With partial pivoting the growth stays near 1,
// except on contrived matrices such as Wilkinson's. There each step doubles a column, and the solution loses a bit.
const maxGrowth = 1 << 12

var (
	errGrowth = errors.New("linalg: elimination makes the elements of this matrix grow so far " +
		"that its factors would give wrong solutions; use Solve")
	errCondition = fmt.Errorf("%w: its condition number is above 4.5e15, "+
		"so no digit of a solution could be trusted", ErrSingular)
)

// An LU is a factorisation P·A = L·U. P reorders rows, L is lower triangular with ones on its diagonal,
// and U is upper triangular.
type LU struct {
	lu     simd.Block[float64] // L below the diagonal, and U on and above it
	pivots []int               // step k swapped row k with row pivots[k]
	norm   float64             // the largest sum of magnitudes in a row of A
}

// Factor factors a square matrix in 2n³/3 operations, by blocked LU with partial pivoting on all cores.
// A matrix that is singular to working precision gives [ErrSingular].
func Factor(a mat.Matrix) (*LU, error) {
	f, err := newLU(a)
	if err == nil {
		_, err = f.factor((*LU).blocked, nil)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// newLU returns a copy of a, ready to be factored.
func newLU(a mat.Matrix) (*LU, error) {
	n, err := side(a)
	if err != nil {
		return nil, err
	}
	if err := checkSize(n, n); err != nil {
		return nil, err
	}
	stride := n
	if n > 64 {
		stride = roundUp(n, 8) | 8 // an odd number of cache lines, which spreads a column over all the sets of a cache
	}
	lu := simd.Block[float64]{Rows: n, Cols: n, Stride: stride, Data: simd.Blank[float64](n * stride)}
	copyTo(lu, a)
	f := &LU{lu: lu, pivots: make([]int, n), norm: rowNorm(lu)}
	if !finite(f.norm) {
		for i := range n {
			if j := slices.IndexFunc(f.lu.Row(i), notFinite); j >= 0 {
				return nil, fmt.Errorf("linalg: element (%d, %d) of the matrix is %v", i, j, a.At(i, j))
			}
		}
	}
	return f, nil
}

func rowNorm(a simd.Block[float64]) float64 {
	sums := make([]float64, a.Rows)
	byRows(a.Rows, a.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			sums[i], _ = simd.Magnitudes(a.Row(i))
		}
	})
	return slices.Max(sums)
}

// factor runs a method, which must leave a zero on the diagonal if a column has no pivot. If b is not nil,
// factor turns it into the solution. It returns the condition number, or a rough lower bound if that is small.
func (f *LU) factor(method func(*LU), b []float64) (condition float64, err error) {
	method(f)
	for k := range f.pivots {
		if math.Abs(f.lu.Row(k)[k]) > maxGrowth*f.norm {
			return 0, errGrowth
		}
	}
	if k := f.zeroPivot(); k >= 0 {
		return 0, fmt.Errorf("%w: column %d is zero, or a combination of the columns before it", ErrSingular, k)
	}
	// The inverse of a nearly singular matrix stretches almost any vector,
	// so solving for a random vector along with b reveals such a matrix cheaply.
	probe := f.probe()
	if b == nil {
		f.substitute(probe)
	} else {
		f.substitute(probe, b)
	}
	condition = largest(probe)
	if !(condition < 1e5) {
		condition = f.Condition()
	}
	if !(condition < maxCondition) {
		return 0, errCondition
	}
	return condition, nil
}

func (f *LU) zeroPivot() int {
	for k := range f.pivots {
		if f.lu.Row(k)[k] == 0 {
			return k
		}
	}
	return -1
}

// probe returns a random vector, always the same one, whose elements are up to as large as A's norm.
func (f *LU) probe() []float64 {
	x, rng := make([]float64, len(f.pivots)), rand.NewPCG(1, 1)
	for i := range x {
		x[i] = float64(int64(rng.Uint64())) / (1 << 63) * f.norm
	}
	return x
}

// largest returns the largest magnitude, or NaN if there is one.
func largest(x []float64) float64 { return max(slices.Max(x), -slices.Min(x)) }

// Condition estimates A's condition number in the maximum norm, from below, by a step of Hager's method.
// A solution loses about its logarithm in digits.
func (f *LU) Condition() float64 {
	x := f.probe()
	f.substituteTransposed(x)
	for i, v := range x {
		x[i] = math.Copysign(f.norm, v)
	}
	f.substitute(x)
	return max(1, largest(x))
}

// substitute turns each b into the x for which A·x = b: forward through L, and back through U.
func (f *LU) substitute(bs ...[]float64) {
	for i, p := range f.pivots {
		interrupt.Check()
		for _, b := range bs {
			b[i], b[p] = b[p], b[i]
			b[i] -= simd.Dot(f.lu.Row(i)[:i], b)
		}
	}
	for i := len(f.pivots) - 1; i >= 0; i-- {
		interrupt.Check()
		row := f.lu.Row(i)
		for _, b := range bs {
			b[i] = (b[i] - simd.Dot(row[i+1:], b[i+1:])) / row[i]
		}
	}
}

// substituteTransposed turns b into the x for which Aᵀ·x = b.
func (f *LU) substituteTransposed(b []float64) {
	for i := range b {
		interrupt.Check()
		row := f.lu.Row(i)
		b[i] /= row[i]
		floats.AddScaled(b[i+1:], -b[i], row[i+1:])
	}
	for i := len(b) - 1; i >= 0; i-- {
		interrupt.Check()
		floats.AddScaled(b[:i], -b[i], f.lu.Row(i)[:i])
	}
	for k, p := range slices.Backward(f.pivots) {
		b[k], b[p] = b[p], b[k]
	}
}

// Solve returns the x for which A·x = b, in 2n² operations.
func (f *LU) Solve(b []float64) ([]float64, error) {
	if err := checkVector("b", b, len(f.pivots)); err != nil {
		return nil, err
	}
	x := slices.Clone(b)
	f.substitute(x)
	return inRange(x)
}

// L returns a copy of the lower factor.
func (f *LU) L() *mat.Dense {
	l := newBlock[float64](f.lu.Rows, f.lu.Rows)
	for i := range l.Rows {
		copy(l.Row(i), f.lu.Row(i)[:i])
		l.Row(i)[i] = 1
	}
	return dense(l)
}

// U returns a copy of the upper factor.
func (f *LU) U() *mat.Dense {
	u := newBlock[float64](f.lu.Rows, f.lu.Rows)
	for i := range u.Rows {
		copy(u.Row(i)[i:], f.lu.Row(i)[i:])
	}
	return dense(u)
}

// Order returns P as a list: row i of L·U is row Order()[i] of A.
func (f *LU) Order() []int {
	order := make([]int, len(f.pivots))
	for i := range order {
		order[i] = i
	}
	for k, p := range f.pivots {
		order[k], order[p] = order[p], order[k]
	}
	return order
}

func (f *LU) String() string {
	return fmt.Sprintf("LU factors of a %d×%[1]d matrix, with a condition number of about %.1g",
		len(f.pivots), f.Condition())
}
