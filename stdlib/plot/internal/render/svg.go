// Package render writes a display list as SVG, PNG or PDF. The same list always gives the same bytes.
package render

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image/png"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// SVG returns the picture as a document with both themes.
//
// The colours of the light theme are plain attributes, which every program that reads SVG understands.
// A style sheet swaps them on a dark page. No element has an id, because a page may hold a figure twice.
func SVG(p *canvas.Picture) (string, error) {
	var body svgWriter
	body.items(p.Items)

	var doc strings.Builder
	fmt.Fprintf(&doc, `<svg xmlns="http://www.w3.org/2000/svg" class="gnb" width="%v" height="%v" `+
		`viewBox="0 0 %[1]v %[2]v" font-family="Helvetica,Arial,'Liberation Sans',sans-serif" stroke-linejoin="round">`,
		p.Width, p.Height)
	doc.WriteString("<style>@media (prefers-color-scheme:dark){")
	for _, light := range body.themed {
		fmt.Fprintf(&doc, `.gnb [fill="%s"]{fill:%s}.gnb [stroke="%[1]s"]{stroke:%[2]s}`, light, canvas.Dark[light])
	}
	doc.WriteString("}</style>" + body.String() + "</svg>")
	return doc.String(), body.err
}

// DataURI returns an address that holds content itself.
func DataURI(mime string, content []byte) string {
	return "data:" + mime + ";base64," + base64.StdEncoding.EncodeToString(content)
}

type svgWriter struct {
	strings.Builder
	themed []canvas.Colour // the colours in use that the dark theme changes
	err    error
}

func (w *svgWriter) items(items []canvas.Item) {
	for _, item := range items {
		w.item(item)
	}
}

func (w *svgWriter) item(item canvas.Item) {
	switch shape := item.Shape.(type) {
	case canvas.Path:
		w.WriteString(`<path d="` + PathData(shape.Path) + `"`)
	case canvas.Rect:
		w.WriteString("<rect")
		w.box(shape.Box)
	case canvas.Circle:
		w.WriteString("<circle")
		w.number("cx", shape.Centre.X)
		w.number("cy", shape.Centre.Y)
		w.number("r", shape.Radius)
	case canvas.Image:
		w.image(shape, item.Crisp)
	case canvas.Text:
		w.text(shape, item.Style)
		return
	case canvas.Group:
		w.group(shape, item.Style)
		return
	}
	w.style(item.Style)
	w.WriteString("/>")
}

func (w *svgWriter) image(img canvas.Image, crisp bool) {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, img.Pixels); err != nil {
		w.err = err
	}
	w.WriteString("<image")
	w.box(img.Box)
	w.attribute("preserveAspectRatio", "none")
	w.attribute("href", DataURI("image/png", encoded.Bytes()))
	w.attributeIf(crisp, "style", "image-rendering:pixelated")
}

func (w *svgWriter) text(t canvas.Text, s canvas.Style) {
	w.WriteString("<text")
	w.number("x", t.At.X)
	w.number("y", t.At.Y)
	w.number("font-size", t.Size)
	w.style(s)
	w.attributeIf(s.Stroke != "", "paint-order", "stroke")
	w.WriteString(">" + html.EscapeString(t.Content) + "</text>")
}

func (w *svgWriter) group(items canvas.Group, s canvas.Style) {
	w.WriteString("<g")
	w.style(s)
	w.attributeIf(s.Crisp, "shape-rendering", "crispEdges")
	w.WriteString(">")
	if clip := s.Clip; clip.W > 0 { // An inner svg element clips. A clipPath would need an id.
		w.WriteString("<svg")
		w.box(clip)
		w.attribute("viewBox", numbers(clip.X, clip.Y, clip.W, clip.H))
		w.WriteString(` style="overflow:hidden">`)
		w.items(items)
		w.WriteString("</svg>")
	} else {
		w.items(items)
	}
	w.WriteString("</g>")
}

func (w *svgWriter) style(s canvas.Style) {
	for _, colour := range [...]canvas.Colour{s.Fill, s.Stroke} {
		if canvas.Dark[colour] != "" && !slices.Contains(w.themed, colour) {
			w.themed = append(w.themed, colour)
		}
	}
	w.attribute("class", s.Class)
	for _, datum := range s.Data {
		w.attribute("data-"+datum.Name, datum.Value)
	}
	w.attribute("fill", string(s.Fill))
	w.attribute("stroke", string(s.Stroke))
	if s.Stroke != "" && s.Width != 1 {
		w.number("stroke-width", s.Width)
	}
	w.attribute("stroke-dasharray", numbers(s.Dashes...))
	w.attributeIf(s.RoundCaps, "stroke-linecap", "round")
	if s.Opacity != 0 && s.Opacity != 1 {
		w.number("opacity", s.Opacity)
	}
	if s.FillOpacity != 0 {
		w.number("fill-opacity", s.FillOpacity)
	}
	if s.CornerRadius != 0 {
		w.number("rx", s.CornerRadius)
	}
	w.attributeIf(s.Anchor == canvas.Middle, "text-anchor", "middle")
	w.attributeIf(s.Anchor == canvas.End, "text-anchor", "end")
	w.attributeIf(s.Bold, "font-weight", "bold")
	w.attributeIf(s.Italic, "font-style", "italic")
	w.attributeIf(s.Serif, "font-family", "serif")
	w.attributeIf(s.Hidden, "display", "none")
	w.attribute("transform", transform(s))
}

func transform(s canvas.Style) (steps string) {
	if s.Shift != (geom.Point{}) {
		steps += "translate(" + numbers(s.Shift.X, s.Shift.Y) + ")"
	}
	if s.Angle != 0 {
		steps += "rotate(" + numbers(s.Angle) + ")"
	}
	if s.Scale != (geom.Point{}) {
		steps += "scale(" + numbers(s.Scale.X, s.Scale.Y) + ")"
	}
	return steps
}

// attribute writes nothing for an empty value.
func (w *svgWriter) attribute(name, value string) { w.attributeIf(value != "", name, value) }

func (w *svgWriter) attributeIf(wanted bool, name, value string) {
	if wanted {
		w.WriteString(" " + name + `="` + html.EscapeString(value) + `"`)
	}
}

func (w *svgWriter) number(name string, x float64) { w.attribute(name, numbers(x)) }

func (w *svgWriter) box(b geom.Box) {
	w.number("x", b.X)
	w.number("y", b.Y)
	w.number("width", b.W)
	w.number("height", b.H)
}

// numbers writes a list with spaces between the numbers, and with .5 for 0.5.
func numbers(xs ...float64) string {
	var buffer [64]byte
	text := buffer[:0]
	for i, x := range xs {
		if i > 0 {
			text = append(text, ' ')
		}
		if x < 0 {
			text, x = append(text, '-'), -x
		}
		start := len(text)
		text = strconv.AppendFloat(text, x, 'f', -1, 64)
		if x > 0 && x < 1 {
			text = slices.Delete(text, start, start+1)
		}
	}
	return string(text)
}

// PathData writes a path in SVG's notation, to a tenth of a pixel. It gives steps and not places, which is shorter.
func PathData(path geom.Path) string {
	var data strings.Builder
	var pen geom.Point
	var previous byte
	for _, s := range path {
		command, arguments := pathCommand(s, pen)
		text := strings.ReplaceAll(numbers(arguments...), " -", "-")
		if command != previous || command == 'm' || command == 'z' {
			data.WriteByte(command)
		} else if text[0] != '-' { // A repeated command is left out.
			data.WriteByte(' ')
		}
		data.WriteString(text)
		pen, previous = s.To.Rounded(), command
	}
	return data.String()
}

func pathCommand(s geom.Segment, pen geom.Point) (command byte, arguments []float64) {
	step := func(to geom.Point) geom.Point { return to.Rounded().Minus(pen).Rounded() }
	flag := func(set bool) float64 {
		if set {
			return 1
		}
		return 0
	}
	to := step(s.To)
	switch s.Verb {
	case geom.Move:
		return 'm', []float64{to.X, to.Y}
	case geom.Line:
		if to.Y == 0 {
			return 'h', []float64{to.X}
		}
		if to.X == 0 {
			return 'v', []float64{to.Y}
		}
		return 'l', []float64{to.X, to.Y}
	case geom.Quadratic:
		control := step(s.Control1)
		return 'q', []float64{control.X, control.Y, to.X, to.Y}
	case geom.Cubic:
		first, second := step(s.Control1), step(s.Control2)
		return 'c', []float64{first.X, first.Y, second.X, second.Y, to.X, to.Y}
	case geom.Circular:
		return 'a', []float64{s.Radius, s.Radius, 0, flag(s.Large), flag(s.Clockwise), to.X, to.Y}
	}
	return 'z', nil
}
