// Package replace has the functions that cells get in place of some of the standard library's.
//
// For example, os.Exit must end the cell and not the process, and log.Print must name the cell's line
// and not one of gophernb's own. The waits that an interrupt can end come from package rt.
package replace

import (
	"encoding/gob"
	"fmt"
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"sync"
	"weak"

	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// Lookup returns what a cell gets for the named function, method or variable of the standard library,
// or nil if it gets the real one. A method's receiver comes first, and a variable is given by its address.
func Lookup(name string) any {
	if replacement, ok := replacements()[name]; ok {
		return replacement
	}
	if substitute := layout.Substitute(name); substitute != nil {
		return substitute
	}
	return unseeded(name)
}

var replacements = sync.OnceValue(func() map[string]any {
	all := map[string]any{
		// Types that have been declared again.
		"encoding/gob.Register": registerWithGob,

		// Exits that must end the cell, not the process.
		"os.Exit":      exit,
		"syscall.Exit": exit,
		"syscall.Exec": refuseExec,

		// Looks at the stack, which must see the cell's functions.
		"runtime.NumGoroutine":     rt.CountGoroutines,
		"runtime.Caller":           caller,
		"runtime.Callers":          callers,
		"runtime.CallersFrames":    callersFrames,
		"(*runtime.Frames).Next":   nextFrame,
		"runtime.FuncForPC":        funcForPC,
		"runtime/debug.Stack":      func() []byte { return []byte(stackText()) },
		"runtime/debug.PrintStack": func() { fmt.Fprint(os.Stderr, stackText()) },

		layout.GlobalRand: new(rand.New(globalSource{})),

		// The names that the overlays of package lower declare.
		"unique.canonical":      new(sync.Map),
		"weak.weaken":           weak.Make[byte],
		"weak.strengthen":       weak.Pointer[byte].Value,
		"hash/maphash.hashAny":  maphash.Comparable[any],
		"hash/maphash.writeAny": maphash.WriteComparable[any],
	}
	maps.Copy(all, rt.Waits())
	addCallbacks(all)
	addListening(all)
	addLogging(all)
	addPrinting(all)
	addRegistries(all)
	addOrigins(all)
	return all
})

func exit(status int) {
	rt.Fail(&rt.Signal{Kind: rt.Exit, Message: fmt.Sprint("exit status ", status), Status: status})
}

// registerWithGob gives a type that has been declared again a name of its own, for gob keeps the old one for ever.
func registerWithGob(value any) {
	defer func() {
		if failure := recover(); strings.Contains(fmt.Sprint(failure), "registering duplicate") {
			gob.RegisterName(fmt.Sprintf("%T at %p", value, reflect.TypeOf(value)), value)
		} else if failure != nil {
			panic(failure)
		}
	}()
	gob.Register(value)
}
