package render

import (
	"math"

	"git.sr.ht/~sbinet/gg"

	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// cubics returns the path with only the verbs that a [pen] knows, in which every curve is cubic.
func cubics(path geom.Path) geom.Path {
	result := make(geom.Path, 0, len(path))
	for _, s := range path {
		switch s.Verb {
		case geom.Quadratic:
			result = result.CubicTo(result.End().Towards(s.Control1, 2.0/3), s.To.Towards(s.Control1, 2.0/3), s.To)
		case geom.Circular:
			result = circular(result, s)
		default:
			result = append(result, s)
		}
	}
	return result
}

// circular finds the centre of an arc of a circle, and adds the arc to path.
func circular(path geom.Path, s geom.Segment) geom.Path {
	chord := s.To.Minus(path.End())
	half := chord.Length() / 2
	if half == 0 || s.Radius == 0 {
		return path.LineTo(s.To)
	}
	radius := max(math.Abs(s.Radius), half)
	offset := math.Sqrt(radius*radius - half*half) // of the centre, to the right of the chord
	angle := 2 * math.Asin(half/radius)
	if s.Large {
		offset, angle = -offset, 2*math.Pi-angle
	}
	if !s.Clockwise {
		offset, angle = -offset, -angle
	}
	centre := path.End().Towards(s.To, 0.5).Minus(chord.Unit().Left().Times(offset))
	return turn(path, centre, angle)
}

// turn adds an arc around a centre, as one cubic curve for each quarter turn. A positive angle is clockwise.
func turn(path geom.Path, centre geom.Point, angle float64) geom.Path {
	pieces := math.Ceil(math.Abs(angle)/(math.Pi/2) - 1e-9)
	sin, cos := math.Sincos(angle / pieces)
	handle := 4.0 / 3 * math.Tan(angle/pieces/4)
	for range int(pieces) {
		from := path.End().Minus(centre)
		to := from.Times(cos).Minus(from.Left().Times(sin))
		first := from.Minus(from.Left().Times(handle))
		second := to.Plus(to.Left().Times(handle))
		path = path.CubicTo(centre.Plus(first), centre.Plus(second), centre.Plus(to))
	}
	return path
}

// rectangle returns the outline of b, with corners of the given radius.
func rectangle(b geom.Box, radius float64) geom.Path {
	radius = max(0, min(radius, b.W/2, b.H/2))
	along := geom.Pt(radius, 0) // from where a side ends to its corner
	path := geom.From(geom.Pt(b.X, b.Y).Plus(along))
	right, bottom := b.Right(), b.Bottom()
	corners := []geom.Point{geom.Pt(right, b.Y), geom.Pt(right, bottom), geom.Pt(b.X, bottom), geom.Pt(b.X, b.Y)}
	for _, corner := range corners {
		path = path.LineTo(corner.Minus(along))
		along = along.Left().Times(-1)
		if radius > 0 {
			path = turn(path, path.End().Plus(along), math.Pi/2)
		}
	}
	return path.Close()
}

func transformed(path geom.Path, m gg.Matrix) geom.Path {
	return path.Mapped(func(p geom.Point) geom.Point { return geom.Pt(m.TransformPoint(p.X, p.Y)) })
}

// A pen follows a path.
type pen interface {
	MoveTo(x, y float64)
	LineTo(x, y float64)
	CubicTo(x1, y1, x2, y2, x, y float64)
	ClosePath()
}

func trace(path geom.Path, with pen) {
	for _, s := range path {
		switch s.Verb {
		case geom.Move:
			with.MoveTo(s.To.X, s.To.Y)
		case geom.Line:
			with.LineTo(s.To.X, s.To.Y)
		case geom.Cubic:
			with.CubicTo(s.Control1.X, s.Control1.Y, s.Control2.X, s.Control2.Y, s.To.X, s.To.Y)
		default:
			with.ClosePath()
		}
	}
}
