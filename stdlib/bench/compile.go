package bench

import "github.com/gophernb/gophernb/internal/hosting"

// Compile returns when a function, and all that it calls, is machine code, or says why it cannot be.
// Call it before you time code by other means than this package, because timings of interpreted code say nothing
// about the code. In an ordinary Go program it does nothing.
func Compile(f any) error { return hosting.Current().Compile(f) }
