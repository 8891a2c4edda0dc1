package dsl

import (
	"os"

	"github.com/gophernb/gophernb/dsl/bundle"
	"github.com/gophernb/gophernb/dsl/native"
)

// IsPrepared reports whether a session would start at once. The first on a machine has a cache to build.
func IsPrepared() bool { return bundle.IsReady() }

// PrepareCompiler does the one-time build that hot code needs. It returns the reason if cells will not be compiled.
func PrepareCompiler() error {
	if os.Getenv("GOPHERNB_TIER") == tierInterpreted {
		return errSwitchedOff
	}
	return native.Check()
}
