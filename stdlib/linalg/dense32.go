package linalg

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
)

// A Dense32 is a dense matrix of float32, which gonum lacks. Element (i, j) is Data[i*Stride+j].
// It is a [mat.Matrix], so gonum and plot can read it.
type Dense32 struct {
	Rows, Cols, Stride int
	Data               []float32
}

// NewDense32 returns a matrix that keeps data, row after row, or a matrix of zeros if data is nil.
func NewDense32(rows, cols int, data []float32) *Dense32 {
	must(checkSize(rows, cols))
	if data == nil {
		data = make([]float32, rows*cols)
	}
	if len(data) != rows*cols {
		panic(shapeError("a %d×%d matrix has %d elements, not %d", rows, cols, rows*cols, len(data)))
	}
	return &Dense32{rows, cols, cols, data}
}

// To32 returns a copy of a, rounded to float32. [mat.DenseCopyOf] converts the other way.
func To32(a mat.Matrix) *Dense32 { return dense32(copyOf[float32](a)) }

// Dims returns the numbers of rows and columns.
func (m *Dense32) Dims() (rows, cols int) { return m.Rows, m.Cols }

// At returns element (i, j).
func (m *Dense32) At(i, j int) float64 {
	checkIndex(i, j, m.Rows, m.Cols)
	return float64(m.Data[i*m.Stride+j])
}

// Set changes element (i, j).
func (m *Dense32) Set(i, j int, v float32) {
	checkIndex(i, j, m.Rows, m.Cols)
	m.Data[i*m.Stride+j] = v
}

// T returns the transpose, as a view.
func (m *Dense32) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// Slice returns a view of rows i up to k and columns j up to l.
func (m *Dense32) Slice(i, k, j, l int) *Dense32 {
	if i < 0 || k <= i || k > m.Rows || j < 0 || l <= j || l > m.Cols {
		panic(shapeError("a %d×%d matrix has no part [%d:%d, %d:%d]", m.Rows, m.Cols, i, k, j, l))
	}
	return &Dense32{k - i, l - j, m.Stride, m.Data[i*m.Stride+j : (k-1)*m.Stride+l]}
}

func (m *Dense32) block() simd.Block[float32] {
	if m.Stride < m.Cols || m.Rows > 0 && len(m.Data) < (m.Rows-1)*m.Stride+m.Cols {
		panic(shapeError("%d elements with a stride of %d do not hold a %d×%d matrix",
			len(m.Data), m.Stride, m.Rows, m.Cols))
	}
	return simd.Block[float32](*m)
}

func dense32(b simd.Block[float32]) *Dense32 { return (*Dense32)(&b) }

func checkIndex(i, j, rows, cols int) {
	if i < 0 || i >= rows || j < 0 || j >= cols {
		panic(fmt.Errorf("linalg: a %d×%d matrix has no element (%d, %d)", rows, cols, i, j))
	}
}
