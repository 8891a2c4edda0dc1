// Package canvas is the display list that every figure draws into. Package render writes it as SVG, PNG or PDF.
//
//	var c canvas.Canvas
//	c.Rect(box, canvas.Blue, canvas.Rounded(4), canvas.FillOpacity(0.3))
//	c.Text(box.Centre(), 12, "leader", canvas.Centred, canvas.Bold)
//
// The drawing methods round all lengths to a tenth of a pixel, so that every format and every processor agree.
package canvas

import (
	"image"
	"slices"

	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A Canvas is a list of things to paint, from the back to the front. The zero value is empty.
type Canvas struct{ Items []Item }

// A Picture is a finished canvas, with its size.
type Picture struct {
	Canvas
	Width, Height float64
}

// An Item is a shape and its looks.
type Item struct {
	Shape Shape
	Style
}

// A Shape is a [Path], [Rect], [Circle], [Text], [Image] or [Group].
type Shape interface{ isShape() }

type (
	Path   struct{ geom.Path }
	Rect   struct{ geom.Box }
	Circle struct {
		Centre geom.Point
		Radius float64
	}
	// A Text is one line. Its baseline passes through At.
	Text struct {
		At      geom.Point
		Size    float64
		Content string
	}
	// An Image is stretched over a box.
	Image struct {
		Box    geom.Box
		Pixels image.Image
	}
	// A Group passes its transform, clip, opacity, fill and anchor on to its items.
	Group []Item
)

func (Path) isShape()   {}
func (Rect) isShape()   {}
func (Circle) isShape() {}
func (Text) isShape()   {}
func (Image) isShape()  {}
func (Group) isShape()  {}

func (c *Canvas) add(shape Shape, style Style, options []Option) {
	With(options...)(&style)
	c.Items = append(c.Items, Item{shape, style})
}

// Text writes one line, with the middle of its height at p. Any characters are safe in it.
func (c *Canvas) Text(p geom.Point, size float64, text string, options ...Option) {
	if text != "" {
		baseline := p.Plus(geom.Pt(0, 0.35*size))
		c.add(Text{baseline.Rounded(), geom.Tenth(size), words.OneLine(text)}, Style{}, options)
	}
}

// Stroke draws a line along a path.
func (c *Canvas) Stroke(path geom.Path, colour Colour, width float64, options ...Option) {
	c.Fill(path, None, Outlined(colour, width), With(options...))
}

// Fill paints the inside of a path.
func (c *Canvas) Fill(path geom.Path, colour Colour, options ...Option) {
	if len(path) > 0 {
		c.add(Path{path.Mapped(geom.Point.Rounded)}, Style{Fill: colour}, options)
	}
}

func (c *Canvas) Rect(b geom.Box, colour Colour, options ...Option) {
	c.add(Rect{b.Rounded()}, Style{Fill: colour}, options)
}

func (c *Canvas) Circle(centre geom.Point, radius float64, colour Colour, options ...Option) {
	c.add(Circle{centre.Rounded(), geom.Tenth(radius)}, Style{Fill: colour}, options)
}

// Image stretches img over b.
func (c *Canvas) Image(b geom.Box, img image.Image, options ...Option) {
	c.add(Image{b.Rounded(), img}, Style{}, options)
}

// Arrow draws a with a head at its end. The options apply to the shaft.
func (c *Canvas) Arrow(a geom.Arc, colour Colour, width float64, options ...Option) {
	size := 4 + 2.5*width
	back := a.Control.Minus(a.To).Unit().Times(size)
	c.Stroke(a.Trim(0, size*0.7).Path(), colour, width, options...)
	base, wing := a.To.Plus(back), back.Left().Times(0.42)
	c.Fill(geom.Polygon(a.To, base.Plus(wing), base.Minus(wing)), colour)
}

// Group makes one item of all that draw adds to c.
func (c *Canvas) Group(option Option, draw func()) {
	start := len(c.Items)
	draw()
	group := Group(slices.Clone(c.Items[start:]))
	c.Items = c.Items[:start]
	c.add(group, Style{}, []Option{option})
}

// Append draws all of another canvas over c.
func (c *Canvas) Append(other Canvas) { c.Items = append(c.Items, other.Items...) }
