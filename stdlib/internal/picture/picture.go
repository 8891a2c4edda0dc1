// Package picture turns a figure's SVG into PNG and PDF.
//
// It reads the part of SVG that package plot and gonum/plot write: groups, paths, rectangles, circles, lines of text
// and PNG images, in plain colours. It refuses anything else, and so never leaves a part out.
package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math/cmplx"
	"slices"
	"strings"
)

// A Picture is a list of things to paint, in pixels from its top left corner.
type Picture struct {
	width, height float64
	shapes        []shape
}

// A shape is an outline, which is filled and then stroked, or else an image.
type shape struct {
	outline      path
	fill, stroke color.NRGBA
	width        float64
	dashes       []float64
	roundCaps    bool
	clip         box // Empty for none.

	text  *text // What the outline spells, if anything.
	image image.Image
	at    box // The place of the image.
}

type box struct{ x, y, w, h float64 }

// maxSide is the greatest width or height of a picture.
const maxSide = 5000

// A reader fills a picture. It keeps the first fault, so that its methods need not return errors.
type reader struct {
	Picture
	err error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// Read reads an SVG document.
func Read(svg string) (*Picture, error) {
	var r reader
	decoder := xml.NewDecoder(strings.NewReader(svg))
	for stack := []state{initialState()}; r.err == nil; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		switch t := token.(type) {
		case xml.EndElement:
			stack = stack[:len(stack)-1]
		case xml.StartElement:
			s := r.enter(stack[len(stack)-1], t)
			switch name := t.Name.Local; {
			case name == "style" || name == "title" || name == "desc" || s.own["display"] == "none": // The style is the dark theme.
				r.err = errors.Join(r.err, decoder.Skip())
			case name == "text":
				var content struct {
					Text     string     `xml:",chardata"`
					Children []xml.Name `xml:",any"`
				}
				if r.err = errors.Join(r.err, decoder.DecodeElement(&content, &t)); content.Children != nil {
					r.fail("it has elements inside <text>")
				}
				r.text(s, strings.Join(strings.Fields(content.Text), " "))
			default:
				r.element(&s, name)
				stack = append(stack, s)
			}
		}
	}
	if r.width == 0 {
		r.fail("it has no <svg> with a size")
	}
	return &r.Picture, r.err
}

func (r *reader) element(s *state, name string) {
	get := func(key string) float64 { return r.length(s.own[key]) }
	b := box{get("x"), get("y"), get("width"), get("height")}
	switch name {
	case "g":
	case "svg":
		r.viewport(s, b)
	case "path":
		r.paint(*s, r.path(s.own["d"]))
	case "rect":
		r.paint(*s, rectangle(b, get("rx")))
	case "circle":
		radius := get("r")
		r.paint(*s, rectangle(box{get("cx") - radius, get("cy") - radius, 2 * radius, 2 * radius}, radius))
	case "image":
		encoded, _ := strings.CutPrefix(s.own["href"], "data:image/png;base64,")
		data, _ := base64.StdEncoding.DecodeString(encoded) // What it spoils is no PNG.
		if size, err := png.DecodeConfig(bytes.NewReader(data)); err != nil || max(size.Width, size.Height) > 2*maxSide {
			r.fail("it has an <image> that does not hold a PNG of at most %d pixels on a side", 2*maxSide)
		} else if img, err := png.Decode(bytes.NewReader(data)); err != nil || s.matrix.XY != 0 || s.matrix.XX < 0 || s.matrix.YY < 0 {
			r.fail("it has an <image> that is damaged or turned")
		} else {
			r.shapes = append(r.shapes, shape{image: img, at: s.place(b), clip: s.clip})
		}
	default:
		r.fail("it has the element <%s>", name)
	}
}

// viewport handles <svg>. The outermost gives the size, and an inner one clips.
func (r *reader) viewport(s *state, b box) {
	view := r.numbers(s.own["viewBox"])
	if len(view) != 4 {
		view = []float64{0, 0, b.w, b.h}
	}
	if b.w == 0 || b.h == 0 {
		b.w, b.h = view[2], view[3]
	}
	if !(min(b.w, b.h, view[2], view[3]) >= 1 && max(b.w, b.h) <= maxSide) {
		r.fail("its sides must be from 1 to %d pixels long", maxSide)
	} else if r.width == 0 {
		r.width, r.height = b.w, b.h
	} else {
		s.clip = s.place(b)
	}
	s.matrix = s.matrix.Translate(b.x, b.y).Scale(b.w/view[2], b.h/view[3]).Translate(-view[0], -view[1])
}

// paint adds an outline with the state's paints.
func (r *reader) paint(s state, outline path) {
	scale := s.scale()
	sh := shape{
		outline: outline.transformed(s.matrix), fill: r.colour(s, "fill"), stroke: r.colour(s, "stroke"),
		width: scale * r.length(s.style["stroke-width"]), roundCaps: s.style["stroke-linecap"] == "round", clip: s.clip,
	}
	if dashes := s.style["stroke-dasharray"]; dashes != "none" {
		for _, dash := range r.numbers(dashes) {
			sh.dashes = append(sh.dashes, max(scale*dash, 0.1))
		}
	}
	const far = 100 * maxSide // Beyond it, the rasteriser's numbers overflow.
	if sh.width > far || slices.ContainsFunc(sh.outline, func(s segment) bool {
		return !(max(cmplx.Abs(s.to), cmplx.Abs(s.control1), cmplx.Abs(s.control2)) < far)
	}) {
		r.fail("it has a shape that reaches far beyond its edges")
	}
	if sh.width <= 0 {
		sh.stroke = color.NRGBA{}
	}
	r.shapes = append(r.shapes, sh)
}
