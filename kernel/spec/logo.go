package spec

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
)

// logoSize is the side of the square in which the logo's discs lie.
const logoSize = 64

type disc struct {
	x, y, r float64
	fill    color.RGBA
}

// logo returns the discs of the logo from back to front: a ring of five nodes that has elected a leader.
func logo() []disc {
	blue := color.RGBA{0x00, 0x72, 0xb2, 0xff}
	white := color.RGBA{0xff, 0xff, 0xff, 0xff}
	gold := color.RGBA{0xff, 0xc2, 0x33, 0xff}
	const centre, ring = logoSize / 2, 19
	discs := []disc{
		{centre, centre, centre, blue}, {centre, centre, ring + 1.25, white}, {centre, centre, ring - 1.25, blue},
	}
	for i := range 5 {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / 5)
		node := disc{centre + ring*sin, centre - ring*cos, 5.5, white}
		if i == 0 {
			node.r, node.fill = 8.5, gold
		}
		discs = append(discs, node)
	}
	return discs
}

// Logos returns the pictures of the kernelspec, by the names of their files.
func Logos() map[string][]byte {
	return map[string][]byte{"logo-svg.svg": logoSVG(), "logo-32x32.png": logoPNG(32), "logo-64x64.png": logoPNG(64)}
}

func logoSVG() []byte {
	const head = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %[1]d" width="%[1]d" height="%[1]d">`
	svg := fmt.Appendf(nil, head, logoSize)
	for _, d := range logo() {
		svg = fmt.Appendf(svg, `<circle cx="%.2f" cy="%.2f" r="%.2f" fill="#%02x%02x%02x"/>`, d.x, d.y, d.r, d.fill.R,
			d.fill.G, d.fill.B)
	}
	return append(svg, "</svg>\n"...)
}

func logoPNG(side int) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	pixel := logoSize / float64(side)
	for _, d := range logo() {
		for y := range side {
			for x := range side {
				inside := d.r - math.Hypot((float64(x)+0.5)*pixel-d.x, (float64(y)+0.5)*pixel-d.y)
				cover := min(max(inside/pixel+0.5, 0), 1)
				mix := func(under, over uint8) uint8 {
					return uint8(float64(under)*(1-cover) + float64(over)*cover + 0.5)
				}
				c := picture.RGBAAt(x, y)
				c = color.RGBA{mix(c.R, d.fill.R), mix(c.G, d.fill.G), mix(c.B, d.fill.B), mix(c.A, d.fill.A)}
				picture.SetRGBA(x, y, c)
			}
		}
	}
	var b bytes.Buffer
	_ = png.Encode(&b, picture) // a buffer takes all
	return b.Bytes()
}
