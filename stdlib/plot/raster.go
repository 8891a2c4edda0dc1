package plot

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/bits"
	"slices"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

func encodePNG(img image.Image) []byte {
	var b bytes.Buffer
	if err := png.Encode(&b, img); err != nil {
		fail("cannot show the image: %w", err)
	}
	return b.Bytes()
}

// image stretches img over b.
func (s *svg) image(b box, img image.Image, attributes string) {
	s.add(`<image x="%v" y="%v" width="%v" height="%v" preserveAspectRatio="none" href="%s"%s/>`,
		b.x, b.y, b.w, b.h, dataURI(display.PNG, encodePNG(img)), attributes)
}

// rasterise draws lines and points as pixels, so that the figure's size does not grow with their number.
// A pixel takes the colour of the layer that covers it most often, and is the stronger the more often that is.
func (f *figure) rasterise(layers []layer, area box) {
	const shades, border = 8, 2
	w, h := int(area.w)+2*border+1, int(area.h)+2*border+1
	origin := point{area.x - border, area.y - border}
	colours := color.Palette{color.Transparent}
	for _, name := range palette {
		c := compromise(name)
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
		most, first := bits.Len32(slices.Max(hits)), 1+shades*slices.Index(palette[:], l.colour)
		for i, n := range hits {
			if n > 0 && n >= best[i] {
				best[i] = n
				img.Pix[i] = uint8(first + shades - 1 - (most-bits.Len32(n))*(shades-1)/max(most-1, 3))
			}
		}
	}
	f.image(box{origin.x, origin.y, float64(w), float64(h)}, img, "")
}

// compromise returns a colour between that of the light and the dark theme, for pixels, which cannot follow a theme.
func compromise(light string) color.NRGBA {
	dark := light
	for _, pair := range darkColours {
		if pair[0] == light {
			dark = pair[1]
		}
	}
	r1, g1, b1, _ := svgColour(light).RGBA()
	r2, g2, b2, _ := svgColour(dark).RGBA()
	return color.NRGBA{uint8((r1 + r2) >> 9), uint8((g1 + g2) >> 9), uint8((b1 + b2) >> 9), 255}
}

// cover counts how often the layer touches each pixel of a grid that is w wide.
func (l *layer) cover(hits []uint32, w int, origin point) {
	last := point{float64(w - 2), float64(len(hits)/w - 2)}
	var previous point
	for i, s := range l.spots {
		if i%(1<<12) == 0 {
			interrupt.Check()
		}
		p := s.minus(origin)
		p = point{min(last.x, max(1, p.x)), min(last.y, max(1, p.y))}
		if l.Kind == Points || s.first {
			for row := int(p.y) - 1; row <= int(p.y)+1; row++ {
				for column := int(p.x) - 1; column <= int(p.x)+1; column++ {
					hits[row*w+column]++
				}
			}
		} else {
			d := p.minus(previous)
			steps := math.Ceil(max(math.Abs(d.x), math.Abs(d.y), 1))
			d = d.times(1 / steps)
			for range int(steps) {
				previous = previous.plus(d)
				hits[int(previous.y)*w+int(previous.x)]++
			}
		}
		previous = p
	}
}
