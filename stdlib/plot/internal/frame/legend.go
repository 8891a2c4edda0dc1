package frame

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A Key is an entry of a legend. Its Sample is drawn around a point, and is Width wide.
type Key struct {
	Label  string
	Width  float64
	Sample func(c *canvas.Canvas, p geom.Point)
}

// KeyWidth is the width of a sample that is a line.
const KeyWidth = 26.0

// Legend draws keys in rows from the top of f, whose Width must be set. It returns the height that they take.
func (f *Figure) Legend(keys []Key) float64 {
	const rowHeight, most = 21.0, 200
	if len(keys) == 0 {
		return 0
	}
	if len(keys) > most {
		more := Key{Label: fmt.Sprintf("and %d more", len(keys)-most), Sample: func(*canvas.Canvas, geom.Point) {}}
		keys = append(keys[:most:most], more)
	}
	p := geom.Pt(Margin, 12)
	for _, k := range keys {
		label := words.Clip(k.Label, LabelSize, f.Width-2*Margin-k.Width-6)
		width := k.Width + 5 + words.Width(label, LabelSize)
		if p.X+width > f.Width-Margin {
			p = geom.Pt(Margin, p.Y+rowHeight)
		}
		k.Sample(&f.Canvas, p.Plus(geom.Pt(k.Width/2, 0)))
		f.Text(p.Plus(geom.Pt(k.Width+5, 0)), LabelSize, label)
		p.X += width + 16
	}
	return p.Y + 12
}

// SampleLine returns the line of a key.
func SampleLine(p geom.Point) geom.Arc {
	half := geom.Pt(KeyWidth/2, 0)
	return geom.Bent(p.Minus(half), p.Plus(half), 0)
}

// Kinds hands out the colours of the palette to names, in the order in which they are first asked for.
type Kinds []string

// Colour returns the colour of a kind.
func (k *Kinds) Colour(kind string) canvas.Colour {
	i := slices.Index(*k, kind)
	if i < 0 {
		i = len(*k)
		*k = append(slices.Clip(*k), kind) // The names may be the caller's.
	}
	return canvas.Palette[i%len(canvas.Palette)]
}

// A Placer finds room for labels, so that none covers another or crosses the left or right of Bounds.
type Placer struct {
	Bounds geom.Box
	Taken  []geom.Box
}

// Place takes and returns the first of the centres where a label of this size has room.
func (p *Placer) Place(w, h float64, centres ...geom.Point) (geom.Point, bool) {
	for _, centre := range centres {
		b := geom.Around(centre, w, h)
		within := b.X >= p.Bounds.X && b.Right() <= p.Bounds.Right()
		if within && !slices.ContainsFunc(p.Taken, b.Overlaps) {
			p.Taken = append(p.Taken, b)
			return centre, true
		}
	}
	return geom.Point{}, false
}

// A Link is an arrow from one element of a figure to another, given by their indices.
type Link struct {
	From, To int
	Marked   bool
}
