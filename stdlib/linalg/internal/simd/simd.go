// Package simd has the inner loops of linalg. Each runs on one core, and comes in Go for any processor and in
// AVX2 assembly, which the command in gen writes. The matrix product also comes in AVX-512 and in NEON.
package simd

//go:generate go run ./gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg simd

import (
	"math"
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// These say which assembly is in use.
var (
	AVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA && runtime.GOARCH == "amd64"
	AVX512 = AVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
	NEON   = runtime.GOARCH == "arm64"
)

// EachPath calls f with each kind of assembly that this processor has in use, and then with none. It is for tests.
func EachPath(f func()) {
	for _, inUse := range []*bool{&AVX512, &AVX2, &NEON} {
		if *inUse {
			f()
			*inUse = false
			defer func() { *inUse = true }()
		}
	}
	f()
}

// Name names the instructions that [Product] uses.
func Name() string {
	switch {
	case AVX512:
		return "AVX-512"
	case AVX2:
		return "AVX2+FMA"
	case NEON:
		return "NEON"
	}
	return "portable"
}

// A Float is an element of a vector or a matrix.
type Float interface{ float32 | float64 }

// Line is the size of a cache line in bytes.
const Line = 64

// Size returns the size of a T in bytes.
func Size[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// Width returns how many Ts fill a cache line.
func Width[T Float]() int { return Line / Size[T]() }

func address[T any](s []T) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(s))) }

var masks = [2 * Line / 8]int64{-1, -1, -1, -1, -1, -1, -1, -1}

// mask returns a cache line whose first n Ts have all bits set.
func mask[T Float](n int) *byte { return (*byte)(unsafe.Add(unsafe.Pointer(&masks), Line-n*Size[T]())) }

// Overlap reports whether x and y share memory.
func Overlap[T Float](x, y []T) bool {
	p, q := uintptr(unsafe.Pointer(address(x))), uintptr(unsafe.Pointer(address(y)))
	return len(x) > 0 && len(y) > 0 && p < q+uintptr(len(y)*Size[T]()) && q < p+uintptr(len(x)*Size[T]())
}

// Dot returns the dot product of x and the start of y.
func Dot[T Float](x, y []T) T {
	y = y[:len(x)]
	switch {
	case !AVX2 || len(x) < 4:
		return DotUnrolled(x, y)
	case Size[T]() == 8:
		return T(dot64(address(x), address(y), len(x), mask[T](len(x)%4)))
	}
	return T(dot32(address(x), address(y), len(x), mask[T](len(x)%8)))
}

// DotUnrolled is [Dot] in scalar code, with four sums that do not wait for each other.
func DotUnrolled[T Float](x, y []T) T {
	var s0, s1, s2, s3 T
	y = y[:len(x)]
	i := 0
	for ; i < len(x)-3; i += 4 {
		s0 += x[i] * y[i]
		s1 += x[i+1] * y[i+1]
		s2 += x[i+2] * y[i+2]
		s3 += x[i+3] * y[i+3]
	}
	for ; i < len(x); i++ {
		s0 += x[i] * y[i]
	}
	return s0 + s1 + (s2 + s3)
}

// Swap exchanges x and the start of y. Meanwhile it prefetches next, which the caller will swap soon.
func Swap(x, y, next []float64) {
	y, i := y[:len(x)], 0
	if AVX2 && len(x) >= 8 {
		swap(&x[0], &y[0], unsafe.SliceData(next), len(x)/8)
		i = len(x) &^ 7
	}
	for ; i < len(x); i++ {
		x[i], y[i] = y[i], x[i]
	}
}

// Magnitudes returns the sum of the magnitudes in x, and the largest that is not NaN.
func Magnitudes(x []float64) (sum, largest float64) {
	if AVX2 && len(x) >= 8 {
		sum, largest = magnitudes(&x[0], len(x)/8)
		x = x[len(x)&^7:]
	}
	for _, v := range x {
		v = math.Abs(v)
		sum += v
		if v > largest {
			largest = v
		}
	}
	return sum, largest
}

// MatVec sets y to a·x.
func MatVec(y []float64, a Block[float64], x []float64) {
	i := 0
	x = x[:a.Cols]
	if AVX2 && a.Cols > 0 {
		for ; i+4 <= a.Rows; i += 4 {
			rows := a.Slice(i, i+4, 0, a.Cols)
			dot4(&y[i : i+4][0], &rows.Data[0], 8*a.Stride, &x[0], a.Cols, mask[float64](a.Cols%4))
		}
	}
	for ; i < a.Rows; i++ {
		y[i] = Dot(a.Row(i), x)
	}
}

// Sparse sets y[i] to the sum of values[p]·x[cols[p]] for p from starts[i] up to starts[i+1].
// The caller vouches that starts does not fall, and that all those indexes are in range.
func Sparse(y []float64, starts, cols []int32, values, x []float64) {
	starts = starts[:len(y)+1]
	if AVX2 {
		sparse(unsafe.SliceData(y), len(y), &starts[0],
			unsafe.SliceData(cols), unsafe.SliceData(values), unsafe.SliceData(x))
		return
	}
	for i := range y {
		sum, row := 0.0, values[starts[i]:starts[i+1]]
		for p, j := range cols[starts[i]:starts[i+1]] {
			sum += row[p] * x[j]
		}
		y[i] = sum
	}
}
