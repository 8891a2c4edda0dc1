package plot

import "github.com/gophernb/gophernb/stdlib/display"

// measuredIf returns the bundle of a figure, and marks it as a measurement if the figure's field Measured is set.
func measuredIf(measured bool, b display.Bundle) display.Bundle {
	if measured {
		return display.Measurement(b).Display()
	}
	return b
}

// measuredText is measuredIf for a text.
func measuredText(measured bool, text string) string {
	if measured {
		return display.Measurement(text).String()
	}
	return text
}
