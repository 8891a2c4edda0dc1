// Package geom has the points, boxes, curves and paths of figures. Lengths are in pixels, and y points down.
package geom

import "math"

// A Point is a place in a picture, measured from the top left corner, or a step from one place to another.
type Point struct{ X, Y float64 }

// Pt is short for Point{x, y}.
func Pt(x, y float64) Point { return Point{x, y} }

func (p Point) Plus(q Point) Point    { return Point{p.X + q.X, p.Y + q.Y} }
func (p Point) Minus(q Point) Point   { return Point{p.X - q.X, p.Y - q.Y} }
func (p Point) Times(k float64) Point { return Point{p.X * k, p.Y * k} }
func (p Point) Length() float64       { return math.Hypot(p.X, p.Y) }

// Left returns p turned a quarter anticlockwise.
func (p Point) Left() Point { return Point{p.Y, -p.X} }

// Unit returns p with length 1. The zero vector points right.
func (p Point) Unit() Point {
	if p.Length() < 1e-9 {
		return Point{1, 0}
	}
	return p.Times(1 / p.Length())
}

// Towards returns the point that lies a share of the way from p to q.
func (p Point) Towards(q Point, share float64) Point { return p.Plus(q.Minus(p).Times(share)) }

// Rounded applies [Tenth] to both coordinates.
func (p Point) Rounded() Point { return Point{Tenth(p.X), Tenth(p.Y)} }

// A Box is a rectangle with its top left corner at X, Y.
type Box struct{ X, Y, W, H float64 }

// Rect is short for Box{x, y, w, h}.
func Rect(x, y, w, h float64) Box { return Box{x, y, w, h} }

// Around returns the box of a given size whose centre is p.
func Around(p Point, w, h float64) Box { return Box{p.X - w/2, p.Y - h/2, w, h} }

func (b Box) Centre() Point   { return Point{b.X + b.W/2, b.Y + b.H/2} }
func (b Box) Right() float64  { return b.X + b.W }
func (b Box) Bottom() float64 { return b.Y + b.H }

func (b Box) Overlaps(c Box) bool {
	return b.X < c.Right() && c.X < b.Right() && b.Y < c.Bottom() && c.Y < b.Bottom()
}

// Rounded applies [Tenth] to the corner and the size.
func (b Box) Rounded() Box { return Box{Tenth(b.X), Tenth(b.Y), Tenth(b.W), Tenth(b.H)} }

// slack is larger than the floating-point error in a coordinate. The error differs between processors, because some
// fuse a multiplication with an addition. Adding slack keeps the error from deciding which way a number is rounded.
const slack = 1e-9

// Tenth rounds to the precision of all coordinates in a figure. It never returns -0.
func Tenth(x float64) float64 { return math.Round(x*10+math.Copysign(slack, x))/10 + 0 }

// WholePixels rounds a size up.
func WholePixels(x float64) float64 { return math.Ceil(x - slack) }

// An Arc is a quadratic Bézier curve.
type Arc struct{ From, Control, To Point }

// Bent returns the arc whose middle lies bulge pixels to the left of the straight line.
func Bent(from, to Point, bulge float64) Arc {
	aside := to.Minus(from).Unit().Left().Times(2 * bulge)
	return Arc{from, from.Towards(to, 0.5).Plus(aside), to}
}

// blossom gives a point of the curve when s equals t, and otherwise the control point of the part between them.
func (a Arc) blossom(s, t float64) Point {
	return a.From.Towards(a.Control, s).Towards(a.Control.Towards(a.To, s), t)
}

// At returns a point of the curve: its start for 0, and its end for 1.
func (a Arc) At(t float64) Point { return a.blossom(t, t) }

// Part returns the curve from At(s) to At(t).
func (a Arc) Part(s, t float64) Arc { return Arc{a.At(s), a.blossom(s, t), a.At(t)} }

// Trim takes about so many pixels off the ends, but leaves at least a fifth.
func (a Arc) Trim(start, end float64) Arc {
	length := max(1, a.Control.Minus(a.From).Length()+a.To.Minus(a.Control).Length())
	return a.Part(min(0.4, start/length), 1-min(0.4, end/length))
}

// Path returns the curve as a path, which is a plain line if the curve is straight.
func (a Arc) Path() Path {
	if a.From.Towards(a.To, 0.5).Minus(a.Control).Length() < 0.1 {
		return Polyline(a.From, a.To)
	}
	return From(a.From).QuadraticTo(a.Control, a.To)
}
