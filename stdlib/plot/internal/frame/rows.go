package frame

import "slices"

// RowHeight is the distance between two [Rows] of small labels.
const RowHeight = SmallSize + 2

// Rows stacks labels whose horizontal places are given, so that none covers another. It lets a figure find out
// how much height its labels need before it is drawn. Each row is the stretches that its labels take.
type Rows [][][2]float64

// Free returns the first row with room for a label of this width, centred on x. That may be a new row.
func (r Rows) Free(x, width float64) int {
	overlaps := func(taken [2]float64) bool { return taken[0] < x+width/2 && x-width/2 < taken[1] }
	row := 0
	for row < len(r) && slices.ContainsFunc(r[row], overlaps) {
		row++
	}
	return row
}

// Add puts a label in the first row that is [Rows.Free], and returns that row.
func (r *Rows) Add(x, width float64) int {
	row := r.Free(x, width)
	if row == len(*r) {
		*r = append(*r, nil)
	}
	(*r)[row] = append((*r)[row], [2]float64{x - width/2, x + width/2})
	return row
}
