package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// framed returns a matrix of drawn numbers within a frame of NaNs, which spoil any result that reads them.
func framed[T Float](rows, cols int, draw func() T) (inner Block[T], whole []T) {
	stride := cols + 3
	whole = slices.Repeat([]T{T(math.NaN())}, (rows+2)*stride)
	inner = Block[T]{rows + 2, stride, stride, whole}.Slice(1, rows+1, 1, cols+1)
	for i := range rows {
		for j := range cols {
			inner.Row(i)[j] = draw()
		}
	}
	return inner, whole
}

func naiveProduct[T Float](mode Mode, c, a, b Block[T]) {
	for i := range c.Rows {
		for j, old := range c.Row(i) {
			var sum T
			for k, v := range a.Row(i) {
				sum += v * b.Row(k)[j]
			}
			c.Row(i)[j] = [...]T{Set: sum, Add: old + sum, Subtract: old - sum}[mode]
		}
	}
}

func TestProduct(t *testing.T) {
	EachPath(func() {
		t.Run(Name(), func(t *testing.T) {
			checkEveryTile[float64](t)
			checkEveryTile[float32](t)
			checkRounding[float64](t)
			checkRounding[float32](t)
		})
	})
}

// checkEveryTile tries every number of rows and columns up to two whole tiles and more.
// Small whole numbers give the same sum in any order.
func checkEveryTile[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	draw := func() T { return T(rng.IntN(19) - 9) }
	for m := 1; m <= 2*TileRows+1; m++ {
		for n := 1; n <= 2*TileCols[T]()+2*Width[T](); n++ {
			k, mode := 1+rng.IntN(13), Mode(rng.IntN(3))
			a, _ := framed(m, k, draw)
			b, _ := framed(k, n, draw)
			c, whole := framed(m, n, draw)
			before := slices.Clone(whole)
			naiveProduct(mode, c, a, b)
			want := slices.Clone(whole)
			room := make([]T, (k+1)*(n+Width[T]()))
			for _, panels := range []Panels[T]{InPlace(b), Pack(room, b)} {
				copy(whole, before)
				Product(mode, c, a, panels)
				if slices.Compare(whole, want) != 0 {
					t.Fatalf("%T, mode %d: wrong for %d×%d×%d", whole, mode, m, k, n)
				}
			}
		}
	}
}

// checkRounding checks that an element is the same wherever it lies in a tile.
// Otherwise a product would depend on how it is shared among the cores.
func checkRounding[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	draw := func() T { return T(rng.NormFloat64()) }
	m, k, n := TileRows+2, 37, TileCols[T]()+Width[T]()+5
	a, _ := framed(m, k, draw)
	b, _ := framed(k, n, draw)
	c, alone := NewBlock[T](m, n), NewBlock[T](1, 1)
	Product(Set, c, a, InPlace(b))
	for i := range m {
		for j, got := range c.Row(i) {
			Product(Set, alone, a.Slice(i, i+1, 0, k), InPlace(b.Slice(0, k, j, j+1)))
			if got != alone.Data[0] {
				t.Fatalf("element (%d, %d) is %v in a tile, and %v alone", i, j, got, alone.Data[0])
			}
		}
	}
}

func TestSpinCountsInProportion(t *testing.T) {
	EachPath(func() {
		if one, many := Spin(1), Spin(1000); one < 24 || many != 1000*one {
			t.Errorf("%s: %d operations in one round, and %d in a thousand", Name(), one, many)
		}
	})
}
