package linalg

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/internal/pool"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/linalg/internal/simd"
)

const maxSide, maxEntries = 100_000_000, 1_000_000_000

// A CSR is a sparse matrix in compressed sparse row form. It is a [mat.Matrix], and cannot be changed.
type CSR struct {
	rows, cols int
	// Row i has values[p] in column columns[p], for p from starts[i] up to starts[i+1], with the columns rising.
	// The assembly relies on these indexes, so they are never handed out.
	starts, columns []int32
	values          []float64

	transpose atomic.Pointer[CSR]
}

// An Entry is an element of a sparse matrix. Rows and columns count from 0.
type Entry struct {
	Row, Col int
	Value    float64
}

// NewCSR returns the matrix with these entries, which may come in any order. Entries in one place are added up.
// It panics if one lies outside the matrix.
func NewCSR(rows, cols int, entries []Entry) *CSR {
	must(checkSparseSize(rows, cols, len(entries)))
	s := &CSR{rows: rows, cols: cols, starts: make([]int32, rows+1)}
	s.columns, s.values = make([]int32, len(entries)), make([]float64, len(entries))
	for _, e := range entries {
		checkIndex(e.Row, e.Col, rows, cols)
		s.starts[e.Row]++
	}
	for i := range rows {
		s.starts[i+1] += s.starts[i]
	}
	// Now starts[i] is the end of row i. Filling each row backwards moves it to the row's start.
	for p, e := range slices.Backward(entries) {
		if p%grain == 0 {
			interrupt.Check()
		}
		s.starts[e.Row]--
		s.columns[s.starts[e.Row]], s.values[s.starts[e.Row]] = int32(e.Col), e.Value
	}
	s.tidy()
	return s
}

func checkSparseSize(rows, cols, entries int) error {
	switch {
	case rows < 1 || cols < 1:
		return checkSize(rows, cols)
	case max(rows, cols) > maxSide:
		return fmt.Errorf("linalg: a sparse %d×%d matrix is past the limit of %d on a side", rows, cols, maxSide)
	case entries > maxEntries:
		return fmt.Errorf("linalg: %d entries are past the limit of %d", entries, maxEntries)
	}
	return nil
}

// tidy sorts each row, adds up entries in one place, and drops zeros.
func (s *CSR) tidy() {
	var row []Entry
	end := int32(0)
	for i := range s.rows {
		if i%1024 == 0 {
			interrupt.Check()
		}
		row = row[:0]
		for p := s.starts[i]; p < s.starts[i+1]; p++ {
			row = append(row, Entry{Col: int(s.columns[p]), Value: s.values[p]})
		}
		slices.SortStableFunc(row, func(a, b Entry) int { return cmp.Compare(a.Col, b.Col) })
		s.starts[i] = end
		for p, e := range row {
			if p+1 < len(row) && row[p+1].Col == e.Col {
				row[p+1].Value += e.Value
			} else if e.Value != 0 {
				s.columns[end], s.values[end] = int32(e.Col), e.Value
				end++
			}
		}
	}
	s.starts[s.rows], s.columns, s.values = end, s.columns[:end], s.values[:end]
}

// CSROf returns the elements of a that are not zero.
func CSROf(a mat.Matrix) *CSR {
	if s := sparseOf(a); s != nil {
		return s
	}
	var entries []Entry
	eachNonZero(a, func(i, j int, v float64) { entries = append(entries, Entry{i, j, v}) })
	rows, cols := a.Dims()
	return NewCSR(rows, cols, entries)
}

// sparseOf returns a as a CSR if it is one, or is one transposed, and otherwise nil.
func sparseOf(a mat.Matrix) *CSR {
	switch a := a.(type) {
	case *CSR:
		return a
	case mat.Untransposer:
		if s := sparseOf(a.Untranspose()); s != nil {
			return s.transposed()
		}
	}
	return nil
}

// Poisson returns the matrix of the five-point stencil on a square grid: 4 on the diagonal, and -1 for each neighbour.
// It has side² rows, and is symmetric and positive definite.
func Poisson(side int) *CSR {
	if most := int(math.Sqrt(maxSide)); side < 1 || side > most {
		panic(shapeError("a grid's side must be from 1 to %d, not %d", most, side))
	}
	n := side * side
	s := &CSR{rows: n, cols: n, starts: make([]int32, n+1)}
	s.columns, s.values = make([]int32, 0, 5*n), make([]float64, 0, 5*n)
	add := func(present bool, col int, v float64) {
		if present {
			s.columns, s.values = append(s.columns, int32(col)), append(s.values, v)
		}
	}
	for y := range side {
		interrupt.Check()
		for x := range side {
			i := y*side + x
			add(y > 0, i-side, -1)
			add(x > 0, i-1, -1)
			add(true, i, 4)
			add(x < side-1, i+1, -1)
			add(y < side-1, i+side, -1)
			s.starts[i+1] = int32(len(s.values))
		}
	}
	return s
}

// Dims returns the numbers of rows and columns.
func (s *CSR) Dims() (rows, cols int) { return s.rows, s.cols }

// NonZeros returns the number of elements that are stored.
func (s *CSR) NonZeros() int { return len(s.values) }

// At returns element (i, j), by a binary search of row i.
func (s *CSR) At(i, j int) float64 {
	checkIndex(i, j, s.rows, s.cols)
	if p, found := slices.BinarySearch(s.columns[s.starts[i]:s.starts[i+1]], int32(j)); found {
		return s.values[int(s.starts[i])+p]
	}
	return 0
}

// T returns the transpose, as a view. The first product with it builds its rows, which s then keeps.
func (s *CSR) T() mat.Matrix { return mat.Transpose{Matrix: s} }

// Arrays returns copies of the three arrays.
// Row i has values[p] in column columns[p], for p from starts[i] up to starts[i+1].
func (s *CSR) Arrays() (starts, columns []int32, values []float64) {
	return slices.Clone(s.starts), slices.Clone(s.columns), slices.Clone(s.values)
}

// DoNonZero calls visit for each stored element, row by row.
func (s *CSR) DoNonZero(visit func(i, j int, v float64)) {
	for i := range s.rows {
		if i%1024 == 0 {
			interrupt.Check()
		}
		for p := s.starts[i]; p < s.starts[i+1]; p++ {
			visit(i, int(s.columns[p]), s.values[p])
		}
	}
}

func (s *CSR) String() string {
	return fmt.Sprintf("%d×%d sparse matrix with %d non-zeros", s.rows, s.cols, len(s.values))
}

func (s *CSR) transposed() *CSR {
	if t := s.transpose.Load(); t != nil {
		return t
	}
	entries := make([]Entry, 0, len(s.values))
	s.DoNonZero(func(i, j int, v float64) { entries = append(entries, Entry{j, i, v}) })
	t := NewCSR(s.cols, s.rows, entries)
	s.transpose.Store(t)
	return t
}

// balanced calls body for runs of rows that take equal work, however unevenly the elements are spread.
// The argument cost is the number of operations for each element.
func (s *CSR) balanced(cost int, body func(lo, hi int)) {
	rowAt := func(work int) int { return sort.Search(s.rows, func(i int) bool { return i+int(s.starts[i]) >= work }) }
	work, size := s.rows+len(s.values), 1+2*grain/cost
	if work > 64*size { // Each search for a row misses the cache, so make fewer, larger pieces.
		size *= min(8, 1+work/size/(32*pool.Current().Workers()))
	}
	inPieces(work, size, func(lo, hi int) { body(rowAt(lo), rowAt(hi)) })
}

func (s *CSR) matVec(y, x []float64) {
	x = x[:s.cols]
	s.balanced(1, func(lo, hi int) { simd.Sparse(y[lo:hi], s.starts[lo:], s.columns, s.values, x) })
}

// mul sets c to s·b.
func (s *CSR) mul(c, b simd.Block[float64]) {
	s.balanced(b.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			clear(c.Row(i))
			for p := s.starts[i]; p < s.starts[i+1]; p++ {
				floats.AddScaled(c.Row(i), s.values[p], b.Row(int(s.columns[p])))
			}
		}
	})
}
