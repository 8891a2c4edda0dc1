package gpu

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/linalg"
)

// Number is the types that kernels share with Go. An int is OpenCL's long.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint | ~float32 | ~float64
}

// A scalar is a type of number, with its name in OpenCL C.
type scalar struct {
	reflect.Type
	name string
}

func scalarFor[T Number](name string) scalar { return scalar{reflect.TypeFor[T](), name} }

var scalars = [...]scalar{
	scalarFor[int8]("char"), scalarFor[uint8]("uchar"),
	scalarFor[int16]("short"), scalarFor[uint16]("ushort"),
	scalarFor[int32]("int"), scalarFor[uint32]("uint"),
	scalarFor[int64]("long"), scalarFor[uint64]("ulong"),
	scalarFor[int]("long"), scalarFor[uint]("ulong"),
	scalarFor[float32]("float"), scalarFor[float64]("double"),
}

func scalarOf(kind reflect.Kind) (scalar, bool) {
	for _, s := range scalars {
		if s.Kind() == kind {
			return s, true
		}
	}
	return scalar{}, false
}

func (s scalar) size() int     { return int(s.Size()) }
func (s scalar) isFloat() bool { return s.Kind() == reflect.Float32 || s.Kind() == reflect.Float64 }

// A shape says what an array holds. A slice is one row.
type shape struct {
	element    scalar
	rows, cols int
	isMatrix   bool
}

func (s shape) len() int   { return s.rows * s.cols }
func (s shape) bytes() int { return s.len() * s.element.size() }

// matches reports whether one array can be copied to another. A slice matches any matrix with as many elements.
func (s shape) matches(t shape) bool {
	rowsDiffer := s.isMatrix && t.isMatrix && s.rows != t.rows
	return s.element.name == t.element.name && s.len() == t.len() && !rowsDiffer
}

func (s shape) String() string {
	if s.isMatrix {
		return fmt.Sprintf("%d×%d %v", s.rows, s.cols, s.element)
	}
	return fmt.Sprintf("%d %v", s.cols, s.element)
}

// An array is an argument with many numbers: a buffer, or the memory of a slice or matrix.
type array struct {
	shape
	buffer *Buffer
	host   []byte
	stride int  // bytes from one row of host to the next
	isCopy bool // host is not the caller's own memory, so writing to it is of no use
}

func arrayOf(x any) (array, error) {
	v := reflect.ValueOf(x)
	if x == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return array{}, errors.New("it is nil")
	}
	switch x := x.(type) {
	case *Buffer:
		if x.memory == nil {
			return array{}, errors.New("it is a Buffer that no device has made")
		}
		return array{shape: x.shape, buffer: x}, nil
	case *linalg.Dense32:
		return matrixOf(x.Data, x.Rows, x.Cols, x.Stride)
	case *mat.Dense:
		raw := x.RawMatrix()
		return matrixOf(raw.Data, raw.Rows, raw.Cols, raw.Stride)
	case mat.Matrix:
		var dense mat.Matrix
		if t, ok := x.(mat.Transpose); ok && reflect.TypeOf(t.Matrix) == reflect.TypeFor[*linalg.Dense32]() {
			dense = linalg.To32(x)
		} else {
			dense = mat.DenseCopyOf(x)
		}
		a, err := arrayOf(dense)
		a.isCopy = true
		return a, err
	}
	if v.Kind() == reflect.Slice {
		if element, ok := scalarOf(v.Type().Elem().Kind()); ok {
			size := v.Len() * element.size()
			host := unsafe.Slice((*byte)(v.UnsafePointer()), size)
			return array{shape: shape{element, 1, v.Len(), false}, host: host, stride: size}, nil
		}
	}
	return array{}, fmt.Errorf("it is a %T, which is not a slice of numbers, a matrix or a *gpu.Buffer", x)
}

func matrixOf(data any, rows, cols, stride int) (array, error) {
	a, err := arrayOf(data)
	length := 0
	if rows > 0 && cols > 0 {
		length = (rows-1)*stride + cols
	}
	if err != nil || rows < 0 || cols < 0 || stride < cols || length > a.len() {
		const format = "it is a %d×%d matrix with stride %d, which its %d elements do not make"
		return array{}, fmt.Errorf(format, rows, cols, stride, a.len())
	}
	size := a.element.size()
	return array{shape: shape{a.element, rows, cols, true}, host: a.host[:length*size], stride: stride * size}, nil
}

// resultOf is arrayOf for an argument that will be written.
func resultOf(x any) (array, error) {
	a, err := arrayOf(x)
	if a.isCopy {
		const allowed = "a slice, a *mat.Dense, a *linalg.Dense32 or a *gpu.Buffer"
		return array{}, fmt.Errorf("it is a %T, and only %s can take a result", x, allowed)
	}
	return a, err
}

// isPacked reports whether the rows of host follow each other without gaps. The rows of a view have gaps.
func (a array) isPacked() bool { return len(a.host) == a.bytes() }

// eachRun calls f for each contiguous part of host, with the matching part of packed.
// Packed stands for the array without its gaps, from the given offset on.
func (a array) eachRun(offset int, packed []byte, f func(host, packed []byte)) {
	width := a.cols * a.element.size()
	for len(packed) > 0 {
		row, col := offset/width, offset%width
		n := min(width-col, len(packed))
		f(a.host[row*a.stride+col:][:n], packed[:n])
		offset, packed = offset+n, packed[n:]
	}
}

func (a array) start() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(a.host))) }

// sameHost reports whether a and b are the very same slice or matrix.
func (a array) sameHost(b array) bool {
	return a.buffer == nil && b.buffer == nil && a.start() == b.start() && a.shape == b.shape && a.stride == b.stride
}

// overlaps reports whether the host memory from a's first element to its last meets that of b.
func (a array) overlaps(b array) bool {
	return max(a.start(), b.start()) < min(a.start()+uintptr(len(a.host)), b.start()+uintptr(len(b.host)))
}
