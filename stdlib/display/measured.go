package display

import "sync/atomic"

var onMeasured atomic.Pointer[func()]

// Measured tells the host that what the running cell prints or shows from here on depends on the machine or the moment,
// as timings do. Code that measures calls it, and so does the Display method of its result. It is cheap.
func Measured() {
	if f := onMeasured.Load(); f != nil {
		(*f)()
	}
}

// OnMeasured makes [Measured] call f.
func OnMeasured(f func()) { onMeasured.Store(&f) }
