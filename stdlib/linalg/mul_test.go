package linalg

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// framed returns a random view whose surroundings are NaN, which spoil any result that reads them.
func framed(rng *rand.Rand, rows, cols int) (view, whole *mat.Dense) {
	i, j := rng.IntN(3), rng.IntN(4)
	whole = mat.NewDense(rows+3, cols+5, slices.Repeat([]float64{math.NaN()}, (rows+3)*(cols+5)))
	view = whole.Slice(i, i+rows, j, j+cols).(*mat.Dense)
	view.Copy(Random(rows, cols, int(rng.Uint64())))
	return view, whole
}

// opaque hides how a matrix is stored.
type opaque struct{ mat.Matrix }

// anyMatrix returns a random matrix, stored in a random way.
func anyMatrix(rng *rand.Rand, rows, cols int) mat.Matrix {
	view, _ := framed(rng, rows, cols)
	switch rng.IntN(12) {
	case 0, 1, 2:
		return anyMatrix(rng, cols, rows).T()
	case 3:
		return Random(rows, cols, int(rng.Uint64()))
	case 4:
		return To32(Random(rows+1, cols+2, int(rng.Uint64()))).Slice(1, rows+1, 1, cols+1)
	case 5:
		return opaque{view}
	case 6:
		view.Apply(func(_, _ int, v float64) float64 { return v * float64(rng.IntN(2)) }, view)
		return CSROf(view)
	case 7:
		if cols == 1 {
			return view.ColView(0)
		}
		if rows == cols {
			return mat.NewSymDense(rows, Random(rows, rows, int(rng.Uint64())).RawMatrix().Data)
		}
	}
	return view
}

func anySize(rng *rand.Rand, most int) int { return 1 + rng.IntN([]int{2, 9, 40, most}[rng.IntN(4)]) }

func gonumProduct(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(mat.DenseCopyOf(opaque{a}), mat.DenseCopyOf(opaque{b}))
	return &c
}

func TestLadderAgainstGonum(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for range 300 {
			m, k, n := anySize(rng, 130), anySize(rng, 300), anySize(rng, 150)
			a, b := anyMatrix(rng, m, k), anyMatrix(rng, k, n)
			want := gonumProduct(a, b)
			for i, got := range []mat.Matrix{MulSerial(a, b), MulParallel(a, b), MulTiled(a, b), Mul(a, b),
				MulSerial32(a, b), MulParallel32(a, b), MulTiled32(a, b), Mul32(a, b)} {
				if !mat.EqualApprox(got, want, []float64{1e-12, 1e-4}[i/4]) {
					t.Fatalf("rung %d is wrong for %d×%d×%d, %T by %T", i, m, k, n, a, b)
				}
			}
		}
	})
}

func TestMulInManyBlocks(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, s := range [][3]int{{211, 263, 269}, {7, 531, 541}, {1201, 3, 131}, {517, 517, 5}, {3, 4099, 3}} {
			for range 2 {
				a, b := anyMatrix(rng, s[0], s[1]), anyMatrix(rng, s[1], s[2])
				want := gonumProduct(a, b)
				if !mat.EqualApprox(Mul(a, b), want, 1e-11) || !mat.EqualApprox(Mul32(a, b), want, 1e-3) {
					t.Fatalf("wrong for %v, %T by %T", s, a, b)
				}
			}
		}
	})
}

func TestMulToWritesOnlyItsView(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for range 200 {
			m, k, n := anySize(rng, 70), anySize(rng, 70), anySize(rng, 70)
			a, b := anyMatrix(rng, m, k), anyMatrix(rng, k, n)
			c, whole := framed(rng, m, n)
			MulTo(c, a, b)
			if !mat.EqualApprox(c, gonumProduct(a, b), 1e-12) || floats.Count(finite, whole.RawMatrix().Data) != m*n {
				t.Fatalf("wrong for %d×%d×%d, %T by %T", m, k, n, a, b)
			}
		}
	})
}

func TestResultMayOverlapOperands(t *testing.T) {
	for _, n := range []int{1, 7, 67} {
		a := Random(n, n, 1)
		want := gonumProduct(a, a.T())
		MulTo(a, a, a.T())
		if !mat.EqualApprox(a, want, 1e-12) {
			t.Errorf("MulTo in place is wrong for n = %d", n)
		}
		for _, x := range [][]float64{a.RawRowView(0), Random(1, n, 2).RawRowView(0)} {
			y := MatVec(a, x)
			MatVecTo(x, a, x)
			if !slices.Equal(x, y) {
				t.Errorf("MatVecTo in place is wrong for n = %d", n)
			}
		}
	}
}

func TestMatVecAgainstGonum(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		check := func(a mat.Matrix) {
			_, cols := a.Dims()
			x := Random(cols, 1, int(rng.Uint64()))
			want := gonumProduct(a, x).RawMatrix().Data
			for i, f := range []func(mat.Matrix, []float64) []float64{MatVecSerial, MatVecParallel, MatVec} {
				if !floats.EqualApprox(f(a, x.RawMatrix().Data), want, 1e-11) {
					t.Fatalf("rung %d is wrong for a %T of %d×%d", i, a, len(want), cols)
				}
			}
		}
		for range 300 {
			check(anyMatrix(rng, anySize(rng, 300), anySize(rng, 300)))
		}
		for _, a := range []mat.Matrix{
			Random(613, 401, 1), Random(3, 40_001, 2), Random(40_001, 3, 3),
			CSROf(Random(301, 507, 4)), NewCSR(5, 3, nil),
			mat.NewDiagDense(3, []float64{1, 2, 3}),
			mat.NewSymBandDense(3, 1, []float64{1, 2, 3, 4, 5, 0}),
			mat.NewBandDense(3, 2, 1, 0, []float64{0, 1, 2, 3, 4, 0}),
			mat.NewTriDense(2, mat.Upper, []float64{1, 2, 9, 3}),
		} {
			check(a)
			check(a.T())
		}
	})
}

func TestCSR(t *testing.T) {
	s := NewCSR(3, 4, []Entry{{2, 3, 1}, {0, 2, 5}, {2, 0, 7}, {0, 2, 1}, {1, 1, 4}, {0, 0, 2}, {1, 1, -4}})
	if got := fmt.Sprint(s.Arrays()); got != "[0 2 2 4] [0 2 0 3] [2 6 7 1]" {
		t.Errorf("got %s", got)
	}
	if p := Poisson(7); !mat.Equal(p, p.T()) || p.NonZeros() != 5*49-4*7 || mat.Sum(p) != 4*7 {
		t.Errorf("Poisson(7) is wrong: %v", p)
	}
}

func TestUnevenSparseRows(t *testing.T) {
	const n = 100_003
	var entries []Entry
	for i := range n { // an arrow, with many empty rows
		entries = append(entries, Entry{0, i, 1}, Entry{i / 3 * 3, 0, 2})
	}
	s, x := NewCSR(n, n, entries), Random(1, n, 1).RawRowView(0)
	if !floats.EqualApprox(MatVec(s, x), MatVecSerial(s, x), 1e-10) {
		t.Error("wrong product")
	}
}

func TestPanicsNameTheCause(t *testing.T) {
	a := Random(2, 3, 1)
	for want, f := range map[string]func(){
		"cannot multiply 2×3 by 2×3":             func() { Mul(a, a) },
		"has 2 columns and the second 3 rows":    func() { MulSerial32(a.T(), a.T()) },
		"an empty matrix":                        func() { Mul(&mat.Dense{}, &mat.Dense{}) },
		"a 2×2 product does not fit a 2×3":       func() { MulTo(a, a, a.T()) },
		"2×3 matrix by a vector of 2":            func() { MatVec(a, []float64{1, 2}) },
		"does not fit a vector of 0":             func() { MatVecTo(nil, a, []float64{1, 2, 3}) },
		"vectors with 1 and 0 elements":          func() { Dot([]float64{1}, nil) },
		"has 4 elements, not 1":                  func() { NewDense32(2, 2, []float32{1}) },
		"do not hold a 2×2 matrix":               func() { Mul32(&Dense32{2, 2, 2, nil}, a) },
		"has no element (2, 0)":                  func() { NewCSR(2, 2, []Entry{{2, 0, 1}}) },
		"dense 100000×100000 matrix is past the": func() { Mul(Random(100_000, 1, 1), Random(1, 100_000, 1)) },
	} {
		func() {
			defer func() {
				err, _ := recover().(error)
				wantError(t, err, nil, want)
				if errors.Is(err, ErrShape) != strings.Contains(fmt.Sprint(err), "shape") {
					t.Errorf("%v should be an ErrShape exactly if it says so", err)
				}
			}()
			f()
		}()
	}
}
