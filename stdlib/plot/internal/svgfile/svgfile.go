// Package svgfile imports a picture that exists only as SVG text, so that it can be written as PNG or PDF.
// That is a file for "gophernb convert", a ready-made bundle, or the output of gonum/plot.
// A figure that is saved as it is drawn does not come here.
//
// The package reads groups, paths, rectangles, circles, lines of text and PNG images, in plain colours.
// It refuses anything else, and so never leaves a part out.
package svgfile

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// A reader keeps the first error, so that its methods need not return one.
type reader struct {
	*xml.Decoder
	picture canvas.Picture
	err     error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// Read reads an SVG document.
func Read(svg string) (*canvas.Picture, error) {
	r := reader{Decoder: xml.NewDecoder(strings.NewReader(svg))}
	r.picture.Items = r.children(outermost())
	if r.picture.Width == 0 {
		r.fail("it has no <svg> with a size")
	}
	return &r.picture, r.err
}

// children reads up to the end of the element that is open.
func (r *reader) children(parent element) (items canvas.Group) {
	for r.err == nil {
		token, err := r.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			r.fail("%w", err)
		}
		switch token := token.(type) {
		case xml.EndElement:
			return items
		case xml.StartElement:
			e := r.enter(parent, token)
			items = append(items, r.transformed(r.item(e), e.own["transform"]))
		}
	}
	return items
}

// item reads an element whose start tag has been read.
func (r *reader) item(e element) canvas.Item {
	// A figure's style sheet holds only the dark theme.
	if e.name == "style" || e.name == "title" || e.name == "desc" || e.own["display"] == "none" {
		r.skip()
		return canvas.Item{Shape: canvas.Group{}}
	}
	get := func(key string) float64 { return r.length(e.own[key]) }
	box := geom.Rect(get("x"), get("y"), get("width"), get("height"))
	item := canvas.Item{Style: r.style(e)}
	switch e.name {
	case "svg":
		return r.viewport(e, box)
	case "g":
		return canvas.Item{Shape: r.children(e)}
	case "text":
		item.Shape = canvas.Text{At: geom.Pt(box.X, box.Y), Size: r.length(e.style["font-size"]), Content: r.text()}
		return item
	case "path":
		item.Shape = canvas.Path{Path: r.path(e.own["d"])}
	case "rect":
		item.Shape, item.CornerRadius = canvas.Rect{Box: box}, get("rx")
	case "circle":
		item.Shape = canvas.Circle{Centre: geom.Pt(get("cx"), get("cy")), Radius: get("r")}
	case "image":
		item.Shape = r.image(box, e.own["href"])
	default:
		r.fail("it has the element <%s>", e.name)
	}
	r.skip()
	return item
}

func (r *reader) skip() {
	if err := r.Skip(); err != nil {
		r.fail("%w", err)
	}
}

func (r *reader) text() (content string) {
	for r.err == nil {
		token, err := r.Token()
		if err != nil {
			r.fail("%w", err)
		}
		switch token := token.(type) {
		case xml.CharData:
			content += string(token)
		case xml.StartElement:
			r.fail("it has elements inside <text>")
		case xml.EndElement:
			return content
		}
	}
	return content
}

func (r *reader) image(box geom.Box, address string) canvas.Image {
	const maxSide = 10_000
	// Bad base64 needs no message of its own, because the bytes are then not a whole PNG.
	data, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(address, "data:image/png;base64,"))
	size, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil || max(size.Width, size.Height) > maxSide {
		r.fail("it has an <image> that does not hold a PNG of at most %d pixels on a side", maxSide)
		return canvas.Image{}
	}
	pixels, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		r.fail("it has an <image> that is damaged")
	}
	return canvas.Image{Box: box, Pixels: pixels}
}

// viewport reads <svg>. The outermost one gives the size of the picture, and an inner one clips.
func (r *reader) viewport(e element, box geom.Box) canvas.Item {
	view := geom.Rect(0, 0, box.W, box.H)
	if v := r.numbers(e.own["viewBox"]); len(v) == 4 {
		view = geom.Rect(v[0], v[1], v[2], v[3])
	}
	if box.W == 0 || box.H == 0 {
		box.W, box.H = view.W, view.H
	}
	if min(box.W, box.H, view.W, view.H) < 1 {
		r.fail("it has an <svg> that is less than a pixel wide or high")
	}
	zoom := geom.Pt(box.W/view.W, box.H/view.H)
	style := canvas.Style{Scale: zoom, Shift: geom.Pt(box.X-view.X*zoom.X, box.Y-view.Y*zoom.Y), Clip: view}
	if r.picture.Width == 0 {
		r.picture.Width, r.picture.Height, style.Clip = box.W, box.H, geom.Box{}
	}
	return canvas.Item{Shape: r.children(e), Style: style}
}
