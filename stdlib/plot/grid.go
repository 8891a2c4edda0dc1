package plot

import (
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/grid"
)

// A Grid is a table of coloured boxes, such as instructions by cycles, or steps by threads.
// It draws the first [MaxGridRows] rows and [MaxGridColumns] columns, and says what it left out.
type Grid struct {
	Title string
	// Rows and Columns are their names. ColumnLabel says what the columns are.
	Rows, Columns []string
	ColumnLabel   string
	// Remarks, if not nil, has a text for the end of each row.
	Remarks []string
	Cells   []Cell
	// Links are arrows between cells, by their indices.
	Links []Link
	// Kinds, if given, hands out colours in this order, so that several figures agree.
	Kinds []string
	// Note is printed under the figure.
	Note string
}

// The most that a [Grid] draws.
const (
	MaxGridRows    = 64
	MaxGridColumns = 64
)

// GreyKind is the place in the Kinds of a [Grid] whose colour is grey, for what is idle or absent.
const GreyKind = len(canvas.Palette) - 1

// A Cell is a box of a [Grid].
type Cell struct {
	Row, Column int
	// Kind chooses the colour and is listed in the legend. Label is written in the box.
	Kind, Label string
	// Hollow draws a dashed outline, for what did not happen.
	Hollow bool
}

// Display draws the grid. It panics, with the reason, if a cell or a link is outside it.
func (g Grid) Display() display.Bundle {
	return grid.Grid{
		Title: g.Title, Note: g.Note, ColumnLabel: g.ColumnLabel,
		Rows: g.Rows, Columns: g.Columns, Remarks: g.Remarks, Kinds: g.Kinds,
		Cells: converted(g.Cells, func(c Cell) grid.Cell { return grid.Cell(c) }),
		Links: internalLinks(g.Links),
	}.Figure(MaxGridRows, MaxGridColumns).Bundle()
}

// String returns the grid as a table of labels.
func (g Grid) String() string { return g.Display()[display.Text] }
