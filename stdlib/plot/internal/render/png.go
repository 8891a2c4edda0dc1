package render

import (
	"bytes"
	"image"
	"math"
	"slices"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/draw"
	"golang.org/x/image/vector"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// PNG returns the picture with three pixels for each of its own: about 300 to the inch, which is enough for print.
// A picture for which those would take a gigabyte of memory gets fewer.
func PNG(p *canvas.Picture) ([]byte, error) {
	marks, err := flatten(p)
	if err != nil {
		return nil, err
	}
	const maxPixels = 225e6
	zoom := min(3, math.Sqrt(maxPixels/(p.Width*p.Height)))
	pixels := image.NewRGBA(image.Rect(0, 0, int(math.Ceil(zoom*p.Width)), int(math.Ceil(zoom*p.Height))))
	c := gg.NewContextForRGBA(pixels)
	c.Scale(zoom, zoom)
	var clip geom.Box
	for _, m := range marks {
		interrupt.Check()
		if m.clip != clip {
			clip = m.clip
			c.ResetClip()
			if clip.W > 0 {
				c.DrawRectangle(clip.X, clip.Y, clip.W, clip.H)
				c.Clip()
			}
		}
		if img := m.image.Pixels; img != nil {
			draw.NearestNeighbor.Scale(pixels, inPixels(m.image.Box, zoom), img, img.Bounds(), draw.Over, nil)
		}
		if m.fill.A > 0 {
			m.fillOn(pixels, zoom)
		}
		if m.stroke.A > 0 {
			m.strokeOn(c, zoom)
		}
	}
	var out bytes.Buffer
	err = c.EncodePNG(&out)
	return out.Bytes(), err
}

func inPixels(b geom.Box, zoom float64) image.Rectangle {
	round := func(x float64) int { return int(math.Round(zoom * x)) }
	return image.Rect(round(b.X), round(b.Y), round(b.Right()), round(b.Bottom()))
}

// fillOn does not use gg, whose time grows with the square of the number of edges that cross a row of pixels.
func (m mark) fillOn(pixels *image.RGBA, zoom float64) {
	var area image.Rectangle
	cover := func(p geom.Point) { area = area.Union(inPixels(geom.Around(p, 2, 2), zoom)) }
	for _, s := range m.outline {
		cover(s.To)
		if s.Verb == geom.Cubic {
			cover(s.Control1)
			cover(s.Control2)
		}
	}
	area = area.Intersect(pixels.Rect)
	if m.clip.W > 0 {
		area = area.Intersect(inPixels(m.clip, zoom))
	}
	if area.Empty() {
		return
	}
	f := filler{vector.NewRasterizer(area.Dx(), area.Dy())}
	toArea := gg.Scale(zoom, zoom).Multiply(gg.Translate(float64(-area.Min.X), float64(-area.Min.Y)))
	trace(transformed(m.outline, toArea), f)
	f.ClosePath()
	f.Draw(pixels, area, image.NewUniform(m.fill), image.Point{})
}

// A filler makes a rasterizer a [pen].
type filler struct{ *vector.Rasterizer }

func (f filler) MoveTo(x, y float64) {
	f.ClosePath()
	f.Rasterizer.MoveTo(float32(x), float32(y))
}

func (f filler) LineTo(x, y float64) { f.Rasterizer.LineTo(float32(x), float32(y)) }

func (f filler) CubicTo(x1, y1, x2, y2, x, y float64) {
	f.CubeTo(float32(x1), float32(y1), float32(x2), float32(y2), float32(x), float32(y))
}

// strokeOn scales widths and dashes itself, because gg scales only coordinates.
func (m mark) strokeOn(c *gg.Context, zoom float64) {
	var dashes []float64
	for _, dash := range m.dashes {
		dashes = append(dashes, zoom*dash)
	}
	c.SetDash(dashes...)
	c.SetLineWidth(zoom * m.width)
	c.SetLineCapButt()
	if m.roundCaps {
		c.SetLineCapRound()
	}
	c.SetColor(m.stroke)
	for _, piece := range m.pieces() {
		interrupt.Check()
		trace(piece, c)
		c.Stroke()
	}
	// A line of no length with round ends is a dot, which gg leaves out.
	for i := 1; m.roundCaps && i < len(m.outline); i++ {
		move, line := m.outline[i-1], m.outline[i]
		if move.Verb == geom.Move && line.Verb == geom.Line && line.To.Minus(move.To).Length() < 0.2 {
			c.DrawCircle(line.To.X, line.To.Y, m.width/2)
		}
	}
	c.Fill()
}

// pieces cuts a long line into short ones that overlap, which gg strokes far more quickly.
// A translucent, dashed or closed line stays whole, because its seams would show.
func (m mark) pieces() (pieces []geom.Path) {
	const short = 16
	closed := slices.ContainsFunc(m.outline, func(s geom.Segment) bool { return s.Verb == geom.Close })
	if m.stroke.A < 255 || len(m.dashes) > 0 || closed || len(m.outline) <= 2*short {
		return []geom.Path{m.outline}
	}
	rest := m.outline
	for ; len(rest) > 2*short; rest = rest[short-2:] {
		pieces = append(pieces, append(geom.From(rest[0].To), rest[1:short]...))
	}
	return append(pieces, append(geom.From(rest[0].To), rest[1:]...))
}
