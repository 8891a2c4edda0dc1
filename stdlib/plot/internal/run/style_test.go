package run

import (
	"math"
	"testing"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
)

func TestStatesDifferOnDarkPaper(t *testing.T) {
	colours := []canvas.Colour{canvas.Dark[canvas.Paper], canvas.Dark[canvas.GoldTint]}
	for _, tint := range tints {
		colours = append(colours, canvas.Dark[tint.fill])
	}
	for i, first := range colours {
		for _, second := range colours[:i] {
			a, _ := first.Parse()
			b, _ := second.Parse()
			red, green, blue := float64(a.R)-float64(b.R), float64(a.G)-float64(b.G), float64(a.B)-float64(b.B)
			if distance := math.Hypot(red, math.Hypot(green, blue)); distance < 45 {
				t.Errorf("%s and %s are only %.0f apart", first, second, distance)
			}
		}
	}
}
