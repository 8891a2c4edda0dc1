//go:build !((linux || darwin || windows) && (amd64 || arm64))

package cl

import "errors"

// On other systems no library opens, so there are no devices and nothing is invoked.

func openLibrary(string) (uintptr, error) { return 0, errors.ErrUnsupported }
func symbol(uintptr, string) uintptr      { return 0 }
func invoke(uintptr, ...uintptr) uintptr  { panic(errors.ErrUnsupported) }
func keepSignals() (restore func())       { return func() {} }
