package plot

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/chart"
	"github.com/gophernb/gophernb/stdlib/plot/internal/heat"
)

// A Heat is a heat map. Row 0 is at the top. Its methods return a changed copy.
type Heat struct {
	Title string
	// X names the columns and Y the rows. Without Names they are numbered from 0. Log has no effect.
	X, Y   Axis
	Values [][]float64
	// FromZero makes the colours include 0, as suits counts.
	FromZero bool
	// Note is printed under the figure.
	Note string
}

// HeatMap returns a heat map of rows, which must be of one length.
func HeatMap[T Number](rows [][]T) Heat {
	values := make([][]float64, len(rows))
	for i, row := range rows {
		values[i] = Floats(row)
	}
	return Heat{Values: values}
}

// Matrix returns a heat map of m.
// A large sparse matrix is divided into blocks, and each shows its element of the largest magnitude.
func Matrix(m mat.Matrix) Heat {
	rows, columns := m.Dims()
	if visit := nonZeros(m); visit != nil && max(rows, columns) > heat.MaxSide {
		return sparseHeat(rows, columns, visit)
	}
	values := make([][]float64, rows)
	for i := range values {
		values[i] = mat.Row(nil, i, m)
	}
	return Heat{Values: values}
}

// nonZeros returns the function that visits the elements of a sparse matrix, or nil for a dense one.
func nonZeros(m mat.Matrix) func(func(i, j int, v float64)) {
	switch m := m.(type) {
	case mat.Untransposer:
		if visit := nonZeros(m.Untranspose()); visit != nil {
			return func(see func(i, j int, v float64)) { visit(func(i, j int, v float64) { see(j, i, v) }) }
		}
	case mat.NonZeroDoer:
		return m.DoNonZero
	}
	return nil
}

func sparseHeat(rows, columns int, visit func(func(i, j int, v float64))) (h Heat) {
	// The size of a block is one of 1, 2, 5, 10, 20 and so on, which gives the axis round numbers.
	divide := func(n int, axis *Axis) (size int) {
		size = 1
		for k := 0; size*heat.MaxSide < n; k++ {
			size = size * []int{4, 5, 4}[k%3] / 2
		}
		for first := 0; first < n; first += size {
			axis.Names = append(axis.Names, strconv.Itoa(first))
		}
		return size
	}
	height, width := divide(rows, &h.Y), divide(columns, &h.X)
	for range h.Y.Names {
		h.Values = append(h.Values, make([]float64, len(h.X.Names)))
	}
	visit(func(i, j int, v float64) {
		if kept := &h.Values[i/height][j/width]; math.Abs(v) > math.Abs(*kept) || math.IsNaN(v) {
			*kept = v
		}
	})
	h.Note = fmt.Sprintf("Each block of %d × %d elements shows its largest in magnitude.", height, width)
	return h
}

// Titled returns h with a title.
func (h Heat) Titled(title string) Heat {
	h.Title = title
	return h
}

// Labels returns h with names for its axes.
func (h Heat) Labels(x, y string) Heat {
	h.X.Label, h.Y.Label = x, y
	return h
}

// Names returns h with a name for each column and row. Either list may be nil.
func (h Heat) Names(columns, rows []string) Heat {
	h.X.Names, h.Y.Names = columns, rows
	return h
}

// Display draws the heat map. It panics, with the reason, if lengths do not match.
func (h Heat) Display() display.Bundle {
	x, y := chart.Axis(h.X), chart.Axis(h.Y)
	return heat.Heat{Title: h.Title, Note: h.Note, X: x, Y: y, Values: h.Values, FromZero: h.FromZero}.Figure().Bundle()
}

// String describes the heat map.
func (h Heat) String() string { return h.Display()[display.Text] }
