package svgfile

import (
	"encoding/xml"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// An element is a start tag, with what it inherits from the elements around it.
type element struct {
	name    string
	depth   int
	own     map[string]string // its attributes
	style   map[string]string // the properties that children inherit
	opacity float64
}

// outermost returns the parent of the document, with SVG's defaults.
func outermost() element {
	return element{opacity: 1, style: map[string]string{
		"fill": "black", "fill-opacity": "1", "stroke": "none", "stroke-opacity": "1", "stroke-width": "1",
		"stroke-dasharray": "none", "stroke-linecap": "butt", "text-anchor": "start",
		"font-family": "sans-serif", "font-size": "16", "font-weight": "normal", "font-style": "normal",
	}}
}

// maxNesting bounds the depth of elements and the number of transforms in one, and so the depth of recursion.
const maxNesting = 200

func (r *reader) enter(parent element, tag xml.StartElement) element {
	e := element{tag.Name.Local, parent.depth + 1, map[string]string{}, maps.Clone(parent.style), parent.opacity}
	for _, a := range tag.Attr {
		e.own[a.Name.Local] = a.Value
	}
	for declaration := range strings.SplitSeq(e.own["style"], ";") {
		key, value, _ := strings.Cut(declaration, ":")
		e.own[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	for key, value := range e.own {
		if _, inherited := e.style[key]; inherited {
			e.style[key] = value
		} else if strings.HasPrefix(value, "url(") {
			r.fail("it has the attribute %s", key)
		}
	}
	if opacity, ok := e.own["opacity"]; ok {
		e.opacity *= r.length(opacity)
	}
	if e.depth > maxNesting || strings.Count(e.own["transform"], "(") > maxNesting {
		r.fail("its elements or transforms nest more than %d deep", maxNesting)
	}
	return e
}

func (r *reader) style(e element) canvas.Style {
	family := strings.ToLower(e.style["font-family"])
	s := canvas.Style{
		Fill:      r.colour(e, "fill"),
		Stroke:    r.colour(e, "stroke"),
		Width:     r.length(e.style["stroke-width"]),
		RoundCaps: e.style["stroke-linecap"] == "round",
		Anchor:    map[string]canvas.Anchor{"middle": canvas.Middle, "end": canvas.End}[e.style["text-anchor"]],
		Bold:      e.style["font-weight"] == "bold",
		Italic:    e.style["font-style"] == "italic",
		Serif:     strings.Contains(family, "serif") && !strings.Contains(family, "sans"),
	}
	if dashes := e.style["stroke-dasharray"]; dashes != "none" {
		s.Dashes = r.numbers(dashes)
	}
	return s
}

// colour returns the paint for "fill" or "stroke", with its opacity.
func (r *reader) colour(e element, paint string) canvas.Colour {
	c, known := canvas.Colour(e.style[paint]).Parse()
	if !known {
		r.fail("it has %q for a colour", e.style[paint])
	}
	opacity := min(1, max(0, e.opacity*r.length(e.style[paint+"-opacity"])))
	c.A = uint8(math.Round(float64(c.A) * opacity))
	return canvas.ColourOf(c)
}

// transformed puts an item into a group for each step of a transform attribute. The last step is the innermost.
func (r *reader) transformed(item canvas.Item, transform string) canvas.Item {
	wrap := func(s canvas.Style) { item = canvas.Item{Shape: canvas.Group{item}, Style: s} }
	for _, step := range slices.Backward(strings.Split(transform, ")")) {
		name, arguments, _ := strings.Cut(step, "(")
		name = strings.Trim(name, " ,")
		switch v := r.numbers(arguments); {
		case name == "":
		case name == "translate" && len(v) > 0:
			v = append(v, 0)
			wrap(canvas.Style{Shift: geom.Pt(v[0], v[1])})
		case name == "scale" && len(v) > 0:
			zoom := geom.Pt(v[0], v[len(v)-1])
			wrap(canvas.Style{Scale: zoom, Hidden: zoom == geom.Point{}})
		case name == "rotate" && len(v)%2 == 1:
			v = append(v, 0, 0)
			wrap(canvas.Style{Shift: geom.Pt(-v[1], -v[2])})
			wrap(canvas.Style{Angle: v[0], Shift: geom.Pt(v[1], v[2])})
		default:
			r.fail("it has the transform %s)", step)
		}
	}
	return item
}

// length reads a number of pixels or points. An empty text is zero.
func (r *reader) length(text string) float64 {
	digits, inPoints := strings.CutSuffix(strings.TrimSuffix(text, "px"), "pt")
	x, err := strconv.ParseFloat(digits, 64)
	if plausible := err == nil && math.Abs(x) < 1e7; !plausible && text != "" {
		r.fail("it has %q for a number", text)
		return 0
	}
	if inPoints {
		return x * 4 / 3
	}
	return x
}

func (r *reader) numbers(text string) (all []float64) {
	for field := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		all = append(all, r.length(field))
	}
	return all
}
