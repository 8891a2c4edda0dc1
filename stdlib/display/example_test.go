package display_test

import (
	"github.com/gophernb/gophernb/stdlib/display"
)

type Half struct{}

func (Half) Display() display.Bundle {
	return display.Bundle{display.Text: "1/2", display.HTML: "<sup>1</sup>&frasl;<sub>2</sub>"}
}

// A notebook shows the richest form of a value. An ordinary program prints its text.
func Example() {
	display.Show(Half{})
	// Output: 1/2
}
