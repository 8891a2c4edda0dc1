package geom

// A Path is a list of pen movements, as in SVG. Like append, its methods return the longer path.
// To join two paths, append one to the other.
//
//	geom.From(p).LineBy(10, 0).LineBy(-5, 8).Close()
type Path []Segment

// A Segment moves the pen from the end of the previous segment to To.
type Segment struct {
	Verb Verb
	// Large and Clockwise choose among the four arcs of a given Radius that join two points.
	Large, Clockwise bool
	Radius           float64
	To               Point
	// A quadratic curve has one control point, and a cubic curve has two.
	Control1, Control2 Point
}

// A Verb says how the pen moves.
type Verb byte

const (
	Move Verb = iota // without drawing
	Line
	Quadratic
	Cubic
	Circular
	Close // straight back to the end of the last Move
)

// From starts a path.
func From(p Point) Path { return Path{}.MoveTo(p) }

// End returns where the pen is.
func (p Path) End() Point {
	if len(p) == 0 {
		return Point{}
	}
	return p[len(p)-1].To
}

func (p Path) MoveTo(to Point) Path       { return append(p, Segment{Verb: Move, To: to}) }
func (p Path) LineTo(to Point) Path       { return append(p, Segment{Verb: Line, To: to}) }
func (p Path) MoveBy(dx, dy float64) Path { return p.MoveTo(p.End().Plus(Point{dx, dy})) }
func (p Path) LineBy(dx, dy float64) Path { return p.LineTo(p.End().Plus(Point{dx, dy})) }

func (p Path) QuadraticTo(control, to Point) Path {
	return append(p, Segment{Verb: Quadratic, Control1: control, To: to})
}

func (p Path) CubicTo(control1, control2, to Point) Path {
	return append(p, Segment{Verb: Cubic, Control1: control1, Control2: control2, To: to})
}

// CircularTo adds an arc of a circle.
func (p Path) CircularTo(radius float64, large, clockwise bool, to Point) Path {
	return append(p, Segment{Verb: Circular, Radius: radius, Large: large, Clockwise: clockwise, To: to})
}

// Close joins the pen to the point where it was last put down.
func (p Path) Close() Path {
	for i := len(p) - 1; i >= 0; i-- {
		if p[i].Verb == Move || p[i].Verb == Close {
			return append(p, Segment{Verb: Close, To: p[i].To})
		}
	}
	return p
}

// Mapped returns a copy of p with f applied to all points. The radii of arcs stay as they are.
func (p Path) Mapped(f func(Point) Point) Path {
	mapped := make(Path, len(p))
	for i, s := range p {
		s.To = f(s.To)
		if s.Verb == Quadratic || s.Verb == Cubic {
			s.Control1, s.Control2 = f(s.Control1), f(s.Control2)
		}
		mapped[i] = s
	}
	return mapped
}

// Polyline returns the path through the points.
func Polyline(points ...Point) Path {
	path := make(Path, 0, len(points)+1)
	for _, p := range points {
		path = path.LineTo(p)
	}
	if len(path) > 0 {
		path[0].Verb = Move
	}
	return path
}

// Polygon returns the closed path through the points.
func Polygon(points ...Point) Path { return Polyline(points...).Close() }

// Outline returns the four sides of b.
func (b Box) Outline() Path {
	b = b.Rounded() // so that boxes of one size stay of one size
	return From(Point{b.X, b.Y}).LineBy(b.W, 0).LineBy(0, b.H).LineBy(-b.W, 0).Close()
}

// Cross returns an × around p.
func Cross(p Point, r float64) Path {
	return From(p.Plus(Point{-r, -r})).LineBy(2*r, 2*r).MoveBy(-2*r, 0).LineBy(2*r, -2*r)
}

// A Symbol tells series apart where colour does not.
type Symbol int

const (
	Disc Symbol = iota
	Square
	Triangle
	Diamond
	Funnel
	PlusSign
	Hourglass
	Pointer
	Symbols // the number of symbols
)

var symbolCorners = [Symbols][]Point{
	Square:   {{-0.9, -0.9}, {0.9, -0.9}, {0.9, 0.9}, {-0.9, 0.9}},
	Triangle: {{0, -1.2}, {1.2, 1}, {-1.2, 1}},
	Diamond:  {{0, -1.3}, {1.3, 0}, {0, 1.3}, {-1.3, 0}},
	Funnel:   {{0, 1.2}, {1.2, -1}, {-1.2, -1}},
	PlusSign: {
		{-0.4, -1.3}, {0.4, -1.3}, {0.4, -0.4}, {1.3, -0.4}, {1.3, 0.4}, {0.4, 0.4},
		{0.4, 1.3}, {-0.4, 1.3}, {-0.4, 0.4}, {-1.3, 0.4}, {-1.3, -0.4}, {-0.4, -0.4},
	},
	Hourglass: {{-1.1, -1.2}, {1.1, -1.2}, {0.2, 0}, {1.1, 1.2}, {-1.1, 1.2}, {-0.2, 0}},
	Pointer:   {{1.2, 0}, {-1, 1.2}, {-1, -1.2}},
}

// Path returns the outline of s around p, with a radius of about r.
func (s Symbol) Path(p Point, r float64) Path {
	if s == Disc { // An arc cannot end where it starts, so this one ends a tenth of a pixel away.
		start := p.Plus(Point{r, 0}).Rounded()
		return From(start).CircularTo(Tenth(r), true, false, start.Plus(Point{0, 0.1})).Close()
	}
	return Polygon(symbolCorners[s]...).Mapped(func(corner Point) Point { return p.Plus(corner.Times(r)) })
}
