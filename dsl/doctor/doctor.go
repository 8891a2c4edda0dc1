// Package doctor finds out which parts of gophernb work on this machine.
package doctor

import (
	"fmt"
	"io"
	"runtime"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

// Examine builds what is not in the cache yet, and writes a line about each part. It reports whether cells can run.
func Examine(w io.Writer) (ok bool) {
	line := func(part string, err error, answer string) {
		if err != nil {
			answer = "no: " + err.Error()
		}
		fmt.Fprintf(w, "%-15s %s\n", part, answer)
	}
	line("built with", nil, fmt.Sprintf("%s for %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH))
	line("cores", nil, fmt.Sprint(runtime.GOMAXPROCS(0)))
	cache, err := toolchain.CacheDir("")
	line("cache", err, cache)
	goCommand, noGo := toolchain.Find()
	line("go command", noGo, goCommand)
	_, noCells := dsl.New(dsl.Options{})
	line("cells", noCells, "yes")
	line("compiled speed", dsl.PrepareCompiler(), "yes")
	line("modules, %%test", noGo, "yes")
	noRace := noGo
	if noRace == nil {
		noRace = toolchain.FindCC()
	}
	line("%%race", noRace, "yes")
	return noCells == nil
}
