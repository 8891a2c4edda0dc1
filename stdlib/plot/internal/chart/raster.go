package chart

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"math/bits"
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// rasterise draws lines and points as pixels, so that the figure's size does not grow with their number.
// A pixel takes the colour of the layer that covers it most often, and is the stronger the more often that is.
func rasterise(out *canvas.Canvas, layers []layer, area geom.Box) {
	const shades, border = 8, 2
	w, h := int(area.W)+2*border+1, int(area.H)+2*border+1
	origin := geom.Pt(area.X-border, area.Y-border)
	colours := color.Palette{color.Transparent}
	for _, light := range canvas.Palette {
		c := compromise(light)
		for shade := range shades {
			c.A = uint8(255 - 20*(shades-1-shade))
			colours = append(colours, c)
		}
	}
	img := image.NewPaletted(image.Rect(0, 0, w, h), colours)
	best, hits := make([]uint32, w*h), make([]uint32, w*h)
	for _, l := range layers {
		if l.Kind == Dashed || len(l.spots) == 0 {
			continue
		}
		clear(hits)
		l.cover(hits, w, origin)
		// The shade follows the logarithm of the count. The layer's highest count gets the strongest shade.
		most := bits.Len32(slices.Max(hits))
		strongest := shades * (1 + slices.Index(canvas.Palette[:], l.colour))
		for i, n := range hits {
			if n > 0 && n >= best[i] {
				best[i] = n
				img.Pix[i] = uint8(strongest - (most-bits.Len32(n))*(shades-1)/max(most-1, 3))
			}
		}
	}
	out.Image(geom.Rect(origin.X, origin.Y, float64(w), float64(h)), img)
}

// compromise returns a colour between that of the light and the dark theme, because pixels cannot follow a theme.
func compromise(light canvas.Colour) color.NRGBA {
	r1, g1, b1, _ := light.RGBA()
	r2, g2, b2, _ := cmp.Or(canvas.Dark[light], light).RGBA()
	return color.NRGBA{R: uint8((r1 + r2) >> 9), G: uint8((g1 + g2) >> 9), B: uint8((b1 + b2) >> 9), A: 255}
}

// cover counts how often the layer touches each pixel of a grid that is w wide.
func (l *layer) cover(hits []uint32, w int, origin geom.Point) {
	last := geom.Pt(float64(w-2), float64(len(hits)/w-2))
	var previous geom.Point
	for i, s := range l.spots {
		if i%(1<<12) == 0 {
			interrupt.Check()
		}
		p := s.Minus(origin)
		p = geom.Pt(min(last.X, max(1, p.X)), min(last.Y, max(1, p.Y)))
		if l.Kind == Points || s.first {
			for row := int(p.Y) - 1; row <= int(p.Y)+1; row++ {
				for column := int(p.X) - 1; column <= int(p.X)+1; column++ {
					hits[row*w+column]++
				}
			}
		} else {
			d := p.Minus(previous)
			steps := math.Ceil(max(math.Abs(d.X), math.Abs(d.Y), 1))
			d = d.Times(1 / steps)
			for range int(steps) {
				previous = previous.Plus(d)
				hits[int(previous.Y)*w+int(previous.X)]++
			}
		}
		previous = p
	}
}
