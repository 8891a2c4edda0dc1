package plot

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
)

// The colours of the light theme. They are written as plain attributes, which every SVG reader
// understands; a style rule swaps them for [darkColours] on a dark page.
const (
	paper = "#ffffff"
	ink   = "#1f2328"
	muted = "#59636e"
	rule  = "#aab2bb"
	faint = "#e4e8ec"
	alarm = "#c4122f"

	blue      = "#0072b2"
	vermilion = "#d55e00"
	green     = "#009e73"
	pink      = "#cc79a7"
	sky       = "#56b4e9"
	orange    = "#e69f00"
	indigo    = "#4b3a9e"
	grey      = "#8a8f98"
)

// palette is Okabe and Ito's, which people with each kind of colour blindness can tell apart.
// Indigo and grey stand in for its yellow and black, which vanish on one of the two papers.
var palette = [...]string{blue, vermilion, green, pink, sky, orange, indigo, grey}

var darkColours = [...][2]string{
	{paper, "#111111"}, {ink, "#e6e9ec"}, {muted, "#a3abb4"}, {rule, "#5a626b"}, {faint, "#2a2e33"}, {alarm, "#ff6b7d"},
	{blue, "#3b97dd"}, {vermilion, "#e2661a"}, {pink, "#f5bcdc"}, {sky, "#a5dbfa"}, {orange, "#f7cb45"}, {indigo, "#8f7cf0"},
}

// A point is a place in a picture, in pixels from the top left.
type point struct{ x, y float64 }

func (p point) plus(q point) point    { return point{p.x + q.x, p.y + q.y} }
func (p point) minus(q point) point   { return point{p.x - q.x, p.y - q.y} }
func (p point) times(k float64) point { return point{p.x * k, p.y * k} }
func (p point) length() float64       { return math.Hypot(p.x, p.y) }

// left returns p turned a quarter anticlockwise.
func (p point) left() point { return point{p.y, -p.x} }

// unit returns p with length 1. The zero vector points right.
func (p point) unit() point {
	if p.length() < 1e-9 {
		return point{1, 0}
	}
	return p.times(1 / p.length())
}

// towards returns the point that lies a share of the way from p to q.
func (p point) towards(q point, share float64) point { return p.plus(q.minus(p).times(share)) }

func (p point) String() string { return pixels(p.x) + " " + pixels(p.y) }

// A box is a rectangle with its top left corner at x, y.
type box struct{ x, y, w, h float64 }

func around(p point, w, h float64) box { return box{p.x - w/2, p.y - h/2, w, h} }

func (b box) centre() point { return point{b.x + b.w/2, b.y + b.h/2} }

func (b box) overlaps(c box) bool {
	return b.x < c.x+c.w && c.x < b.x+b.w && b.y < c.y+c.h && c.y < b.y+b.h
}

// slack is more than the error in a coordinate. That differs between processors, for some fuse a product with a sum,
// and it must not decide which way a number is rounded.
const slack = 1e-9

// tenth rounds to the precision of all coordinates in a figure. Adding 0 turns -0 into 0.
func tenth(x float64) float64 { return math.Round(x*10+math.Copysign(slack, x))/10 + 0 }

// wholePixels rounds a size up.
func wholePixels(x float64) float64 { return math.Ceil(x - slack) }

func pixels(x float64) string { return strconv.FormatFloat(tenth(x), 'f', -1, 64) }

// An svg collects SVG elements. Users' text enters only through text, which escapes it.
type svg struct{ strings.Builder }

// add is Printf with each float64 rounded to a tenth of a pixel; use %v for those.
func (s *svg) add(format string, args ...any) {
	for i, arg := range args {
		if x, ok := arg.(float64); ok {
			args[i] = tenth(x)
		}
	}
	_, _ = fmt.Fprintf(s, format, args...)
}

// Attributes of text.
const (
	centred = ` text-anchor="middle"`
	atEnd   = ` text-anchor="end"`
	bold    = ` font-weight="bold"`
	italic  = ` font-style="italic"`
	quiet   = ` fill="` + muted + `"`
	halo    = ` stroke="` + paper + `" stroke-width="5" paint-order="stroke"`
)

// text writes one line, with the middle of its height at p.
func (s *svg) text(p point, size float64, text, attributes string) {
	if text != "" {
		s.add(`<text x="%v" y="%v" font-size="%v"%s>%s</text>`, p.x, p.y+0.35*size, size, attributes, html.EscapeString(oneLine(text)))
	}
}

func (s *svg) stroke(path, colour string, width float64, attributes string) {
	if path != "" {
		s.add(`<path d="%s" fill="none" stroke="%s" stroke-width="%v"%s/>`, path, colour, width, attributes)
	}
}

func (s *svg) fill(path, colour, attributes string) {
	if path != "" {
		s.add(`<path d="%s" fill="%s"%s/>`, path, colour, attributes)
	}
}

func (s *svg) rect(b box, colour, attributes string) {
	s.add(`<rect x="%v" y="%v" width="%v" height="%v" fill="%s"%s/>`, b.x, b.y, b.w, b.h, colour, attributes)
}

func (s *svg) circle(p point, radius float64, colour, attributes string) {
	s.add(`<circle cx="%v" cy="%v" r="%v" fill="%s"%s/>`, p.x, p.y, radius, colour, attributes)
}

// group puts what draw writes into one element.
func (s *svg) group(attributes string, draw func()) {
	s.add("<g%s>", attributes)
	draw()
	s.add("</g>")
}

func outlined(colour string, width float64) string {
	return fmt.Sprintf(` stroke="%s" stroke-width="%v"`, colour, width)
}

func dashed(pattern string) string { return ` stroke-dasharray="` + pattern + `"` }

func opacity(share float64) string { return fmt.Sprintf(` opacity="%v"`, share) }

// polyline returns the path through the points.
func polyline(points ...point) string {
	var b strings.Builder
	var last point
	for i, p := range points {
		p = point{tenth(p.x), tenth(p.y)} // so that rounding errors do not add up
		if i == 0 {
			b.WriteString("M" + p.String())
		} else {
			b.WriteString("l" + p.minus(last).String())
		}
		last = p
	}
	return b.String()
}

func polygon(points ...point) string { return polyline(points...) + "z" }

func cross(p point, r float64) string {
	return polyline(p.plus(point{-r, -r}), p.plus(point{r, r})) + polyline(p.plus(point{-r, r}), p.plus(point{r, -r}))
}

// A symbol tells series apart where colour does not.
type symbol int

const (
	disc symbol = iota
	square
	triangle
	diamond
	funnel
	plusSign
	hourglass
	pointer
	symbols // their number
)

var symbolCorners = [symbols][]point{
	square:    {{-0.9, -0.9}, {0.9, -0.9}, {0.9, 0.9}, {-0.9, 0.9}},
	triangle:  {{0, -1.2}, {1.2, 1}, {-1.2, 1}},
	diamond:   {{0, -1.3}, {1.3, 0}, {0, 1.3}, {-1.3, 0}},
	funnel:    {{0, 1.2}, {1.2, -1}, {-1.2, -1}},
	plusSign:  {{-0.4, -1.3}, {0.4, -1.3}, {0.4, -0.4}, {1.3, -0.4}, {1.3, 0.4}, {0.4, 0.4}, {0.4, 1.3}, {-0.4, 1.3}, {-0.4, 0.4}, {-1.3, 0.4}, {-1.3, -0.4}, {-0.4, -0.4}},
	hourglass: {{-1.1, -1.2}, {1.1, -1.2}, {0.2, 0}, {1.1, 1.2}, {-1.1, 1.2}, {-0.2, 0}},
	pointer:   {{1.2, 0}, {-1, 1.2}, {-1, -1.2}},
}

// path returns the outline of s around p, with a radius of about r.
func (s symbol) path(p point, r float64) string {
	if s == disc {
		return fmt.Sprintf("M%va%[2]s %[2]s 0 1 0 0 .1z", p.plus(point{r, 0}), pixels(r))
	}
	var corners []point
	for _, corner := range symbolCorners[s] {
		corners = append(corners, p.plus(corner.times(r)))
	}
	return polygon(corners...)
}

// An arc is a quadratic curve.
type arc struct{ from, control, to point }

// bent returns the arc whose middle lies bulge pixels to the left of the straight line.
func bent(from, to point, bulge float64) arc {
	return arc{from, from.towards(to, 0.5).plus(to.minus(from).unit().left().times(2 * bulge)), to}
}

// blossom gives a point of the curve when s equals t, and otherwise the control point of the part between them.
func (a arc) blossom(s, t float64) point {
	return a.from.towards(a.control, s).towards(a.control.towards(a.to, s), t)
}

func (a arc) at(t float64) point { return a.blossom(t, t) }

func (a arc) part(s, t float64) arc { return arc{a.at(s), a.blossom(s, t), a.at(t)} }

// trim takes about so many pixels off the ends, but leaves at least a fifth.
func (a arc) trim(start, end float64) arc {
	length := max(1, a.control.minus(a.from).length()+a.to.minus(a.control).length())
	return a.part(min(0.4, start/length), 1-min(0.4, end/length))
}

func (a arc) path() string {
	if a.from.towards(a.to, 0.5).minus(a.control).length() < 0.1 {
		return polyline(a.from, a.to)
	}
	return fmt.Sprintf("M%vQ%v %v", a.from, a.control, a.to)
}

// arrow draws a with a head at its end.
func (s *svg) arrow(a arc, colour string, width float64, attributes string) {
	size := 4 + 2.5*width
	back := a.control.minus(a.to).unit().times(size)
	s.stroke(a.trim(0, size*0.7).path(), colour, width, attributes)
	base, wing := a.to.plus(back), back.left().times(0.42)
	s.fill(polygon(a.to, base.plus(wing), base.minus(wing)), colour, "")
}
