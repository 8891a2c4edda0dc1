package layout

import (
	"runtime"
	"unsafe"
)

// An inlinedFunc is what a [runtime.Func] points to for a function that has been inlined, and so has no code.
type inlinedFunc struct {
	ones            uint32
	entry           uintptr
	name, file      string
	line, startLine int32
}

// FuncAt returns a function whose methods give the name, the entry, the file and the line of the frame.
func FuncAt(f runtime.Frame) *runtime.Func {
	return (*runtime.Func)(unsafe.Pointer(&inlinedFunc{^uint32(0), f.Entry, f.Function, f.File, int32(f.Line), 0}))
}

func probeFuncs() bool {
	fn := FuncAt(runtime.Frame{Entry: 1, Function: "f", File: "f.go", Line: 2})
	file, line := fn.FileLine(1)
	return fn.Entry() == 1 && fn.Name() == "f" && file == "f.go" && line == 2
}
