package picture

import (
	"bytes"
	"image"
	"math"
	"math/cmplx"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/draw"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// zoom is how many pixels of a PNG go to one of the picture: about 300 to the inch, which is enough for print.
const zoom = 3

// PNG returns the picture as pixels.
func (p *Picture) PNG() ([]byte, error) {
	pixels := image.NewRGBA(image.Rect(0, 0, int(math.Ceil(zoom*p.width)), int(math.Ceil(zoom*p.height))))
	c := gg.NewContextForRGBA(pixels)
	c.Scale(zoom, zoom)
	var clip box
	for _, s := range p.shapes {
		interrupt.Check()
		if s.clip != clip {
			c.ResetClip()
			if clip = s.clip; clip.w > 0 {
				c.DrawRectangle(clip.x, clip.y, clip.w, clip.h)
				c.Clip()
			}
		}
		if s.image != nil {
			round := func(x float64) int { return int(math.Round(zoom * x)) }
			to := image.Rect(round(s.at.x), round(s.at.y), round(s.at.x+s.at.w), round(s.at.y+s.at.h))
			draw.NearestNeighbor.Scale(pixels, to, s.image, s.image.Bounds(), draw.Over, nil)
			continue
		}
		if s.fill.A > 0 {
			s.outline.trace(c)
			c.SetColor(s.fill)
			c.Fill()
		}
		if s.stroke.A > 0 {
			s.strokeOn(c)
		}
	}
	var out bytes.Buffer
	err := c.EncodePNG(&out)
	return out.Bytes(), err
}

// strokeOn scales widths and dashes itself, as gg does not.
func (s shape) strokeOn(c *gg.Context) {
	var dashes []float64
	for _, dash := range s.dashes {
		dashes = append(dashes, zoom*dash)
	}
	c.SetDash(dashes...)
	c.SetLineWidth(zoom * s.width)
	if c.SetLineCapButt(); s.roundCaps {
		c.SetLineCapRound()
	}
	s.outline.trace(c)
	c.SetColor(s.stroke)
	c.Stroke()
	// A line of no length with round ends is a dot, which gg leaves out.
	for i, line := range s.outline {
		if s.roundCaps && line.verb == 'L' && s.outline[i-1].verb == 'M' && cmplx.Abs(line.to-s.outline[i-1].to) < 0.2 {
			c.DrawCircle(real(line.to), imag(line.to), s.width/2)
		}
	}
	c.Fill()
}
