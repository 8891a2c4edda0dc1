package linalg

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
	"github.com/gophernb/gophernb/stdlib/par"
)

const (
	maxDense = 1 << 30 // elements of a dense matrix that this package makes
	grain    = 1 << 15 // elements that are worth handing to another core
)

// Random returns a matrix whose elements are uniform in [-1, 1). A seed always gives the same one.
func Random(rows, cols, seed int) *mat.Dense {
	b, rng := blankBlock[float64](rows, cols), rand.New(rand.NewPCG(uint64(seed), 0))
	for i := range b.Data {
		if i%grain == 0 {
			interrupt.Check()
		}
		b.Data[i] = 2*rng.Float64() - 1
	}
	return dense(b)
}

// checkSize says why there can be no dense matrix of a size.
func checkSize(rows, cols int) error {
	if rows < 1 || cols < 1 {
		return shapeError("a matrix cannot be %d×%d", rows, cols)
	}
	if float64(rows)*float64(cols) > maxDense {
		return fmt.Errorf("linalg: a dense %d×%d matrix is past the limit of %d elements", rows, cols, maxDense)
	}
	return nil
}

func newBlock[T simd.Float](rows, cols int) simd.Block[T] {
	must(checkSize(rows, cols))
	return simd.NewBlock[T](rows, cols)
}

// blankBlock is newBlock for a caller that will set every element.
func blankBlock[T simd.Float](rows, cols int) simd.Block[T] {
	must(checkSize(rows, cols))
	return simd.Block[T]{Rows: rows, Cols: cols, Stride: cols, Data: simd.Blank[T](rows * cols)}
}

func dense(b simd.Block[float64]) *mat.Dense { return mat.NewDense(b.Rows, b.Cols, b.Data) }

// inPieces calls body for pieces of the range from 0 to n, in parallel if there are several.
// The pieces depend only on n and size.
func inPieces(n, size int, body func(lo, hi int)) {
	if n <= size {
		body(0, n)
		return
	}
	par.For((n+size-1)/size, func(i int) {
		interrupt.Check()
		body(i*size, min(n, (i+1)*size))
	})
}

// byRows is inPieces for rows of a given length.
func byRows(rows, cols int, body func(lo, hi int)) { inPieces(rows, roundUp(1+grain/cols, 8), body) }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// An operand is a matrix where it lies in memory: a block, or the transpose of one.
type operand[T simd.Float] struct {
	simd.Block[T]
	transposed bool
}

// operandOf shares a's memory if a is dense and holds Ts, and otherwise copies it.
func operandOf[T simd.Float](a mat.Matrix) operand[T] {
	if o, ok := stored[T](a); ok {
		return o
	}
	return operand[T]{Block: copyOf[T](a)}
}

func stored[T simd.Float](a mat.Matrix) (o operand[T], ok bool) {
	switch a := a.(type) {
	case mat.Untransposer:
		o, ok = stored[T](a.Untranspose())
		o.transposed = !o.transposed
	case *Dense32:
		o.Block, ok = any(a.block()).(simd.Block[T])
	case mat.RawMatrixer:
		m := a.RawMatrix()
		block := simd.Block[float64]{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Data}
		o.Block, ok = any(block).(simd.Block[T])
	case *mat.VecDense:
		v := a.RawVector()
		o.Block, ok = any(simd.Block[float64]{Rows: v.N, Cols: 1, Stride: v.Inc, Data: v.Data}).(simd.Block[T])
	}
	return o, ok
}

// rowMajor returns the matrix stored by rows, which takes a copy if it is transposed.
func (o operand[T]) rowMajor() simd.Block[T] {
	if !o.transposed {
		return o.Block
	}
	b := blankBlock[T](o.Cols, o.Rows)
	inPieces(b.Rows, 64, func(lo, hi int) { b.Slice(lo, hi, 0, b.Cols).Transpose(o.Slice(0, o.Rows, lo, hi)) })
	return b
}

// copyOf returns a copy of a, with no gaps between its rows.
func copyOf[T simd.Float](a mat.Matrix) simd.Block[T] {
	b := blankBlock[T](a.Dims())
	copyTo(b, a)
	return b
}

// copyTo fills b with a.
func copyTo[T simd.Float](b simd.Block[T], a mat.Matrix) {
	if o, ok := stored[float64](a); ok {
		convert(b, o.rowMajor())
	} else if o, ok := stored[float32](a); ok {
		convert(b, o.rowMajor())
	} else {
		clear(b.Data)
		eachNonZero(a, func(i, j int, v float64) { b.Data[i*b.Stride+j] = T(v) })
	}
}

func convert[To, From simd.Float](to simd.Block[To], from simd.Block[From]) {
	same, isSame := any(from).(simd.Block[To])
	byRows(to.Rows, to.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row := to.Row(i)
			if isSame {
				copy(row, same.Row(i))
				continue
			}
			for j, v := range from.Row(i) {
				row[j] = To(v)
			}
		}
	})
}

// eachNonZero visits a on the calling goroutine: a matrix of an unknown type may not be safe for more.
func eachNonZero(a mat.Matrix, visit func(i, j int, v float64)) {
	switch a := a.(type) {
	case mat.Untransposer:
		eachNonZero(a.Untranspose(), func(i, j int, v float64) { visit(j, i, v) })
		return
	case mat.NonZeroDoer:
		a.DoNonZero(visit)
		return
	}
	rows, cols := a.Dims()
	for i := range rows {
		interrupt.Check()
		for j := range cols {
			if v := a.At(i, j); v != 0 {
				visit(i, j, v)
			}
		}
	}
}
