package linalg

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
	"github.com/gophernb/gophernb/stdlib/par"
)

// MatVecSerial returns a·x by the plain loops, on one core. It panics if the shapes do not match.
func MatVecSerial(a mat.Matrix, x []float64) []float64 {
	y, row := matVecRows(a, x)
	for i := range y {
		interrupt.Check()
		y[i] = row(i)
	}
	return y
}

// MatVecParallel is [MatVecSerial] with the rows shared among all cores.
func MatVecParallel(a mat.Matrix, x []float64) []float64 {
	y, row := matVecRows(a, x)
	par.For(len(y), func(i int) { y[i] = row(i) })
	return y
}

// matVecRows returns room for a·x, and the function that works out one element.
func matVecRows(a mat.Matrix, x []float64) ([]float64, func(i int) float64) {
	y := make([]float64, matVecShape(a, x))
	if s := sparseOf(a); s != nil {
		return y, func(i int) (sum float64) {
			for p := s.starts[i]; p < s.starts[i+1]; p++ {
				sum += s.values[p] * x[s.columns[p]]
			}
			return sum
		}
	}
	rows := operandOf[float64](a).rowMajor()
	return y, func(i int) float64 { return dotScalar(rows.Row(i), x) }
}

// MatVec returns a·x, for a dense matrix or a [CSR], as fast as memory allows. It panics if the shapes do not match.
func MatVec(a mat.Matrix, x []float64) []float64 {
	y := simd.Blank[float64](matVecShape(a, x))
	multiplier(a)(y, x)
	return y
}

// MatVecTo is [MatVec] into y, which may overlap x or a.
func MatVecTo(y []float64, a mat.Matrix, x []float64) {
	if rows := matVecShape(a, x); len(y) != rows {
		panic(shapeError("a product with %d elements does not fit a vector of %d", rows, len(y)))
	}
	if o, _ := stored[float64](a); simd.Overlap(y, x) || simd.Overlap(y, o.Data) {
		copy(y, MatVec(a, x))
		return
	}
	multiplier(a)(y, x)
}

func matVecShape(a mat.Matrix, x []float64) (rows int) {
	rows, cols := a.Dims()
	if cols != len(x) || cols == 0 {
		panic(shapeError("cannot multiply a %d×%d matrix by a vector of %d elements", rows, cols, len(x)))
	}
	return rows
}

// multiplier returns a function that sets y to a·x.
func multiplier(a mat.Matrix) func(y, x []float64) {
	if s := sparseOf(a); s != nil {
		return s.matVec
	}
	if _, banded := a.(mat.Banded); banded {
		return CSROf(a).matVec
	}
	o := operandOf[float64](a)
	return func(y, x []float64) { matVec(y, o, x) }
}

func matVec(y []float64, a operand[float64], x []float64) {
	if simd.Overlap(y, x) {
		x = slices.Clone(x)
	}
	if a.transposed {
		sumRows(y, a.Block, x)
		return
	}
	byRows(a.Rows, a.Cols, func(lo, hi int) { simd.MatVec(y[lo:hi], a.Slice(lo, hi, 0, a.Cols), x) })
}

// sumRows sets y to the sum of x[i] times row i of a. Bands of rows are summed apart, and then added in order.
func sumRows(y []float64, a simd.Block[float64], x []float64) {
	const together, widest = 8, 1 << 14 // rows that are read side by side, and columns whose sums stay in the cache
	band := roundUp(max(256, 2*grain/a.Cols), together)
	sums := simd.NewBlock[float64]((a.Rows+band-1)/band, a.Cols)
	across := (a.Cols + widest - 1) / widest
	inPieces(sums.Rows*across, 1, func(t, _ int) {
		b, end := t/across, min(a.Rows, (t/across+1)*band)
		j, l := share(across, across, t%across, widest, a.Cols)
		for i := b * band; i < end; i += together {
			k := min(i+together, end)
			simd.Product(simd.Add, sums.Slice(b, b+1, j, l), simd.RowOf(x[i:k]), simd.InPlace(a.Slice(i, k, j, l)))
		}
	})
	copy(y, sums.Row(0))
	for b := 1; b < sums.Rows; b++ {
		floats.Add(y, sums.Row(b))
	}
}
