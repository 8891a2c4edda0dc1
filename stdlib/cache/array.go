package cache

import (
	"fmt"
	"math"
	"reflect"
)

// An Array is a traced array of float64.
type Array struct {
	*Region
	// Data holds the values. Using it directly, as to fill the array, is not traced.
	Data []float64
}

// Array returns a traced array of n zeros.
func (m *Machine) Array(name string, n int) *Array {
	r := m.Region(name, n, 8)
	return &Array{r, make([]float64, n)}
}

// At reads element i.
func (a *Array) At(i int) float64 {
	a.check(i)
	if a.enqueue(i, a.base+8*i) {
		a.drain(a.base+8*i, 8, false)
	}
	return a.Data[i]
}

// Set writes element i.
func (a *Array) Set(i int, value float64) {
	a.check(i)
	if a.enqueue(i, a.base+8*i) {
		a.drain(a.base+8*i, 8, true)
	}
	a.Data[i] = value
}

// Add reads element i and then writes it: two accesses, between which another core may come.
func (a *Array) Add(i int, delta float64) { a.Set(i, a.At(i)+delta) }

// A Matrix is a traced matrix of float64, stored row after row.
type Matrix struct {
	*Region
	// Data holds the values, by row and column. Using it directly is not traced.
	Data [][]float64
}

// Matrix returns a traced matrix of zeros.
func (m *Machine) Matrix(name string, rows, columns int) *Matrix {
	return m.PaddedMatrix(name, rows, columns, 0)
}

// PaddedMatrix returns a matrix with the given number of unused elements after each row.
func (m *Machine) PaddedMatrix(name string, rows, columns, padding int) *Matrix {
	const most = math.MaxInt32 / 2
	within("the number of rows of "+name, rows, 1, most)
	within("the number of columns of "+name, columns, 1, most)
	within("the padding of "+name, padding, 0, most)
	a := &Matrix{m.Region(name, rows*(columns+padding), 8), make([][]float64, rows)}
	a.columns, a.stride = columns, columns+padding
	// Store the real rows an odd number of cache lines apart. Otherwise the simulator itself would
	// suffer the conflict misses that it simulates.
	apart := columns
	if columns >= 64 {
		apart = (columns+7)/8*8 | 8
	}
	values := make([]float64, rows*apart)
	for i := range a.Data {
		a.Data[i] = values[i*apart:][:columns:columns]
	}
	return a
}

// Size returns the numbers of rows and columns.
func (a *Matrix) Size() (rows, columns int) { return len(a.Data), a.columns }

func (a *Matrix) index(i, j int) int {
	if uint(i) >= uint(len(a.Data)) || uint(j) >= uint(a.columns) {
		panic(&outsideMatrix{a, i, j})
	}
	return i*a.stride + j
}

// At reads the element in row i and column j.
func (a *Matrix) At(i, j int) float64 {
	if k := a.index(i, j); a.enqueue(k, a.base+8*k) {
		a.drain(a.base+8*k, 8, false)
	}
	return a.Data[i][j]
}

// Set writes the element in row i and column j.
func (a *Matrix) Set(i, j int, value float64) {
	if k := a.index(i, j); a.enqueue(k, a.base+8*k) {
		a.drain(a.base+8*k, 8, true)
	}
	a.Data[i][j] = value
}

// Add reads an element and then writes it.
func (a *Matrix) Add(i, j int, delta float64) { a.Set(i, j, a.At(i, j)+delta) }

// Watch starts to record the accesses to the line of an element. The machine needs several cores.
func (a *Matrix) Watch(i, j int) *History { return a.Region.Watch(a.index(i, j)) }

// outsideMatrix is the error for an index out of range. It builds its text on demand, so that index can be inlined.
type outsideMatrix struct {
	a    *Matrix
	i, j int
}

func (e *outsideMatrix) Error() string {
	rows, columns := e.a.Size()
	return fmt.Sprintf("cache: %s[%d, %d] is out of range: the matrix is %d × %d", e.a.name, e.i, e.j, rows, columns)
}

// A Slice is a traced array of any type. An access is to a whole element.
type Slice[T any] struct {
	*Region
	// Data holds the values. Using it directly is not traced.
	Data []T
}

// Trace puts a slice into a machine's memory. The values stay in data.
func Trace[T any](m *Machine, name string, data []T) Slice[T] {
	return Slice[T]{m.Region(name, len(data), int(reflect.TypeFor[T]().Size())), data}
}

// At reads element i.
func (s Slice[T]) At(i int) T {
	s.Read(i)
	return s.Data[i]
}

// Set writes element i.
func (s Slice[T]) Set(i int, value T) {
	s.Write(i)
	s.Data[i] = value
}
