package heat

import (
	"image"
	"image/color"
	"math"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/scale"
)

// A ramp maps values to colours. It runs from dark to light, or from blue through white to red if the values
// have both signs.
type ramp struct {
	scale.Scale
	stops [][3]float64 // red, green and blue, at equal distances
}

func newRamp(r scale.Range) ramp {
	stops := [][3]float64{{64, 20, 96}, {52, 84, 146}, {30, 144, 142}, {104, 200, 98}, {250, 230, 50}}
	if r.Lo < 0 && r.Hi > 0 {
		r.Lo, r.Hi = -r.Magnitude(), r.Magnitude()
		stops = [][3]float64{{20, 80, 160}, {120, 175, 215}, {242, 242, 240}, {240, 160, 110}, {170, 40, 20}}
	}
	return ramp{scale.Exact(r.Widened(), 7), stops}
}

func (r ramp) colour(share float64) color.RGBA {
	place := min(1, max(0, share)) * float64(len(r.stops)-1)
	i := min(int(place), len(r.stops)-2)
	mix := func(part int) uint8 {
		from, to := r.stops[i][part], r.stops[i+1][part]
		return uint8(math.Round(from + (to-from)*(place-float64(i))))
	}
	return color.RGBA{R: mix(0), G: mix(1), B: mix(2), A: 255}
}

// image returns a pixel for each value, which is clear where the value is not finite.
func (r ramp) image(values [][]float64) image.Image {
	const top = 126
	colours := color.Palette{color.Transparent}
	for level := range top + 1 {
		colours = append(colours, r.colour(float64(level)/top))
	}
	img := image.NewPaletted(image.Rect(0, 0, len(values[0]), len(values)), colours)
	for i, row := range values {
		for j, v := range row {
			if scale.Finite(v) {
				img.SetColorIndex(j, i, 1+uint8(math.Round(r.Share(v)*top)))
			}
		}
	}
	return img
}

// drawBar draws the legend of the colours.
func (r ramp) drawBar(out *canvas.Canvas, b geom.Box) {
	const steps = 64
	img := image.NewRGBA(image.Rect(0, 0, 1, steps))
	for i := range steps {
		img.Set(0, i, r.colour(1-(float64(i)+0.5)/steps))
	}
	out.Image(b, img)
	for _, tick := range r.Ticks {
		p := geom.Pt(b.Right(), b.Y+b.H*(1-tick.Value))
		out.Stroke(geom.From(p).LineBy(4, 0), canvas.Rule, 1)
		out.Text(p.Plus(geom.Pt(7, 0)), frame.LabelSize, tick.Label, canvas.Quiet)
	}
}
