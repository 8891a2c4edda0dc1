package picture

import (
	"encoding/hex"
	"encoding/xml"
	"image/color"
	"maps"
	"math"
	"strconv"
	"strings"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/colornames"
)

// A state is what holds inside an element.
type state struct {
	own     map[string]string // Its attributes.
	style   map[string]string // The properties that children inherit.
	matrix  gg.Matrix
	opacity float64
	clip    box
}

func initialState() state {
	return state{matrix: gg.Identity(), opacity: 1, style: map[string]string{
		"fill": "black", "fill-opacity": "1", "stroke": "none", "stroke-opacity": "1", "stroke-width": "1", "stroke-dasharray": "none",
		"stroke-linecap": "butt", "paint-order": "normal", "text-anchor": "start",
		"font-family": "sans-serif", "font-size": "16", "font-weight": "normal", "font-style": "normal",
	}}
}

// enter returns the state inside an element whose parent has the state s.
func (r *reader) enter(s state, element xml.StartElement) state {
	s.own, s.style = map[string]string{}, maps.Clone(s.style)
	for _, a := range element.Attr {
		s.own[a.Name.Local] = a.Value
	}
	for declaration := range strings.SplitSeq(s.own["style"], ";") {
		key, value, _ := strings.Cut(declaration, ":")
		s.own[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	for key, value := range s.own {
		if _, inherited := s.style[key]; inherited {
			s.style[key] = value
		} else if strings.HasPrefix(value, "url(") {
			r.fail("it has the attribute %s", key)
		}
	}
	if opacity, ok := s.own["opacity"]; ok {
		s.opacity *= r.length(opacity)
	}
	for step := range strings.SplitSeq(s.own["transform"], ")") {
		name, args, _ := strings.Cut(step, "(")
		switch v, name := r.numbers(args), strings.Trim(name, " ,"); {
		case name == "":
		case name == "translate" && len(v) > 0:
			s.matrix = s.matrix.Translate(v[0], append(v, 0)[1])
		case name == "scale" && len(v) > 0:
			s.matrix = s.matrix.Scale(v[0], v[len(v)-1])
		case name == "rotate" && len(v)%2 == 1:
			v = append(v, 0, 0)
			s.matrix = s.matrix.Translate(v[1], v[2]).Rotate(gg.Radians(v[0])).Translate(-v[1], -v[2])
		default:
			r.fail("it has the transform %s)", step)
		}
	}
	return s
}

// scale returns the factor by which lengths grow.
func (s state) scale() float64 {
	return math.Sqrt(math.Abs(s.matrix.XX*s.matrix.YY - s.matrix.XY*s.matrix.YX))
}

// place returns where an upright box ends up.
func (s state) place(b box) box {
	x, y := s.matrix.TransformPoint(b.x, b.y)
	w, h := s.matrix.TransformVector(b.w, b.h)
	return box{x, y, w, h}
}

// length reads a number of pixels or points. Nothing is zero.
func (r *reader) length(text string) float64 {
	if points, ok := strings.CutSuffix(text, "pt"); ok {
		return r.length(points) * 4 / 3
	}
	x, err := strconv.ParseFloat(strings.TrimSuffix(text, "px"), 64)
	if text != "" && (err != nil || !(math.Abs(x) < 1e7)) {
		r.fail("it has %q for a number", text)
		return 0
	}
	return x
}

func (r *reader) numbers(text string) (all []float64) {
	for field := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		all = append(all, r.length(field))
	}
	return all
}

// colour returns the paint for "fill" or "stroke", which is transparent if there is none.
func (r *reader) colour(s state, paint string) color.NRGBA {
	name := strings.ToLower(s.style[paint])
	if len(name) == len("#rgb") && name[0] == '#' {
		name = string([]byte{'#', name[1], name[1], name[2], name[2], name[3], name[3]})
	}
	c, known := colornames.Map[name]
	if rgb, err := hex.DecodeString(strings.TrimPrefix(name, "#")); err == nil && len(rgb) == 3 {
		c = color.RGBA{R: rgb[0], G: rgb[1], B: rgb[2]}
	} else if name == "none" || name == "transparent" {
		return color.NRGBA{}
	} else if !known {
		r.fail("it has %q for a colour", name)
	}
	alpha := min(1, max(0, s.opacity*r.length(s.style[paint+"-opacity"])))
	return color.NRGBA{c.R, c.G, c.B, uint8(math.Round(255 * alpha))}
}
