package picture

import (
	"math"
	"math/cmplx"
	"regexp"
	"strings"
	"sync"

	"git.sr.ht/~sbinet/gg"
)

// A point is x + yi.
type point = complex128

// A segment is a move ('M'), a line ('L'), a cubic curve ('C'), or the closing of an outline ('Z').
type segment struct {
	verb               byte
	control1, control2 point
	to                 point
}

type path []segment

func (p path) end() point {
	if len(p) == 0 {
		return 0
	}
	return p[len(p)-1].to
}

func (p path) with(verb byte, to point) path { return append(p, segment{verb: verb, to: to}) }

func (p path) quadratic(control, to point) path {
	return append(p, segment{'C', (p.end() + 2*control) / 3, (to + 2*control) / 3, to})
}

// turn adds an arc around a centre. A positive angle is clockwise, since y points down.
func (p path) turn(centre point, angle float64) path {
	pieces := math.Ceil(math.Abs(angle)/(math.Pi/2) - 1e-9)
	for range int(pieces) {
		from := p.end() - centre
		to := from * cmplx.Rect(1, angle/pieces)
		handle := complex(0, 4.0/3*math.Tan(angle/pieces/4))
		p = append(p, segment{'C', centre + from + handle*from, centre + to - handle*to, centre + to})
	}
	return p
}

// arc adds SVG's arc of a circle.
func (p path) arc(radius float64, large, clockwise bool, to point) path {
	chord := to - p.end()
	half := cmplx.Abs(chord) / 2
	if half == 0 || radius == 0 {
		return p.with('L', to)
	}
	radius = max(math.Abs(radius), half)
	offset, angle := math.Sqrt(radius*radius-half*half), 2*math.Asin(half/radius)
	if large {
		offset, angle = -offset, 2*math.Pi-angle
	}
	if !clockwise {
		offset, angle = -offset, -angle
	}
	return p.turn(p.end()+chord/2+chord*complex(0, offset/(2*half)), angle)
}

func rectangle(b box, radius float64) (p path) {
	radius = max(0, min(radius, b.w/2, b.h/2))
	corners := []point{complex(b.x+b.w, b.y), complex(b.x+b.w, b.y+b.h), complex(b.x, b.y+b.h), complex(b.x, b.y)}
	along := complex(radius, 0)
	p = p.with('M', corners[3]+along)
	for _, corner := range corners {
		if p = p.with('L', corner-along); radius > 0 {
			p = p.turn(corner-along+along*1i, math.Pi/2)
		}
		along *= 1i
	}
	return p.with('Z', p[0].to)
}

func (p path) transformed(m gg.Matrix) path {
	move := func(z point) point { return complex(m.TransformPoint(real(z), imag(z))) }
	moved := make(path, len(p))
	for i, s := range p {
		moved[i] = segment{s.verb, move(s.control1), move(s.control2), move(s.to)}
	}
	return moved
}

// A pen follows a path.
type pen interface {
	MoveTo(x, y float64)
	LineTo(x, y float64)
	CubicTo(x1, y1, x2, y2, x, y float64)
	ClosePath()
}

func (p path) trace(with pen) {
	for _, s := range p {
		switch x, y := real(s.to), imag(s.to); s.verb {
		case 'M':
			with.MoveTo(x, y)
		case 'L':
			with.LineTo(x, y)
		case 'C':
			with.CubicTo(real(s.control1), imag(s.control1), real(s.control2), imag(s.control2), x, y)
		default:
			with.ClosePath()
		}
	}
}

// pathTokenRE matches a number or a command.
var pathTokenRE = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[^\s,]`)
})

// path reads the d attribute.
func (r *reader) path(data string) (p path) {
	tokens := pathTokenRE().FindAllString(data, -1)
	number := func() (x float64) {
		if len(tokens) == 0 {
			r.fail("it has a path that is cut short")
			return 0
		}
		x, tokens = r.length(tokens[0]), tokens[1:]
		return x
	}
	var command string
	var start point
	for len(tokens) > 0 && r.err == nil {
		if tokens[0][0] >= 'A' {
			command, tokens = tokens[0], tokens[1:]
		}
		var origin point
		if command == strings.ToLower(command) {
			origin = p.end()
		}
		next := func() point { return origin + complex(number(), number()) }
		switch verb := strings.ToUpper(command); {
		case verb == "M":
			start = next()
			p, command = p.with('M', start), strings.NewReplacer("M", "L", "m", "l").Replace(command)
		case len(p) == 0:
			r.fail("it has a path that does not start with M")
		case verb == "L":
			p = p.with('L', next())
		case verb == "H":
			p = p.with('L', complex(real(origin)+number(), imag(p.end())))
		case verb == "V":
			p = p.with('L', complex(real(p.end()), imag(origin)+number()))
		case verb == "Q":
			p = p.quadratic(next(), next())
		case verb == "C":
			p = append(p, segment{'C', next(), next(), next()})
		case verb == "A":
			rx, ry, _ := number(), number(), number()
			if p = p.arc(rx, number() != 0, number() != 0, next()); rx != ry {
				r.fail("it has an arc of an ellipse")
			}
		case verb == "Z":
			p, command = p.with('Z', start), ""
		default:
			r.fail("it has the path command %q", command)
		}
	}
	return p
}
