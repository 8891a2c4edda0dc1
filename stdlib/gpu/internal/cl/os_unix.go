//go:build (linux || darwin) && (amd64 || arm64)

package cl

import (
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
)

func openLibrary(name string) (uintptr, error) {
	return purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
}

// symbol returns 0 if the library lacks the name.
func symbol(library uintptr, name string) uintptr {
	address, _ := purego.Dlsym(library, name)
	return address
}

//go:uintptrescapes
func invoke(address uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

// compiling is held from keepSignals until restore.
// Otherwise one call could save a driver's handlers just before another call removes them.
var compiling sync.Mutex

// keepSignals returns a function that puts the signal handlers back as they are now.
//
// Drivers that compile with LLVM install its handlers, which take SIGINT and SIGSEGV from Go.
// SIGFPE stays with the driver: pocl needs it to survive a kernel's division by zero, and Go tests its divisors itself.
func keepSignals() (restore func()) {
	compiling.Lock()
	sigaction := symbol(purego.RTLD_DEFAULT, "sigaction")
	type action [32]uintptr // has room for a struct sigaction
	saved := new([32]action)
	for signal := 1; signal < len(saved); signal++ {
		invoke(sigaction, uintptr(signal), 0, uintptr(unsafe.Pointer(&saved[signal])))
	}
	return func() {
		defer compiling.Unlock()
		for _, signal := range []syscall.Signal{
			syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGILL, syscall.SIGTRAP,
			syscall.SIGABRT, syscall.SIGBUS, syscall.SIGSEGV, syscall.SIGPIPE, syscall.SIGTERM,
			syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGSYS, syscall.SIGXCPU, syscall.SIGXFSZ,
		} {
			invoke(sigaction, uintptr(signal), uintptr(unsafe.Pointer(&saved[signal])), 0)
		}
	}
}
