// Package grid draws tables of coloured boxes. Its types mirror those of package plot, where they are documented.
package grid

import (
	"cmp"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/table"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

type Grid struct {
	Title, Note, ColumnLabel string
	Rows, Columns, Remarks   []string
	Cells                    []Cell
	Links                    []frame.Link
	Kinds                    frame.Kinds
}

type Cell struct {
	Row, Column int
	Kind, Label string
	Hollow      bool
}

func (g Grid) check() {
	rows, columns := phrase.Count(len(g.Rows), "row"), phrase.Count(len(g.Columns), "column")
	if g.Remarks != nil && len(g.Remarks) != len(g.Rows) {
		frame.Fail("the grid has %s but %s", rows, phrase.Count(len(g.Remarks), "remark"))
	}
	for i, c := range g.Cells {
		if c.Row < 0 || c.Column < 0 || !g.shows(c) {
			frame.Fail("cell %d is in row %d and column %d, of %s and %s", i, c.Row, c.Column, rows, columns)
		}
	}
	for i, link := range g.Links {
		if min(link.From, link.To) < 0 || max(link.From, link.To) >= len(g.Cells) {
			cells := phrase.Count(len(g.Cells), "cell")
			frame.Fail("link %d joins cells %d and %d, of %s", i, link.From, link.To, cells)
		}
	}
}

// Figure draws at most so many of the grid's first rows and columns.
func (g Grid) Figure(maxRows, maxColumns int) *frame.Figure {
	g.check()
	f := &frame.Figure{Title: g.Title, Note: g.Note}
	f.Summary = phrase.Count(len(g.Rows), "row") + ", " + phrase.Count(len(g.Columns), "column")
	if len(g.Rows) > maxRows || len(g.Columns) > maxColumns {
		g.Rows, g.Columns = g.Rows[:min(len(g.Rows), maxRows)], g.Columns[:min(len(g.Columns), maxColumns)]
		f.Remark("Showing %d × %d of %s.", len(g.Rows), len(g.Columns), f.Summary)
	}
	remarks := make([]string, len(g.Rows))
	copy(remarks, g.Remarks)
	g.Remarks = remarks
	b := &board{Grid: g, f: f}
	for _, c := range g.Cells {
		if g.shows(c) {
			b.shown = append(b.shown, c)
		}
	}
	f.Details = b.text()
	b.draw()
	return f
}

func (g Grid) shows(c Cell) bool { return c.Row < len(g.Rows) && c.Column < len(g.Columns) }

// A board is a [Grid] that is being drawn.
type board struct {
	Grid
	f     *frame.Figure
	shown []Cell
	area  geom.Box   // of all cells
	size  geom.Point // of one cell
}

// text has "#" for a box with no label, and "." for a hollow one.
func (b *board) text() string {
	s := table.Sheet{FlushRight: make([]bool, len(b.Columns)+2)}
	s.Cells = append(s.Cells, slices.Concat([]string{b.ColumnLabel}, b.Columns, []string{""}))
	for i, name := range b.Rows {
		boxes := make([]string, len(b.Columns))
		s.Cells = append(s.Cells, slices.Concat([]string{words.Brief(name)}, boxes, []string{b.Remarks[i]}))
	}
	for _, c := range b.shown {
		blank := "#"
		if c.Hollow {
			blank = "."
		}
		s.Cells[c.Row+1][c.Column+1] = cmp.Or(words.Brief(c.Label), blank)
	}
	return s.Text()
}

// A look is what the boxes that are painted alike have in common.
type look struct {
	kind   string
	hollow bool
}

// looks returns the looks that are in use, in the order of their colours.
func (b *board) looks() (looks []look) {
	for _, c := range b.shown {
		if l := (look{c.Kind, c.Hollow}); !slices.Contains(looks, l) {
			b.Kinds.Colour(c.Kind)
			looks = append(looks, l)
		}
	}
	slices.SortStableFunc(looks, func(x, y look) int {
		return slices.Index(b.Kinds, x.kind) - slices.Index(b.Kinds, y.kind)
	})
	return looks
}

const cellTextSize = 11.0

// room returns the width that the texts need.
func room(size float64, texts ...string) float64 {
	return geom.WholePixels(min(frame.MaxLabel, words.Widest(texts, size)))
}

func (b *board) write(p geom.Point, size float64, text string, options ...canvas.Option) {
	b.f.Text(p, size, words.Clip(text, size, frame.MaxLabel), options...)
}

func (b *board) draw() {
	looks := b.looks()
	var keys []frame.Key
	for _, l := range looks {
		if l.kind != "" {
			sample := func(out *canvas.Canvas, p geom.Point) { b.paint(out, l, geom.Around(p, 18, 14).Outline()) }
			keys = append(keys, frame.Key{Label: l.kind, Width: 18, Sample: sample})
		}
	}
	b.layOut(keys)
	b.drawNames()
	for _, l := range looks {
		var outlines geom.Path
		for _, c := range b.shown {
			if (look{c.Kind, c.Hollow}) == l {
				outlines = append(outlines, b.place(c).Outline()...)
			}
		}
		b.paint(&b.f.Canvas, l, outlines)
	}
	b.f.Group(canvas.Centred, func() {
		for _, c := range b.shown {
			b.write(b.place(c).Centre(), cellTextSize, c.Label)
		}
	})
	b.drawLinks()
}

// layOut makes the figure as large as its labels need, and draws the legend.
func (b *board) layOut(keys []frame.Key) {
	widest := room(cellTextSize, b.Columns...)
	for _, c := range b.shown {
		widest = max(widest, room(cellTextSize, c.Label))
	}
	b.size = geom.Pt(max(20, widest+9), 22)
	left := frame.Margin + max(room(frame.SmallSize, b.Rows...), room(frame.SmallSize, b.ColumnLabel)) + 10
	b.area = geom.Rect(left, 0, b.size.X*float64(len(b.Columns)), b.size.Y*float64(len(b.Rows)))
	b.f.Width = max(620, b.area.Right()+10+room(frame.SmallSize, b.Remarks...)+frame.Margin)
	b.area.Y = b.f.Legend(keys) + 22
	b.f.Height = b.area.Bottom() + 10
}

func (b *board) place(c Cell) geom.Box {
	x, y := b.area.X+float64(c.Column)*b.size.X, b.area.Y+float64(c.Row)*b.size.Y
	return geom.Rect(x+1.5, y+2.5, b.size.X-3, b.size.Y-5)
}

func (b *board) paint(out *canvas.Canvas, l look, outlines geom.Path) {
	switch colour := b.Kinds.Colour(l.kind); {
	case l.hollow && colour == canvas.Grey:
		out.Stroke(outlines, canvas.Rule, 0.8, canvas.Dashed(2, 2))
	case l.hollow:
		out.Fill(outlines, colour, canvas.Outlined(colour, 1.4), canvas.Dashed(3, 2), canvas.FillOpacity(0.1))
	default:
		out.Fill(outlines, colour, canvas.Outlined(colour, 1), canvas.FillOpacity(0.35))
	}
}

func (b *board) drawNames() {
	heading := b.area.Y - 10
	b.write(geom.Pt(frame.Margin, heading), frame.SmallSize, b.ColumnLabel, canvas.Quiet, canvas.Italic)
	for j, name := range b.Columns {
		x := b.place(Cell{Column: j}).Centre().X
		b.write(geom.Pt(x, heading), cellTextSize, name, canvas.Centred, canvas.Quiet)
	}
	var rules geom.Path
	for i, name := range b.Rows {
		y := b.area.Y + float64(i)*b.size.Y
		rules = rules.MoveTo(geom.Pt(frame.Margin, y)).LineTo(geom.Pt(b.f.Width-frame.Margin, y))
		b.write(geom.Pt(frame.Margin, y+b.size.Y/2), frame.SmallSize, name)
		b.write(geom.Pt(b.area.Right()+10, y+b.size.Y/2), frame.SmallSize, b.Remarks[i], canvas.Quiet)
	}
	b.f.Stroke(rules, canvas.Faint, 1)
}

// drawLinks joins the sides of boxes, so that an arrow to the next column runs in the gap and covers no label.
func (b *board) drawLinks() {
	for _, link := range b.Links {
		if !b.shows(b.Cells[link.From]) || !b.shows(b.Cells[link.To]) {
			continue
		}
		from, to := b.place(b.Cells[link.From]), b.place(b.Cells[link.To])
		colour := canvas.Ink
		if link.Marked {
			colour = canvas.Alarm
		}
		start, end := geom.Pt(from.Right(), from.Centre().Y), geom.Pt(to.X+0.5, to.Centre().Y)
		b.f.Arrow(geom.Bent(start, end, 0), colour, 1.4)
	}
}
