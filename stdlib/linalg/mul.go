package linalg

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/internal/pool"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
	"github.com/gophernb/gophernb/stdlib/par"
)

// Mul returns a·b. It is the top rung: parallel, tiled and vectorised. It panics if the shapes do not match.
//
// It tiles for each level of memory, after Goto and van de Geijn. A block of b is packed, and stays in the L2 cache.
// Six rows of a stay in the cache while they meet all of that block. A tile of c stays in registers:
// it has six rows, and is a cache line wide, or four with AVX-512.
func Mul(a, b mat.Matrix) *mat.Dense {
	m, _, n := productShape(a, b)
	c := blankBlock[float64](m, n)
	mul64(c, a, b)
	return dense(c)
}

// Mul32 is [Mul] in float32, to which it rounds operands that are not [Dense32].
func Mul32(a, b mat.Matrix) *Dense32 {
	m, _, n := productShape(a, b)
	c := blankBlock[float32](m, n)
	multiply(c, operandOf[float32](a), operandOf[float32](b))
	return dense32(c)
}

// MulTo is [Mul] into a matrix or a view that has the product's shape, and may overlap a or b.
func MulTo(c *mat.Dense, a, b mat.Matrix) {
	m, _, n := productShape(a, b)
	if rows, cols := c.Dims(); rows != m || cols != n {
		panic(shapeError("a %d×%d product does not fit a %d×%d matrix", m, n, rows, cols))
	}
	mul64(operandOf[float64](c).Block, a, b)
}

func productShape(a, b mat.Matrix) (m, k, n int) {
	m, k = a.Dims()
	rows, n := b.Dims()
	if k != rows {
		panic(shapeError("cannot multiply %d×%d by %d×%d: the first has %d columns and the second %d rows",
			m, k, rows, n, k, rows))
	}
	if m == 0 || k == 0 || n == 0 {
		panic(shapeError("cannot multiply an empty matrix"))
	}
	return m, k, n
}

func mul64(c simd.Block[float64], a, b mat.Matrix) {
	right := operandOf[float64](b)
	if s := sparseOf(a); s != nil {
		s.mul(c, apart(right, c).rowMajor())
		return
	}
	left := operandOf[float64](a)
	switch { // a product with a vector is bound by memory, and gains nothing from packing
	case c.Cols == 1 && c.Stride == 1:
		matVec(c.Data[:c.Rows], apart(left, c), gapless[float64](b))
	case c.Rows == 1:
		right.transposed = !right.transposed
		matVec(c.Row(0), apart(right, c), gapless[float64](a))
	default:
		multiply(c, apart(left, c), apart(right, c))
	}
}

// apart returns o, or a copy if writing to c could change it.
func apart[T simd.Float](o operand[T], c simd.Block[T]) operand[T] {
	if simd.Overlap(o.Data, c.Data) {
		fresh := blankBlock[T](o.Rows, o.Cols)
		convert(fresh, o.Block)
		o.Block = fresh
	}
	return o
}

// A packed block of b has at most blockDepth rows and blockPanels panels of columns. That is 384 KB.
const blockDepth, blockPanels = 256, 24

// multiply sets c to a·b, on as many workers as it is worth.
func multiply[T simd.Float](c simd.Block[T], left, b operand[T]) {
	a := left.rowMajor()
	if worth := float64(c.Rows) * float64(c.Cols) * float64(a.Cols) / (16 * grain); worth >= 2 {
		multiplyOn(int(min(worth, float64(pool.Current().Workers()))), c, a, b)
	} else {
		multiplyHere(simd.Set, c, a, b)
	}
}

// multiplyOn cuts c into tiles for the workers, which need nothing from each other.
func multiplyOn[T simd.Float](workers int, c, a simd.Block[T], b operand[T]) {
	width, widest := simd.TileCols[T](), blockPanels*simd.Width[T]()
	// Each tile packs its own columns of b, so tall tiles pack least.
	// The number of tiles should be a multiple of the number of workers.
	units, strips := (c.Cols+width-1)/width, (c.Rows+simd.TileRows-1)/simd.TileRows
	across, down := (c.Cols+widest-1)/widest, 1
	if across >= workers {
		across = roundUp(across, workers)
	} else {
		down = workers / across
		for across*down%workers != 0 && across*down < 4*workers {
			down++
		}
		down = min(down, strips)
		workers = min(workers, across*down)
	}
	// The last tiles are cut up further, so that the workers end together though one may be slower.
	early, cuts := across*down-workers, min(4, max(1, c.Rows/down/256))
	par.For(early+workers*cuts, func(t int) {
		i, k := share(strips, down, t%down, simd.TileRows, c.Rows)
		if late := t - early; late >= 0 {
			t = early + late/cuts
			i, k = share(strips, down*cuts, t%down*cuts+late%cuts, simd.TileRows, c.Rows)
		}
		j, l := share(units, across, t/down, width, c.Cols)
		multiplyHere(simd.Set, c.Slice(i, k, j, l), a.Slice(i, k, 0, a.Cols), b.part(0, a.Cols, j, l))
	}, par.Dynamic(1))
}

// share returns the bounds of part i, when units of a size are dealt evenly into parts. The last unit ends at end.
func share(units, parts, i, size, end int) (lo, hi int) {
	return units * i / parts * size, min(end, units*(i+1)/parts*size)
}

// part returns rows i up to k and columns j up to l.
func (o operand[T]) part(i, k, j, l int) operand[T] {
	if o.transposed {
		return operand[T]{o.Slice(j, l, i, k), true}
	}
	return operand[T]{o.Slice(i, k, j, l), false}
}

// multiplyHere sets c to a·b, or adds or subtracts that, on the calling goroutine.
func multiplyHere[T simd.Float](mode simd.Mode, c, a simd.Block[T], b operand[T]) {
	if !b.transposed && a.Cols <= blockDepth && len(b.Data) <= 2048 && c.Rows <= 256 { // b fits in L1 as it is
		simd.Product(mode, c, a, simd.InPlace(b.Block))
		return
	}
	const rowsAtOnce = 32 * simd.TileRows // about a millisecond's work
	room := borrowRoom[T]()
	defer rooms[simd.Size[T]()/8].Put(room)
	layers, most := (a.Cols+blockDepth-1)/blockDepth, blockPanels*simd.Width[T]()
	for j := 0; j < c.Cols; j += most {
		l, mode := min(j+most, c.Cols), mode
		for layer := range layers {
			p, q := share(a.Cols, layers, layer, 1, a.Cols)
			pack := simd.Pack[T]
			if b.transposed {
				pack = simd.PackTransposed[T]
			}
			panels := pack(*room, b.part(p, q, j, l).Block)
			for i := 0; i < c.Rows; i += rowsAtOnce {
				interrupt.Check()
				k := min(i+rowsAtOnce, c.Rows)
				simd.Product(mode, c.Slice(i, k, j, l), a.Slice(i, k, p, q), panels)
			}
			mode = max(mode, simd.Add) // After the first layer, Set becomes Add.
		}
	}
}

// rooms holds space for packed blocks, of float32 and of float64.
var rooms [2]sync.Pool

func borrowRoom[T simd.Float]() *[]T {
	if room, ok := rooms[simd.Size[T]()/8].Get().(*[]T); ok {
		return room
	}
	room := simd.Blank[T]((blockDepth | 1) * blockPanels * simd.Width[T]())
	return &room
}

// MulBy returns a·b by a function that adds a·b to c, where a is m×k, b is k×n, and all are stored by rows.
// The function must not change a or b. MulBy panics if the shapes do not match.
func MulBy(a, b mat.Matrix, rung func(c, a, b []float64, m, k, n int)) *mat.Dense {
	return dense(climb(a, b, rung))
}

// MulBy32 is [MulBy] in float32.
func MulBy32(a, b mat.Matrix, rung func(c, a, b []float32, m, k, n int)) *Dense32 {
	return dense32(climb(a, b, rung))
}

// climb runs one rung of the ladder on plain slices.
func climb[T simd.Float](a, b mat.Matrix, rung func(c, a, b []T, m, k, n int)) simd.Block[T] {
	m, k, n := productShape(a, b)
	c := newBlock[T](m, n)
	rung(c.Data, gapless[T](a), gapless[T](b), m, k, n)
	return c
}

// gapless returns the elements of a, row after row.
func gapless[T simd.Float](a mat.Matrix) []T {
	if b := operandOf[T](a).rowMajor(); b.Stride == b.Cols {
		return b.Data
	}
	return copyOf[T](a).Data
}
