package plot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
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
const GreyKind = len(palette) - 1

// A Cell is a box of a [Grid].
type Cell struct {
	Row, Column int
	// Kind chooses the colour and is listed in the legend. Label is written in the box.
	Kind, Label string
	// Hollow draws a dashed outline, for what did not happen.
	Hollow bool
}

func (g Grid) check() {
	if g.Remarks != nil && len(g.Remarks) != len(g.Rows) {
		fail("the grid has %s but %s", count(len(g.Rows), "row"), count(len(g.Remarks), "remark"))
	}
	for i, c := range g.Cells {
		if c.Row < 0 || c.Row >= len(g.Rows) || c.Column < 0 || c.Column >= len(g.Columns) {
			fail("cell %d is in row %d and column %d, of %s and %s", i, c.Row, c.Column, count(len(g.Rows), "row"), count(len(g.Columns), "column"))
		}
	}
	for i, link := range g.Links {
		if min(link.From, link.To) < 0 || max(link.From, link.To) >= len(g.Cells) {
			fail("link %d joins cells %d and %d, of %s", i, link.From, link.To, count(len(g.Cells), "cell"))
		}
	}
}

// Display draws the grid. It panics, with the reason, if a cell or a link is outside it.
func (g Grid) Display() display.Bundle {
	g.check()
	summary := count(len(g.Rows), "row") + ", " + count(len(g.Columns), "column")
	if len(g.Rows) > MaxGridRows || len(g.Columns) > MaxGridColumns {
		g.Rows, g.Columns = g.Rows[:min(len(g.Rows), MaxGridRows)], g.Columns[:min(len(g.Columns), MaxGridColumns)]
		g.Note = sentences(g.Note, fmt.Sprintf("Showing %d × %d of %s.", len(g.Rows), len(g.Columns), summary))
	}
	b := &board{Grid: g, f: figure{title: g.Title, note: g.Note, summary: summary, details: g.text()}}
	b.draw()
	return b.f.bundle()
}

func (g Grid) String() string { return g.Display()[display.Text] }

func (g Grid) shows(c Cell) bool { return c.Row < len(g.Rows) && c.Column < len(g.Columns) }

func (g Grid) remark(row int) string {
	if g.Remarks == nil {
		return ""
	}
	return g.Remarks[row]
}

// text has "#" for a box with no label, and "." for a hollow one.
func (g Grid) text() string {
	s := sheet{cells: [][]string{slices.Concat([]string{g.ColumnLabel}, g.Columns, []string{""})}, flushRight: make([]bool, len(g.Columns)+2)}
	for i, name := range g.Rows {
		s.cells = append(s.cells, slices.Concat([]string{brief(name)}, make([]string, len(g.Columns)), []string{g.remark(i)}))
	}
	for _, c := range g.Cells {
		label := brief(c.Label)
		if label == "" && c.Hollow {
			label = "."
		} else if label == "" {
			label = "#"
		}
		if g.shows(c) {
			s.cells[c.Row+1][c.Column+1] = label
		}
	}
	return s.text()
}

// A board is a [Grid] laid out.
type board struct {
	Grid
	f    figure
	area box   // of the cells
	size point // of one
}

const gridText = 11.0

// widest returns the width of the longest text, but no more than most.
func widest(texts []string, size, most float64) float64 {
	width := 0.0
	for _, text := range texts {
		width = max(width, textWidth(text, size))
	}
	return wholePixels(min(most, width))
}

func (b *board) draw() {
	var styles []Cell // those in use, with only Kind and Hollow
	var labels []string
	b.Kinds = slices.Clone(b.Kinds)
	for _, c := range b.Cells {
		if !b.shows(c) {
			continue
		}
		labels = append(labels, c.Label)
		if style := (Cell{Kind: c.Kind, Hollow: c.Hollow}); !slices.Contains(styles, style) {
			styles, b.Kinds = append(styles, style), append(b.Kinds, c.Kind)
			if slices.Index(b.Kinds, c.Kind) < len(b.Kinds)-1 {
				b.Kinds = b.Kinds[:len(b.Kinds)-1]
			}
		}
	}
	slices.SortStableFunc(styles, func(x, y Cell) int { return slices.Index(b.Kinds, x.Kind) - slices.Index(b.Kinds, y.Kind) })
	var keys []key
	for _, style := range styles {
		if style.Kind != "" {
			keys = append(keys, key{style.Kind, 18, func(out *svg, p point) { b.paint(out, style, outline(around(p, 18, 14))) }})
		}
	}

	b.size = point{max(20, widest(slices.Concat(labels, b.Columns), gridText, 90)+9), 22}
	left := margin + max(widest(b.Rows, smallSize, 240), widest([]string{b.ColumnLabel}, smallSize, 240)) + 10
	b.area = box{x: left, w: b.size.x * float64(len(b.Columns)), h: b.size.y * float64(len(b.Rows))}
	b.f.width = max(620, left+b.area.w+10+widest(b.Remarks, smallSize, 360)+margin)
	b.area.y = b.f.legend(keys) + 22
	b.f.height = b.area.y + b.area.h + 10
	b.drawNames()
	for _, style := range styles {
		var path strings.Builder
		for _, c := range b.Cells {
			if b.shows(c) && c.Kind == style.Kind && c.Hollow == style.Hollow {
				path.WriteString(outline(b.place(c)))
			}
		}
		b.paint(&b.f.svg, style, path.String())
	}
	b.f.group(centred, func() {
		for _, c := range b.Cells {
			if b.shows(c) {
				b.f.text(b.place(c).centre(), gridText, clip(c.Label, gridText, 91), "")
			}
		}
	})
	b.drawLinks()
}

func (b *board) place(c Cell) box {
	return box{b.area.x + float64(c.Column)*b.size.x + 1.5, b.area.y + float64(c.Row)*b.size.y + 2.5, b.size.x - 3, b.size.y - 5}
}

func outline(b box) string {
	return fmt.Sprintf("M%vh%sv%sh-%[2]sz", point{b.x, b.y}, pixels(b.w), pixels(b.h))
}

func (b *board) paint(out *svg, style Cell, path string) {
	colour := palette[slices.Index(b.Kinds, style.Kind)%len(palette)]
	switch {
	case style.Hollow && colour == grey:
		out.stroke(path, rule, 0.8, dashed("2 2"))
	case style.Hollow:
		out.fill(path, colour, outlined(colour, 1.4)+dashed("3 2")+` fill-opacity=".1"`)
	default:
		out.fill(path, colour, outlined(colour, 1)+` fill-opacity=".35"`)
	}
}

func (b *board) drawNames() {
	b.f.text(point{margin, b.area.y - 10}, smallSize, clip(b.ColumnLabel, smallSize, 241), quiet+italic)
	for j, name := range b.Columns {
		b.f.text(point{b.place(Cell{Column: j}).centre().x, b.area.y - 10}, gridText, clip(name, gridText, 91), centred+quiet)
	}
	var rules strings.Builder
	for i, name := range b.Rows {
		y := b.area.y + float64(i)*b.size.y
		rules.WriteString(polyline(point{margin, y}, point{b.f.width - margin, y}))
		b.f.text(point{margin, y + b.size.y/2}, smallSize, clip(name, smallSize, 241), "")
		b.f.text(point{b.area.x + b.area.w + 10, y + b.size.y/2}, smallSize, clip(b.remark(i), smallSize, 361), quiet)
	}
	b.f.stroke(rules.String(), faint, 1, "")
}

// drawLinks joins sides, so that an arrow to the next column runs in the gap and covers no label.
func (b *board) drawLinks() {
	for _, link := range b.Links {
		if !b.shows(b.Cells[link.From]) || !b.shows(b.Cells[link.To]) {
			continue
		}
		from, to := b.place(b.Cells[link.From]), b.place(b.Cells[link.To])
		colour := ink
		if link.Marked {
			colour = alarm
		}
		b.f.arrow(bent(point{from.x + from.w, from.centre().y}, point{to.x + 0.5, to.centre().y}, 0), colour, 1.4, "")
	}
}
