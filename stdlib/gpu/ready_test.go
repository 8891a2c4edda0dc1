package gpu

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/linalg"
)

// whole returns a view of small whole numbers, whose sums of products are exact in any order, even in float32.
func whole(r *rand.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows+1, cols+2, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return float64(r.IntN(17) - 8) }, m)
	return m.Slice(1, rows+1, 1, cols+1).(*mat.Dense)
}

func poisoned(rows, cols int) *linalg.Dense32 {
	return linalg.NewDense32(rows, cols, slices.Repeat([]float32{float32(math.NaN())}, rows*cols))
}

func TestEveryRungAgreesWithGonum(t *testing.T) {
	d, r := device(t), rand.New(rand.NewPCG(1, 2))
	sizes := [][3]int{{1, 1, 1}, {1, 301, 1}, {131, 1, 67}, {65, 129, 17}, {130, 36, 132}, {20, 4, 4}}
	for range 6 {
		sizes = append(sizes, [3]int{1 + r.IntN(150), 1 + r.IntN(150), 1 + r.IntN(150)})
	}
	if d.Kind != CPU { // enough for the largest tiles, and for several bands
		sizes = append(sizes, [][3]int{
			{2001, 77, 2003}, {2000, 76, 2004}, {1501, 35, 1403}, {1500, 36, 1400},
			{1_100_000, 3, 2}, {2, 3, 1_100_000},
		}...)
	}
	for _, s := range sizes {
		a, b := whole(r, s[0], s[1]), whole(r, s[1], s[2])
		var want mat.Dense
		want.Mul(a, b)
		for _, rung := range append(Ladder(), Fastest) {
			c := upload(d, poisoned(s[0], s[2]))
			timing := must(d.MulInto(c, linalg.To32(a), linalg.To32(b), rung))
			got := poisoned(s[0], s[2])
			must(c.Read(got))
			c.Free()
			if !mat.Equal(got, &want) || timing.Operations != float64(2*s[0]*s[1]*s[2]) {
				t.Errorf("rung %q is wrong for %v", rung, s)
			}
		}
		if d.Float64 {
			if got, _, err := d.Mul(b.T(), a.T()); err != nil || !mat.Equal(got.T(), &want) {
				t.Errorf("Mul is wrong for %v: %v", s, err)
			}
		}
	}
}

func TestAnInfinityStaysInItsRowAndColumn(t *testing.T) {
	d, r := device(t), rand.New(rand.NewPCG(3, 4))
	a, b := linalg.To32(whole(r, 5, 7)), linalg.To32(whole(r, 7, 3))
	a.Set(1, 0, float32(math.Inf(1)))
	b.Set(6, 0, float32(math.Inf(1)))
	for _, rung := range append(Ladder(), Fastest) {
		c := poisoned(5, 3)
		must(d.MulInto(c, a, b, rung))
		for i, v := range c.Data {
			if finite := v-v == 0; finite == (i/3 == 1 || i%3 == 0) {
				t.Errorf("rung %q: element %d is %v", rung, i, v)
			}
		}
	}
}

func TestProductsOfNothingAndInPlace(t *testing.T) {
	d := device(t)
	c := poisoned(2, 2)
	must(d.MulInto(c, &linalg.Dense32{Rows: 2}, &linalg.Dense32{Cols: 2, Stride: 2}, Fastest))
	wantEqual(t, c.Data, 0, 0, 0, 0)
	if c, _, err := d.Mul32(&linalg.Dense32{Cols: 2, Stride: 2}, c); err != nil || c.Cols != 2 {
		t.Error(c, err)
	}
	copy(c.Data, []float32{1, 2, 3, 4})
	must(d.MulInto(c, c, c, Fastest))
	wantEqual(t, c.Data, 7, 10, 15, 22)
}

func TestProductsRefuseMismatches(t *testing.T) {
	d := device(t)
	m, square := linalg.NewDense32(2, 3, nil), upload(d, linalg.NewDense32(2, 2, nil))
	defer square.Free()
	_, _, mulErr := d.Mul32(m, m)
	_, _, matVecErr := d.MatVec32(m, []float32{1, 2})
	if !errors.Is(mulErr, linalg.ErrShape) || !errors.Is(matVecErr, linalg.ErrShape) {
		t.Error(mulErr, matVecErr)
	}
	wantError(t, failure(d.MulInto(m, square, mat.NewDense(2, 3, nil), Fastest)), "c holds float32 but b holds float64")
	wantError(t, failure(d.MulInto(square, square, square, Fastest)), "c and a are one buffer")
	wantError(t, failure(d.MulInto(m, square, m, "magic")), "no rung", "tiled")
	wantError(t, failure(d.MatVecInto([]int{1}, m, nil)), "y holds int")
}

func TestMatVecAgreesWithGonum(t *testing.T) {
	d, r := device(t), rand.New(rand.NewPCG(5, 6))
	for _, s := range [][2]int{{1, 1}, {301, 3}, {7, 129}, {33, 5003}, {1, 70001}} {
		a, x := whole(r, s[0], s[1]), mat.Row(nil, 0, whole(r, 1, s[1]))
		var want mat.VecDense
		want.MulVec(a, mat.NewVecDense(s[1], x))
		got, _, err := d.MatVec32(a, linalg.To32(mat.NewDense(1, s[1], x)).Data)
		if err != nil || !mat.Equal(linalg.NewDense32(s[0], 1, got), &want) {
			t.Errorf("MatVec32 is wrong for %v: %v", s, err)
		}
		if d.Float64 {
			if got, _, err := d.MatVec(a, x); err != nil || !slices.Equal(got, want.RawVector().Data) {
				t.Errorf("MatVec is wrong for %v: %v", s, err)
			}
		}
	}
}

func reduced[T Number](d *Device, op Op, xs []T) T {
	result, _, err := Reduce(d, op, xs)
	return must(result, err)
}

func checkReduce[T Number](t *testing.T, d *Device, random func() T, ops ...Op) {
	for _, n := range []int{1, 7, 4097, 8193, 100_003} {
		xs, sum := make([]T, n), T(0)
		for i := range xs {
			xs[i] = random()
			sum += xs[i]
		}
		want := map[Op]T{Sum: sum, Min: slices.Min(xs), Max: slices.Max(xs)}
		for _, op := range ops {
			if got := reduced(d, op, xs); got != want[op] {
				t.Errorf("the %s of %d %T is %v, want %v", op, n, got, got, want[op])
			}
		}
	}
}

func TestReduceAgreesWithALoop(t *testing.T) {
	d, r := device(t), rand.New(rand.NewPCG(7, 8))
	checkReduce(t, d, func() int { return int(r.Uint64()) }, Sum, Min)
	checkReduce(t, d, func() uint8 { return uint8(r.Uint64()) }, Sum, Max)
	checkReduce(t, d, func() float32 { return float32(r.IntN(200)-300) / 4 }, Min, Max)
	checkReduce(t, d, func() float32 { return float32(r.IntN(200)) / 4 }, Sum)
}

func TestReduceAtTheEdges(t *testing.T) {
	d := device(t)
	nan, minusZero := float32(math.NaN()), float32(math.Copysign(0, -1))
	for at := range 11 {
		xs := make([]float32, 11)
		xs[at] = minusZero
		low, high := float64(reduced(d, Min, xs)), float64(reduced(d, Max, xs))
		if !math.Signbit(low) || math.Signbit(high) {
			t.Error("with -0 at", at, "they are", low, high)
		}
		xs[at] = nan
		low, high = float64(reduced(d, Min, xs)), float64(reduced(d, Max, xs))
		if !math.IsNaN(low) || !math.IsNaN(high) {
			t.Error("with NaN at", at, "they are", low, high)
		}
	}
	// A loop stops growing at 2²⁴. This also takes three rounds on a CPU.
	ones := slices.Repeat([]float32{1}, 1<<24+4096)
	wantEqual(t, []float32{reduced(d, Sum, ones), reduced(d, Sum, ones[:0])}, 1<<24+4096, 0)
	wantError(t, failure(d.ReduceInto(ones[:1], Min, ones[:0])), "no elements have no min")
	wantError(t, failure(d.ReduceInto(ones[:1], "mean", ones)), `no operation "mean"`)
	wantError(t, failure(d.ReduceInto([]float64{0}, Sum, ones)), "is 1 float32, not 1 float64")
}

// A CPU can run what is meant for a GPU, so these kernels are tested where there is none.
func TestTheGPUsKernelsOnACPU(t *testing.T) {
	d := device(t)
	if d.Kind != CPU {
		t.Skip("the other tests have run them")
	}
	units := d.Units
	d.Kind, d.Units = DiscreteGPU, 1
	defer func() { d.Kind, d.Units = CPU, units }()
	r := rand.New(rand.NewPCG(9, 10))
	a, x := whole(r, 9, 1031), whole(r, 1031, 1)
	var want mat.Dense
	want.Mul(a, x)
	got, _, err := d.MatVec32(a, linalg.To32(x).Data)
	if err != nil || !mat.Equal(linalg.NewDense32(9, 1, got), &want) {
		t.Error("MatVec32 is wrong:", err)
	}
	a, b := whole(r, 130, 19), whole(r, 19, 131) // four of the largest tiles
	want.Reset()
	want.Mul(a, b)
	if got, _, err := d.Mul32(a, b); err != nil || !mat.Equal(got, &want) {
		t.Error("Mul32 is wrong:", err)
	}
	checkReduce(t, d, func() int32 { return int32(r.Uint64()) }, Sum, Min)
}
