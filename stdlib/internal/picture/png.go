package picture

import (
	"bytes"
	"image"
	"math"
	"math/cmplx"
	"slices"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/draw"
	"golang.org/x/image/vector"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// zoom is how many pixels of a PNG go to one of the picture: about 300 to the inch, which is enough for print.
const zoom = 3

// PNG returns the picture as pixels.
func (p *Picture) PNG() ([]byte, error) {
	pixels := image.NewRGBA(image.Rect(0, 0, int(math.Ceil(zoom*p.width)), int(math.Ceil(zoom*p.height))))
	c := gg.NewContextForRGBA(pixels)
	c.Scale(zoom, zoom)
	var clip box
	for _, s := range p.shapes {
		interrupt.Check()
		if s.clip != clip {
			c.ResetClip()
			if clip = s.clip; clip.w > 0 {
				c.DrawRectangle(clip.x, clip.y, clip.w, clip.h)
				c.Clip()
			}
		}
		if s.image != nil {
			draw.NearestNeighbor.Scale(pixels, s.at.pixels(), s.image, s.image.Bounds(), draw.Over, nil)
			continue
		}
		if s.fill.A > 0 {
			s.fillOn(pixels)
		}
		if s.stroke.A > 0 {
			s.strokeOn(c)
		}
	}
	var out bytes.Buffer
	err := c.EncodePNG(&out)
	return out.Bytes(), err
}

func (b box) pixels() image.Rectangle {
	round := func(x float64) int { return int(math.Round(zoom * x)) }
	return image.Rect(round(b.x), round(b.y), round(b.x+b.w), round(b.y+b.h))
}

// fillOn does without gg, which takes the square of the crossings in a row of pixels.
func (s shape) fillOn(pixels *image.RGBA) {
	var area image.Rectangle
	for _, line := range s.outline {
		points := []point{line.to}
		if line.verb == 'C' {
			points = append(points, line.control1, line.control2)
		}
		for _, p := range points {
			area = area.Union(box{real(p) - 1, imag(p) - 1, 2, 2}.pixels())
		}
	}
	if area = area.Intersect(pixels.Rect); s.clip.w > 0 {
		area = area.Intersect(s.clip.pixels())
	}
	if area.Empty() {
		return
	}
	f := filler{vector.NewRasterizer(area.Dx(), area.Dy())}
	s.outline.transformed(gg.Scale(zoom, zoom).Multiply(gg.Translate(float64(-area.Min.X), float64(-area.Min.Y)))).trace(f)
	f.ClosePath()
	f.Draw(pixels, area, image.NewUniform(s.fill), image.Point{})
}

// A filler is the pen of a rasterizer.
type filler struct{ *vector.Rasterizer }

func (f filler) MoveTo(x, y float64) {
	f.ClosePath()
	f.Rasterizer.MoveTo(float32(x), float32(y))
}

func (f filler) LineTo(x, y float64) { f.Rasterizer.LineTo(float32(x), float32(y)) }

func (f filler) CubicTo(x1, y1, x2, y2, x, y float64) {
	f.CubeTo(float32(x1), float32(y1), float32(x2), float32(y2), float32(x), float32(y))
}

// strokeOn scales widths and dashes itself, as gg does not.
func (s shape) strokeOn(c *gg.Context) {
	var dashes []float64
	for _, dash := range s.dashes {
		dashes = append(dashes, zoom*dash)
	}
	c.SetDash(dashes...)
	c.SetLineWidth(zoom * s.width)
	if c.SetLineCapButt(); s.roundCaps {
		c.SetLineCapRound()
	}
	c.SetColor(s.stroke)
	for _, piece := range s.pieces() {
		interrupt.Check()
		piece.trace(c)
		c.Stroke()
	}
	// A line of no length with round ends is a dot, which gg leaves out.
	for i, line := range s.outline {
		if s.roundCaps && line.verb == 'L' && s.outline[i-1].verb == 'M' && cmplx.Abs(line.to-s.outline[i-1].to) < 0.2 {
			c.DrawCircle(real(line.to), imag(line.to), s.width/2)
		}
	}
	c.Fill()
}

// pieces cuts a long line into short ones that overlap, each with few crossings in a row of pixels.
// It leaves whole a line on which the seams would show.
func (s shape) pieces() (pieces []path) {
	const short = 16
	rest := s.outline
	if s.stroke.A == 255 && len(s.dashes) == 0 && !slices.ContainsFunc(rest, func(s segment) bool { return s.verb == 'Z' }) {
		for ; len(rest) > 2*short; rest = rest[short-2:] {
			pieces = append(pieces, append(path{}.with('M', rest[0].to), rest[1:short]...))
		}
	}
	if pieces != nil {
		rest = append(path{}.with('M', rest[0].to), rest[1:]...)
	}
	return append(pieces, rest)
}
