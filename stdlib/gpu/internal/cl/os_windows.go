//go:build amd64 || arm64

package cl

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// openLibrary looks only in the system's folder, so that no file beside a notebook is taken for the loader.
func openLibrary(name string) (uintptr, error) {
	library, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return uintptr(library), err
}

// symbol returns 0 if the library lacks the name.
func symbol(library uintptr, name string) uintptr {
	address, _ := windows.GetProcAddress(windows.Handle(library), name)
	return address
}

//go:uintptrescapes
func invoke(address uintptr, args ...uintptr) uintptr {
	result, _, _ := syscall.SyscallN(address, args...)
	return result
}

func keepSignals() (restore func()) { return func() {} }
