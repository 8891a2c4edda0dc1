package layout

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"unsafe"
)

// Cells run the generic functions of the standard library from source. Some of those use private functions and
// variables that no source can supply, so gophernb supplies its own.

// The private names whose substitutes need more than this package knows.
const (
	// NewCoroutine is a func(body func(c C)) C, where C is one pointer. It starts the coroutine of an iter.Pull.
	NewCoroutine = "iter.newcoro"
	// SwitchCoroutine is a func(c C), with which either side of the coroutine hands over to the other.
	SwitchCoroutine = "iter.coroswitch"
	// GlobalRand is a variable of type *rand.Rand, which rand.N draws from.
	GlobalRand = "math/rand/v2.globalRand"
)

// privateNames has the start of the declaration that each substitute was written for, and the substitutes
// that this package supplies. A variable is given by its address.
var privateNames = map[string]struct {
	declaration string
	substitute  any
}{
	NewCoroutine:            {"func newcoro(func(*coro)) *coro\n", nil},
	SwitchCoroutine:         {"func coroswitch(*coro)\n", nil},
	GlobalRand:              {"var globalRand = &Rand{", nil},
	"iter.goexitPanicValue": {"var goexitPanicValue any ", new(any(new(int)))},
	"maps.clone":            {"func clone(m any) any\n", CloneMap},
	"internal/race.Acquire": {"func Acquire(addr unsafe.Pointer)", ignore},
	"internal/race.Release": {"func Release(addr unsafe.Pointer)", ignore},
	"internal/race.Read":    {"func Read(addr unsafe.Pointer)", ignore},
	"internal/race.Write":   {"func Write(addr unsafe.Pointer)", ignore},
}

// Substitute returns what this package supplies for a private name of the standard library, or nil.
func Substitute(name string) any { return privateNames[name].substitute }

func ignore(unsafe.Pointer) {}

// CloneMap stands for the runtime's function behind [maps.Clone].
func CloneMap(m any) any {
	from := reflect.ValueOf(m)
	to := reflect.MakeMapWithSize(from.Type(), from.Len())
	for key, elem := range from.Seq2() {
		to.SetMapIndex(key, elem)
	}
	return to.Interface()
}

// CheckSource probes the private names of one package, given its folder and its Go files.
// Unlike [Check] it needs Go's source, so it runs when the bundle of types is built: at the first start of a binary.
func CheckSource(pkgPath, dir string, files []string) error {
	for name, private := range privateNames {
		if !strings.HasPrefix(name, pkgPath+".") {
			continue
		}
		isDeclared := false
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(dir, file))
			if err != nil {
				return err
			}
			isDeclared = isDeclared || bytes.Contains(text, []byte("\n"+private.declaration))
		}
		if !isDeclared {
			return unknown(name)
		}
	}
	return nil
}
