package plot

import "math"

// A coverage says how much of each pixel of a lane each colour fills. A colour that is not used has no pixels.
type coverage [len(palette)][]float32

// drawCrowd draws lanes with too many spans to draw one by one: all boxes as one layer, over all lines as another.
func (g *gantt) drawCrowd() {
	g.remark("%s: each pixel shows the kind that fills most of it, paler where the lane is partly idle. Labels and links are left out.", count(g.visible, "span"))
	width := int(wholePixels(g.along(g.window.hi)))
	layers := make([][Thin + 1]coverage, len(g.Names))
	for _, s := range g.Spans {
		if !g.shows(s) {
			continue
		}
		shares := &layers[s.Lane][min(s.Shape, Thin)][g.colours[s.Kind]%len(palette)]
		if *shares == nil {
			*shares = make([]float32, width)
		}
		from, to := g.along(s.From), g.along(s.To)
		for x := int(from); x < width && float64(x) < to; x++ {
			(*shares)[x] += float32(min(to, float64(x+1)) - max(from, float64(x)))
		}
	}
	for lane := range layers {
		for _, shape := range []SpanShape{Thin, Solid} {
			g.drawCoverage(&layers[lane][shape], width, g.place(Span{Lane: lane, Shape: shape}))
		}
	}
}

const shades = 3

// at returns the colour that fills most of a pixel, and a shade from 0 for an empty pixel to shades for a full one.
func (c *coverage) at(x int) (colour, shade int) {
	var most, total float32
	for i, shares := range c {
		if x < len(shares) {
			if total += shares[x]; shares[x] > most {
				colour, most = i, shares[x]
			}
		}
	}
	return colour, int(math.Ceil(min(1, float64(total)) * shades))
}

// drawCoverage draws runs of equal pixels, as thick as b.
func (g *gantt) drawCoverage(c *coverage, width int, b box) {
	var paths [len(palette)][shades + 1]svg
	for x := 0; x < width; {
		start := x
		colour, shade := c.at(x)
		for x++; x < width; x++ {
			if nextColour, nextShade := c.at(x); nextColour != colour || nextShade != shade {
				break
			}
		}
		if g.Upright {
			b.y, b.h = g.area.y+float64(start), float64(x-start)
		} else {
			b.x, b.w = g.area.x+float64(start), float64(x-start)
		}
		paths[colour][shade].add("M%v %vh%vv%vh%vz", b.x, b.y, b.w, b.h, -b.w)
	}
	for colour := range paths {
		for shade := 1; shade <= shades; shade++ {
			g.f.fill(paths[colour][shade].String(), palette[colour], opacity(tenth(float64(shade)/shades)))
		}
	}
}
