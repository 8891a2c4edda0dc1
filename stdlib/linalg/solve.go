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

// Solve returns the x for which a·x = b, by [Factor]. If a is badly conditioned only because its rows or columns
// differ in scale, it evens them out. A matrix that is singular to working precision gives [ErrSingular].
func Solve(a mat.Matrix, b []float64) ([]float64, error) { return solve(a, b, (*LU).blocked) }

// Residual returns ‖b - a·x‖ / ‖b‖ in the Euclidean norm, or ‖a·x‖ if b is zero. It panics if the shapes do not match.
func Residual(a mat.Matrix, x, b []float64) float64 {
	y := MatVec(a, x)
	if len(b) != len(y) {
		panic(shapeError("the matrix has %d rows, but b has %d elements", len(y), len(b)))
	}
	floats.Sub(y, b)
	if size := floats.Norm(b, 2); size != 0 {
		return floats.Norm(y, 2) / size
	}
	return floats.Norm(y, 2)
}

// An LU is a factorisation P·A = L·U, where P reorders rows, L is lower triangular with ones on its diagonal, and U is upper triangular.
type LU struct {
	lu        simd.Block[float64] // L below the diagonal, and U on and above it
	pivots    []int               // step k swapped row k with row pivots[k]
	norm      float64             // the largest sum of magnitudes in a row of A
	condition float64
}

// Factor factors a square matrix in 2n³/3 operations, by blocked LU with partial pivoting on all cores.
// A matrix that is singular to working precision gives [ErrSingular].
func Factor(a mat.Matrix) (*LU, error) {
	f, err := newLU(a)
	if err == nil {
		err = f.factor((*LU).blocked)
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
	f := &LU{lu: simd.Block[float64]{Rows: n, Cols: n, Stride: stride, Data: simd.Aligned[float64](n * stride)}, pivots: make([]int, n)}
	copyTo(f.lu, a)
	if f.norm = rowNorm(f.lu); !finite(f.norm) {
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
			sums[i] = floats.Norm(a.Row(i), 1)
		}
	})
	return slices.Max(sums)
}

func finite(v float64) bool    { return math.Abs(v) <= math.MaxFloat64 }
func notFinite(v float64) bool { return !finite(v) }

func side(a mat.Matrix) (int, error) {
	rows, cols := a.Dims()
	if rows != cols || rows == 0 {
		return 0, shapeError("solving needs a square matrix, not one of %d×%d", rows, cols)
	}
	return rows, nil
}

// checkSystem says what is wrong with a·x = b, short of looking at the elements of a.
func checkSystem(a mat.Matrix, b []float64) error {
	n, err := side(a)
	if err != nil {
		return err
	}
	return checkVector("b", b, n)
}

func checkVector(name string, v []float64, n int) error {
	if len(v) != n {
		return shapeError("the matrix is %d×%d, but %s has %d elements", n, n, name, len(v))
	}
	if i := slices.IndexFunc(v, notFinite); i >= 0 {
		return fmt.Errorf("linalg: element %d of %s is %v", i, name, v[i])
	}
	return nil
}

func solve(a mat.Matrix, b []float64, method func(*LU)) ([]float64, error) {
	if err := checkSystem(a, b); err != nil {
		return nil, err
	}
	f, err := newLU(a)
	if err != nil {
		return nil, err
	}
	x := slices.Clone(b)
	var columns []int
	extreme := f.norm < 1e-280 || f.norm > 1e280 // elimination might underflow or overflow
	if err = f.factor(method); err != nil || f.condition > 1e8 || extreme {
		if rows, cols := scales(a); spread(rows)+spread(cols) > 8 || extreme {
			f.rescale(a, rows, cols)
			err, columns = f.factor(method), cols
			scale(x, rows)
		}
	}
	if err != nil {
		return nil, err
	}
	f.substitute(x)
	scale(x, columns)
	return inRange(x)
}

func inRange(x []float64) ([]float64, error) {
	if slices.ContainsFunc(x, notFinite) {
		return nil, errors.New("linalg: the solution is too large for a float64")
	}
	return x, nil
}

// scales returns the powers of two that bring the largest element of each row, and then of each column, near to 1.
func scales(a mat.Matrix) (rows, cols []int) {
	n, _ := a.Dims()
	exponents := func(size func(i, j int, v float64) (int, float64)) []int {
		largest, powers := make([]float64, n), make([]int, n)
		eachNonZero(a, func(i, j int, v float64) {
			k, v := size(i, j, math.Abs(v))
			largest[k] = max(largest[k], v)
		})
		for k, v := range largest {
			_, e := math.Frexp(v)
			powers[k] = -e
		}
		return powers
	}
	rows = exponents(func(i, _ int, v float64) (int, float64) { return i, v })
	return rows, exponents(func(i, j int, v float64) (int, float64) { return j, math.Ldexp(v, rows[i]) })
}

func spread(powers []int) int { return slices.Max(powers) - slices.Min(powers) }

func scale(x []float64, powers []int) {
	for i, p := range powers {
		x[i] = math.Ldexp(x[i], p)
	}
}

// rescale starts f afresh, with the rows and columns of a scaled by powers of two, which rounds nothing.
func (f *LU) rescale(a mat.Matrix, rows, cols []int) {
	clear(f.lu.Data)
	eachNonZero(a, func(i, j int, v float64) { f.lu.Row(i)[j] = math.Ldexp(v, rows[i]+cols[j]) })
	f.norm = rowNorm(f.lu)
}

// factor runs a method, which passes over a column that has no pivot, and judges the outcome.
func (f *LU) factor(method func(*LU)) error {
	method(f)
	if k := f.zeroPivot(); k >= 0 {
		return fmt.Errorf("%w: column %d is a combination of the columns before it", ErrSingular, k)
	}
	if f.condition = f.estimateCondition(); !(f.condition < maxCondition) {
		return fmt.Errorf("%w: its condition number is above 4.5e15, so no digit of a solution could be trusted", ErrSingular)
	}
	return nil
}

func (f *LU) zeroPivot() int {
	for k := range f.pivots {
		if f.lu.Row(k)[k] == 0 {
			return k
		}
	}
	return -1
}

// estimateCondition takes one step of Hager's method from a random start. The nearer A is to singular, the closer it comes.
func (f *LU) estimateCondition() float64 {
	x, rng := make([]float64, len(f.pivots)), rand.NewPCG(1, 1)
	for i := range x {
		x[i] = float64(int64(rng.Uint64())) / (1 << 63) * f.norm
	}
	f.substituteTransposed(x)
	for i, v := range x {
		x[i] = math.Copysign(f.norm, v)
	}
	f.substitute(x)
	return max(1, slices.Max(x), -slices.Min(x))
}

// substitute turns b into the x for which A·x = b: forward through L, and back through U.
func (f *LU) substitute(b []float64) {
	for k, p := range f.pivots {
		b[k], b[p] = b[p], b[k]
	}
	for i := range b {
		interrupt.Check()
		b[i] -= simd.Dot(f.lu.Row(i)[:i], b)
	}
	for i := len(b) - 1; i >= 0; i-- {
		interrupt.Check()
		row := f.lu.Row(i)
		b[i] = (b[i] - simd.Dot(row[i+1:], b[i+1:])) / row[i]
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

// Condition returns an estimate, from below, of A's condition number in the maximum norm. A solution loses about its logarithm in digits.
func (f *LU) Condition() float64 { return f.condition }

func (f *LU) String() string {
	return fmt.Sprintf("LU factors of a %d×%[1]d matrix, with a condition number of about %.1g", len(f.pivots), f.condition)
}
