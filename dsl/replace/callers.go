package replace

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// Code that runs from source has no program counters of its own. So each line that is asked about gets a range of
// numbers at which there is no code, and the functions in this file turn those back into lines.
const (
	firstPC   = 1 << 62
	pcsOfLine = 16 // A caller may subtract one from a program counter, or add one.
)

var lines = struct {
	sync.Mutex
	pcs    map[rt.Frame]uintptr
	frames []runtime.Frame
}{pcs: map[rt.Frame]uintptr{}}

// pcOf returns the program counter that stands for a frame.
func pcOf(f rt.Frame) uintptr {
	lines.Lock()
	defer lines.Unlock()
	if lines.pcs[f] == 0 {
		entry := firstPC + pcsOfLine*uintptr(len(lines.frames))
		frame := runtime.Frame{PC: entry + pcsOfLine/2, Entry: entry, Function: goName(f), File: f.Cell, Line: f.Line}
		frame.Func = layout.FuncAt(frame)
		lines.pcs[f], lines.frames = frame.PC, append(lines.frames, frame)
	}
	return lines.pcs[f]
}

// frameAt is the inverse of pcOf. It returns false for a real program counter.
func frameAt(pc uintptr) (runtime.Frame, bool) {
	lines.Lock()
	defer lines.Unlock()
	if i := (pc - firstPC) / pcsOfLine; i < uintptr(len(lines.frames)) {
		return lines.frames[i], true
	}
	return runtime.Frame{}, false
}

var pointerMethod = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\(\*([^\[)]*)\.`) })

// goName returns the name that Go gives the function of a frame, such as main.f or example.org/geo.(*Point).Move.
func goName(f rt.Frame) string {
	switch {
	case f.InPackage:
		return pointerMethod().ReplaceAllString(f.Func, "$1.(*")
	case f.Func == "":
		return "main.main"
	}
	return "main." + f.Func
}

func caller(skip int) (pc uintptr, file string, line int, ok bool) {
	if frames := rt.AllFrames(); 0 <= skip && skip < len(frames) {
		return pcOf(frames[skip]), frames[skip].Cell, frames[skip].Line, true
	}
	return runtime.Caller(1 << 30)
}

// callers begins with its own frame and ends with that of runtime.goexit, as the real one does.
func callers(skip int, pcs []uintptr) int {
	all := []uintptr{pcOf(rt.Frame{Func: "runtime.Callers", InPackage: true})}
	for _, f := range rt.AllFrames() {
		all = append(all, pcOf(f))
	}
	all = append(all, pcOf(rt.Frame{Func: "runtime.goexit", InPackage: true}))
	return copy(pcs, all[min(max(skip, 0), len(all)):])
}

// A frameList is what callersFrames returns a pointer to.
type frameList struct {
	runtime.Frames
	pending []runtime.Frame
}

func callersFrames(pcs []uintptr) *runtime.Frames {
	list := new(frameList)
	for _, pc := range pcs {
		frame, ok := frameAt(pc)
		if !ok {
			frame, _ = runtime.CallersFrames([]uintptr{pc}).Next()
		}
		list.pending = append(list.pending, frame)
	}
	return &list.Frames
}

func nextFrame(frames *runtime.Frames) (frame runtime.Frame, more bool) {
	list := (*frameList)(unsafe.Pointer(frames))
	if len(list.pending) > 0 {
		frame, list.pending = list.pending[0], list.pending[1:]
	}
	return frame, len(list.pending) > 0
}

func funcForPC(pc uintptr) *runtime.Func {
	if frame, ok := frameAt(pc); ok {
		return frame.Func
	}
	return runtime.FuncForPC(pc)
}

func stackText() string {
	var text strings.Builder
	for _, f := range rt.AllFrames() {
		fmt.Fprintf(&text, "%s(...)\n\t%s:%d\n", f.Func, f.Cell, f.Line)
	}
	return text.String()
}
