package linalg

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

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
		return shapeError("the matrix is %d×%d, but %s has %s", n, n, name, phrase.Count(len(v), "element"))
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
	condition, err := f.factor(method, x)
	extreme := f.norm < 1e-280 || f.norm > 1e280 // elimination might underflow or overflow
	if err != nil || condition > 1e8 || extreme {
		if rows, cols := scales(a); spread(rows)+spread(cols) > 8 || extreme {
			f.rescale(a, rows, cols)
			copy(x, b)
			scale(x, rows)
			_, err = f.factor(method, x)
			scale(x, cols)
		}
	}
	if errors.Is(err, errGrowth) {
		return solveByQR(a, b)
	} else if err != nil {
		return nil, err
	}
	return inRange(x)
}

// solveByQR is slower than LU, but its elements cannot grow.
func solveByQR(a mat.Matrix, b []float64) ([]float64, error) {
	var qr mat.QR
	var x mat.VecDense
	qr.Factorize(a)
	if !(qr.Cond() < maxCondition) || qr.SolveVecTo(&x, false, mat.NewVecDense(len(b), b)) != nil {
		return nil, errCondition
	}
	return inRange(x.RawVector().Data)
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
		most, powers := make([]float64, n), make([]int, n)
		eachNonZero(a, func(i, j int, v float64) {
			k, v := size(i, j, math.Abs(v))
			most[k] = max(most[k], v)
		})
		for k, v := range most {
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
