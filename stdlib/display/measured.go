package display

import (
	"fmt"
	"sync/atomic"
)

// A Mark says that outputs depend on the machine or the moment. Only a host that has called [OnMeasured] gets marks.
type Mark int

// The marks.
const (
	// MeasuredRest is about all that the running cell prints or shows after it.
	MeasuredRest Mark = iota + 1
	// MeasuredLine is about the next line of standard output.
	MeasuredLine
)

var onMeasured atomic.Pointer[func()]

// Measured tells the host that what the running cell prints or shows from here on depends on the machine or the moment,
// as timings do. Code that measures calls it, and so does the Display method of its result. It is cheap.
func Measured() {
	if f := onMeasured.Load(); f != nil {
		(*f)()
	}
}

// PrintMeasured prints one line that depends on the machine or the moment. Unlike [Measured], it says nothing of later output.
func PrintMeasured(line string) {
	if onMeasured.Load() != nil {
		Send(Output{Mark: MeasuredLine})
	}
	fmt.Println(line)
}

// OnMeasured makes [Measured] call f.
func OnMeasured(f func()) { onMeasured.Store(&f) }
