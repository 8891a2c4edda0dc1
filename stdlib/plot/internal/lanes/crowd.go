package lanes

import (
	"math"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// A coverage says how much of each pixel of a lane each colour fills. A colour that is not used has no pixels.
type coverage [len(canvas.Palette)][]float32

// drawCrowd draws lanes with too many spans to draw one by one. Solid spans are one layer, above a layer of the rest.
func (g *gantt) drawCrowd() {
	g.f.Remark("%s: each pixel shows the kind that fills most of it, paler where the lane is partly idle. "+
		"Labels and links are left out.", phrase.Count(g.visible, "span"))
	width := int(geom.WholePixels(g.along(g.window.Hi)))
	layers := make([][thin + 1]coverage, len(g.Names))
	for s := range g.shown {
		shares := &layers[s.Lane][min(s.Shape, thin)][g.colours[s.Kind]%len(canvas.Palette)]
		if *shares == nil {
			*shares = make([]float32, width)
		}
		from, to := g.along(s.From), g.along(s.To)
		for x := int(from); x < width && float64(x) < to; x++ {
			(*shares)[x] += float32(min(to, float64(x+1)) - max(from, float64(x)))
		}
	}
	for lane := range layers {
		for _, shape := range []Shape{thin, solid} {
			g.drawCoverage(&layers[lane][shape], width, g.place(Span{Lane: lane, Shape: shape}))
		}
	}
}

const shades = 3

// A pixel has the colour that fills most of it, and a shade from 0 if it is empty to shades if it is full.
type pixel struct{ colour, shade int }

func (c *coverage) at(x int) pixel {
	var p pixel
	var most, total float32
	for colour, shares := range c {
		if x >= len(shares) {
			continue
		}
		total += shares[x]
		if shares[x] > most {
			p.colour, most = colour, shares[x]
		}
	}
	p.shade = int(math.Ceil(min(1, float64(total)) * shades))
	return p
}

// drawCoverage draws runs of equal pixels, as thick as b.
func (g *gantt) drawCoverage(c *coverage, width int, b geom.Box) {
	var paths [len(canvas.Palette)][shades + 1]geom.Path
	for start := 0; start < width; {
		p, end := c.at(start), start+1
		for end < width && c.at(end) == p {
			end++
		}
		if g.Upright {
			b.Y, b.H = g.area.Y+float64(start), float64(end-start)
		} else {
			b.X, b.W = g.area.X+float64(start), float64(end-start)
		}
		paths[p.colour][p.shade] = append(paths[p.colour][p.shade], b.Outline()...)
		start = end
	}
	for colour := range paths {
		for shade := 1; shade <= shades; shade++ {
			g.f.Fill(paths[colour][shade], canvas.Palette[colour], canvas.Opacity(geom.Tenth(float64(shade)/shades)))
		}
	}
}
