package svgfile

import (
	"regexp"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// pathTokenRE matches a number or a command.
var pathTokenRE = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[^\s,]`)
})

// path reads the d attribute. A command holds until the next one, and in lower case it counts from the pen.
func (r *reader) path(data string) (p geom.Path) {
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
	for len(tokens) > 0 && r.err == nil {
		if tokens[0][0] >= 'A' {
			command, tokens = tokens[0], tokens[1:]
		}
		var origin geom.Point
		if command == strings.ToLower(command) {
			origin = p.End()
		}
		point := func() geom.Point { return origin.Plus(geom.Pt(number(), number())) }
		switch verb := strings.ToUpper(command); {
		case verb == "M": // Further points after a move are lines.
			p, command = p.MoveTo(point()), map[string]string{"M": "L", "m": "l"}[command]
		case len(p) == 0:
			r.fail("it has a path that does not start with M")
		case verb == "L":
			p = p.LineTo(point())
		case verb == "H":
			p = p.LineTo(geom.Pt(origin.X+number(), p.End().Y))
		case verb == "V":
			p = p.LineTo(geom.Pt(p.End().X, origin.Y+number()))
		case verb == "Q":
			p = p.QuadraticTo(point(), point())
		case verb == "C":
			p = p.CubicTo(point(), point(), point())
		case verb == "A":
			rx, ry, _ := number(), number(), number()
			if rx != ry {
				r.fail("it has an arc of an ellipse")
			}
			p = p.CircularTo(rx, number() != 0, number() != 0, point())
		case verb == "Z":
			p, command = p.Close(), ""
		default:
			r.fail("it has the path command %q", command)
		}
	}
	return p
}
