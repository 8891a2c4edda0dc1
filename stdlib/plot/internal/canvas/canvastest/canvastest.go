// Package canvastest helps tests to look into a display list.
package canvastest

import "github.com/gophernb/gophernb/stdlib/plot/internal/canvas"

// Shapes returns all shapes of one type in a display list.
func Shapes[S canvas.Shape](items []canvas.Item) (found []S) {
	for _, item := range items {
		if group, ok := item.Shape.(canvas.Group); ok {
			found = append(found, Shapes[S](group)...)
		} else if shape, ok := item.Shape.(S); ok {
			found = append(found, shape)
		}
	}
	return found
}
