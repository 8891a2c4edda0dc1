package linalg

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
)

func copyOf[T simd.Float](a mat.Matrix) simd.Block[T] {
	b := simd.NewBlock[T](a.Dims())
	for i := range b.Rows {
		interrupt.Check()
		for j := range b.Cols {
			b.Data[i*b.Stride+j] = T(a.At(i, j))
		}
	}
	return b
}
