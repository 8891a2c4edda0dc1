package rt

import (
	"iter"
	"runtime"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// A Frame is one call in a traceback.
type Frame struct {
	Func string
	ir.Position
	// InPackage says that the place is in a file of an imported package, and that Func has the package's path.
	InPackage bool
}

// A Trace is the top of a goroutine's stack at one moment.
type Trace struct {
	pcs         []uintptr
	activations []call // innermost first
	// earlier are the stacks that a panic has been carried from, innermost first. See [Carry].
	earlier []*Trace
	// Cut says that the stack goes on.
	Cut bool
}

// A call is a frame of one of our functions, or of the host's if fn is nil.
type call struct {
	fn   *ir.Func
	site int32
}

func (g *Goroutine) trace() *Trace {
	var pcs [1024]uintptr
	n := runtime.Callers(2, pcs[:])
	t := &Trace{pcs: slices.Clone(pcs[:n]), Cut: n == len(pcs)}
	for a := g.top; a != nil && len(t.activations) < n; a = a.parent {
		t.activations = append(t.activations, call{a.Func, a.Site})
	}
	return t
}

// Frames returns the calls of functions in cells and in the user's own packages, innermost first.
func (t *Trace) Frames() []Frame { return t.frames(false) }

func (t *Trace) frames(inAllModules bool) []Frame {
	var frames []Frame
	for _, part := range append(slices.Clip(t.earlier), t) {
		for c, name := range part.calls() {
			if name == tryName && part != t {
				break
			}
			if c.fn == nil || c.fn.Library && c.fn.Wrapper {
				continue
			}
			// In a module a place has a line, and in a package of the user's it also has the line's text.
			if at := c.fn.Sites()[c.site]; !c.fn.Library || at.Text != "" || inAllModules && at.Line > 0 {
				frames = append(frames, Frame{c.fn.Name, at, c.fn.Library})
			}
		}
	}
	return frames
}

// calls iterates over the frames that a compiled program would have, each with the name of its Go function.
// The marks of an offered panic are among them.
func (t *Trace) calls() iter.Seq2[call, string] {
	return func(yield func(call, string) bool) {
		activations, loopSite := t.activations, int32(-1)
		for frames, more := runtime.CallersFrames(t.pcs), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			var c call
			switch name := frame.Function; {
			case name == interpretName && len(activations) > 0:
				c, activations = activations[0], activations[1:]
				if loopSite >= 0 {
					c.site, loopSite = loopSite, -1
				}
			case strings.HasPrefix(name, CompiledPrefix):
				calls, isLoop := compiledCalls(frame)
				if isLoop { // A compiled loop is part of the next activation.
					calls, loopSite = calls[:len(calls)-1], calls[len(calls)-1].site
				}
				if slices.ContainsFunc(calls, func(c call) bool { return !yield(c, name) }) {
					return
				}
				continue
			case name != offeredName && isMachinery(name):
				continue
			}
			if !yield(c, frame.Function) {
				return
			}
		}
	}
}

func isMachinery(name string) bool {
	return layout.HasAnyPrefix(name, dslPrefix, "runtime.", "reflect.", "github.com/traefik/yaegi/")
}

// compiledCalls decodes a frame of a [Unit], innermost call first. A frame of supporting code has none.
func compiledCalls(frame runtime.Frame) (calls []call, isLoop bool) {
	u, index, isLoop := compiledFunc(frame.Function, frame.File)
	if u == nil {
		return nil, false
	}
	site := int32(frame.Line - 1)
	for site >= FirstInlined && int(site-FirstInlined) < len(u.Inlined) {
		inlined := u.Inlined[site-FirstInlined]
		calls, site = append(calls, call{u.Funcs[inlined.Func], inlined.Site}), inlined.Call
	}
	if int(site) >= len(u.Funcs[index].Sites()) {
		return nil, false
	}
	return append(calls, call{u.Funcs[index], site}), isLoop
}

// isCalledByOffer reports whether the function that called recover is the very one that was deferred.
func isCalledByOffer() bool {
	depth := 0
	for c, name := range Current().trace().calls() {
		if name == offeredName {
			return depth == 1
		}
		if c.fn == nil || !c.fn.Wrapper {
			depth++
		}
		if depth > 1 {
			break
		}
	}
	return false
}

// isRethrown reports whether the panic that the caller's caller has recovered came from [Goroutine.Rethrow].
func isRethrown() bool {
	var pcs [16]uintptr
	for _, pc := range pcs[:runtime.Callers(3, pcs[:])] {
		switch runtime.FuncForPC(pc - 1).Name() {
		case rethrowName:
			return true
		case interpretName, offeredName:
			return false
		}
	}
	return false
}

// isOnStack reports whether the name of some caller begins with one of the prefixes.
// It also does so if there are too many callers to tell.
func isOnStack(prefixes ...string) bool {
	var pcs [256]uintptr
	n := runtime.Callers(2, pcs[:])
	return n == len(pcs) || slices.ContainsFunc(pcs[:n], func(pc uintptr) bool {
		return layout.HasAnyPrefix(runtime.FuncForPC(pc-1).Name(), prefixes...)
	})
}
