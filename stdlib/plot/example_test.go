package plot_test

import (
	"bytes"
	"fmt"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// A figure prints as text. Encode and Save give its picture.
func Example() {
	chart := plot.Line([]int{1, 2, 4}, []float64{1, 1.9, 3.4}).Labels("workers", "speed-up")
	fmt.Println(chart)

	picture, err := plot.Encode(chart, "svg")
	fmt.Println(bytes.HasPrefix(picture, []byte("<svg")), err)
	// Output:
	// chart of speed-up by workers
	//   1: 1, 2: 1.9, 4: 3.4
	// true <nil>
}
