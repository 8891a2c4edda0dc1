package display

import (
	"fmt"

	"github.com/gophernb/gophernb/internal/hosting"
)

// A Mark says that outputs depend on the machine or the moment.
type Mark = hosting.Mark

// The marks.
const (
	// MeasuredRest is about all that the running cell prints or shows after it.
	MeasuredRest Mark = iota + 1
	// MeasuredLine is about the next line of standard output.
	MeasuredLine
)

// Measured tells the host that what the running cell prints or shows from here on depends on the machine or the moment,
// as timings do. Code that measures calls it, and so does the Display method of its result. It is cheap.
func Measured() { Send(Output{Mark: MeasuredRest}) }

// PrintMeasured prints one line that depends on the machine or the moment. Unlike [Measured], it says nothing of later output.
func PrintMeasured(line string) {
	Send(Output{Mark: MeasuredLine})
	fmt.Println(line)
}
