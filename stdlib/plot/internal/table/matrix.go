package table

import (
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// Matrix returns all of a small matrix, and the corners of a large one.
func Matrix(m mat.Matrix) Sheet {
	rows, columns := m.Dims()
	s := Sheet{Title: fmt.Sprintf("%d × %d matrix", rows, columns)}
	for _, i := range ends(rows, 16) {
		var row []string
		for _, j := range ends(columns, 12) {
			switch {
			case i == gapIndex:
				row = append(row, "⋮")
			case j == gapIndex:
				row = append(row, "⋯")
			case i == headingIndex && j == headingIndex:
				row = append(row, "")
			case i == headingIndex || j == headingIndex:
				row = append(row, "["+strconv.Itoa(max(i, j))+"]")
			default:
				row = append(row, words.Number(m.At(i, j)))
			}
		}
		s.Cells = append(s.Cells, row)
	}
	s.FlushRight = slices.Repeat([]bool{true}, len(s.Cells[0]))
	return s
}

const headingIndex, gapIndex = -1, -2

// ends returns headingIndex, then at most so many of the indexes below n, with gapIndex for those left out.
func ends(n, most int) []int {
	indexes := []int{headingIndex}
	for i := 0; i < n; i++ {
		if n > most && i == most/2 {
			indexes = append(indexes, gapIndex)
			i = n - most/2
		}
		indexes = append(indexes, i)
	}
	return indexes
}
