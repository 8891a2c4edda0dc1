package observe

import (
	"unsafe"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/ir"
)

// A simulated process runs observed code on goroutines of its own, which no watch sees. If a checker or a sweep has
// started it, the controlled runtime applies the rules of that watch.

// Restraint returns the observer and the restraint for a process that the calling goroutine starts.
// Both are nil if the goroutine is not watched.
func Restraint() (*Observer, control.Restraint) {
	v := currentVisit()
	if v == nil {
		return nil, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.forProcesses == nil {
		v.forProcesses = New(v.observer.session)
		v.forProcesses.met = func(fn *ir.Func, env []unsafe.Pointer) {
			v.mu.Lock()
			defer v.mu.Unlock()
			v.share(fn, env)
		}
	}
	return v.forProcesses, v
}

// Guard implements [control.Restraint].
func (v *visit) Guard(p unsafe.Pointer, size uintptr) (fault string) {
	if variable, ok := v.shared.Find(p, size); ok && !v.AllowsWrites {
		return "writes " + describe(variable, "")
	}
	return ""
}

// ForbidsEffects implements [control.Restraint].
func (v *visit) ForbidsEffects() bool { return !v.AllowsEffects }

// Stop implements [control.Restraint].
func (v *visit) Stop(fault string) {
	v.fault = fault
	panic(stopped)
}
