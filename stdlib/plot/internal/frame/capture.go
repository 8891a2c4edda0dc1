package frame

import (
	"sync"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
)

// captures has an entry for each call of [Capture] in progress.
// An entry is a *sync.Map from the SVG of each figure that has been drawn during the call to its display list.
var captures sync.Map

// Capture calls show, and returns its bundle together with the display list that the bundle's SVG was written from.
// The list is nil if no figure drew that SVG during the call.
//
// A bundle holds only text, and any type may build its bundle from a figure's.
// This is how such a type is saved as PNG or PDF without a method of its own.
func Capture(show func() display.Bundle) (display.Bundle, *canvas.Picture) {
	drawn := new(sync.Map)
	captures.Store(drawn, nil)
	defer captures.Delete(drawn)
	bundle := show()
	found, _ := drawn.Load(bundle[display.SVG])
	picture, _ := found.(*canvas.Picture)
	return bundle, picture
}

func record(svg string, picture *canvas.Picture) {
	for drawn := range captures.Range {
		drawn.(*sync.Map).Store(svg, picture)
	}
}
