// Package plot draws figures: charts, tables, timelines of distributed runs, and graphs.
package plot

import "github.com/gophernb/gophernb/stdlib/display"

// Of returns the bundle of a value that has a picture.
func Of(value any) (display.Bundle, bool) {
	if d, ok := value.(display.Displayer); ok {
		return d.Display(), true
	}
	return nil, false
}

// Display draws the timeline.
func (t Timeline) Display() display.Bundle { return display.Bundle{display.Text: t.Title} }

// Display draws the graph.
func (g Graph) Display() display.Bundle { return display.Bundle{display.Text: g.Title} }

// Display draws the chart.
func (c Chart) Display() display.Bundle { return display.Bundle{display.Text: c.Title} }
