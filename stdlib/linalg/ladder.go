package linalg

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/par"
)

// The lower rungs of the matrix product. Each adds a·b to c, where a is m×k, b is k×n, and all are stored by rows.

// serial is the definition. Its inner loop walks down a column of b, and so uses one element of each cache line.
func serial[T float32 | float64](c, a, b []T, m, k, n int) {
	for i := range m {
		productRow(c[i*n:(i+1)*n], a[i*k:(i+1)*k], b)
	}
}

// parallel shares out the rows of c. No two threads write the same element, so there is nothing to lock.
func parallel[T float32 | float64](c, a, b []T, m, k, n int) {
	par.For(m, func(i int) {
		productRow(c[i*n:(i+1)*n], a[i*k:(i+1)*k], b)
	})
}

func productRow[T float32 | float64](c, a, b []T) {
	for j := range c {
		interrupt.Check()
		var sum T
		for p := range a {
			sum += a[p] * b[p*len(c)+j]
		}
		c[j] += sum
	}
}

// tiled shares out tiles of c, and multiplies tile by tile, so that an element is used many times while it is
// in the cache. Its inner loop runs along rows, and adds four rows of b to one row of c.
func tiled[T float32 | float64](c, a, b []T, m, k, n int) {
	const tile = 96
	down, across := (m+tile-1)/tile, (n+tile-1)/tile
	par.For(down*across, func(t int) {
		i0, j0 := t/across*tile, t%across*tile
		i1, j1 := min(i0+tile, m), min(j0+tile, n)
		for p0 := 0; p0 < k; p0 += tile {
			interrupt.Check()
			p1 := min(p0+tile, k)
			for i := i0; i < i1; i++ {
				addRows(c[i*n+j0:i*n+j1], a[i*k+p0:i*k+p1], b[p0*n+j0:], n)
			}
		}
	}, par.Dynamic(1))
}

// addRows adds a[p] times row p of b to c, for each p. The rows of b start n elements apart.
func addRows[T float32 | float64](c, a, b []T, n int) {
	p := 0
	for ; p+4 <= len(a); p += 4 {
		a0, a1, a2, a3 := a[p], a[p+1], a[p+2], a[p+3]
		b0, b1, b2, b3 := b[p*n:][:len(c)], b[(p+1)*n:][:len(c)], b[(p+2)*n:][:len(c)], b[(p+3)*n:][:len(c)]
		for j := range c {
			c[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
		}
	}
	for ; p < len(a); p++ {
		for j := range c {
			c[j] += a[p] * b[p*n+j]
		}
	}
}

// MulSerial returns a·b by three nested loops on one core. Like the other rungs, it panics if the shapes do not match.
func MulSerial(a, b mat.Matrix) *mat.Dense { return MulBy(a, b, serial[float64]) }

// MulParallel is [MulSerial] with the outer loop on all cores.
func MulParallel(a, b mat.Matrix) *mat.Dense { return MulBy(a, b, parallel[float64]) }

// MulTiled is [MulParallel] in tiles that fit the cache. The next rung is [Mul].
func MulTiled(a, b mat.Matrix) *mat.Dense { return MulBy(a, b, tiled[float64]) }

// MulSerial32 is [MulSerial] in float32.
func MulSerial32(a, b mat.Matrix) *Dense32 { return MulBy32(a, b, serial[float32]) }

// MulParallel32 is [MulParallel] in float32.
func MulParallel32(a, b mat.Matrix) *Dense32 { return MulBy32(a, b, parallel[float32]) }

// MulTiled32 is [MulTiled] in float32.
func MulTiled32(a, b mat.Matrix) *Dense32 { return MulBy32(a, b, tiled[float32]) }
