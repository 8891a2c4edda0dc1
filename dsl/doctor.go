package dsl

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/gophernb/gophernb/dsl/bundle"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/native"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

// IsPrepared reports whether a session would start at once. The first on a machine has a cache to build.
func IsPrepared() bool { return bundle.IsReady() }

// PrepareCompiler does the one-time build that hot code needs, if this machine can compile at all.
func PrepareCompiler() { _ = native.Check() }

// Doctor builds what is not in the cache yet, and describes what works on this machine. It reports whether cells can run.
func Doctor() (report string, ok bool) {
	var text strings.Builder
	line := func(what string, err error, fine string) {
		if err != nil {
			fine = "no: " + err.Error()
		}
		fmt.Fprintf(&text, "%-15s %s\n", what, fine)
	}
	line("built with", nil, fmt.Sprintf("%s for %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH))
	line("cores", nil, fmt.Sprint(runtime.GOMAXPROCS(0)))
	cache, err := toolchain.CacheDir("")
	line("cache", err, cache)
	goCommand, noGo := toolchain.Find()
	line("go command", noGo, goCommand)
	if err = layout.Check(); err == nil {
		_, err = bundle.Open()
	}
	line("cells", err, "yes")
	noCompiler := native.Check()
	if os.Getenv("GOPHERNB_TIER") == tierInterpreted {
		noCompiler = errSwitchedOff
	}
	line("compiled speed", noCompiler, "yes")
	line("modules, %%test", noGo, "yes")
	if noGo == nil {
		noGo = toolchain.FindCC()
	}
	line("%%race", noGo, "yes")
	return text.String(), err == nil
}
