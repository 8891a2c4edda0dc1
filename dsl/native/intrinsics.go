package native

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/builtin"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/rt"
)

var (
	// The plugin imports these packages itself, for the compiler has instructions for much of them, inlines more,
	// and knows what they keep. Their variables are the host's.
	pureFunc    = regexp.MustCompile(`^(math|math/bits|math/cmplx|strconv|strings|unicode|unicode/utf8)\.(\w+)$`)
	atomicFunc  = regexp.MustCompile(`^sync/atomic\.(\w+(?:Int32|Int64|Uint32|Uint64|Uintptr|Pointer))$`)
	plainMethod = regexp.MustCompile(
		`^\(\*(sync/atomic|strings|math/rand|math/rand/v2)\.(Bool|(?:Int|Uint)(?:32|64)|Builder|Rand)\)\.(\w+)$`)
	// instantFunc matches those that take no time to speak of, and call nothing of a cell's.
	instantFunc = regexp.MustCompile(`^(math\.|math/bits\.|sync/atomic\.|\(\*sync/atomic\.(Bool|Int|Uint))`)
)

// importable lists the packages that a plugin may import.
var importable = []string{
	"math", "math/bits", "math/cmplx", "math/rand", "math/rand/v2",
	"strconv", "strings", "sync", "sync/atomic", "unicode", "unicode/utf8",
}

// importName returns the name that a plugin has for a package.
func importName(path string) string { return strings.ReplaceAll(path, "/", "_") }

// arePlain reports whether the registers are their own twins, or are not read.
func (e *emitter) arePlain(regs []ir.Reg, unread bool) bool {
	return !slices.ContainsFunc(regs, func(r ir.Reg) bool {
		t := e.typeOf(r)
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		return (!ir.IsBasic(t) || t.PkgPath() != "") && (!unread || e.uses[r] > 0)
	})
}

// intrinsic calls the named function of the host by its name, if it can.
func (e *emitter) intrinsic(out []ir.Reg, fn ir.Reg, args []ir.Reg, name string) bool {
	pkg := func(importPath string) string {
		e.imports[importPath] = true
		return importName(importPath)
	}
	pure := pureFunc.FindStringSubmatch(name)
	atomic := atomicFunc.FindStringSubmatch(name)
	method := plainMethod.FindStringSubmatch(name)
	switch {
	case pure != nil && e.arePlain(args, false) && e.arePlain(out, true):
		e.set(out, "%s.%s(%s)", pkg(pure[1]), pure[2], join(e.values(args)))
	case atomic != nil:
		address := fmt.Sprintf("(*%s)(%s)", e.of(e.typeOf(args[0]).Elem()), e.value(args[0]))
		e.set(out, "%s.%s(%s, %s)", pkg("sync/atomic"), atomic[1], address, join(e.values(args[1:])))
	case method != nil && e.arePlain(args[1:], false) && e.arePlain(out, true):
		receiver := fmt.Sprintf("(*%s.%s)(%s)", pkg(method[1]), method[2], e.value(args[0]))
		e.set(out, "%s.%s(%s)", receiver, method[3], join(e.values(args[1:])))
	case e.isHostFunc(fn, builtin.Real):
		e.set(out, "real(%s)", e.value(args[0]))
	case e.isHostFunc(fn, builtin.Imag):
		e.set(out, "imag(%s)", e.value(args[0]))
	case e.isHostFunc(fn, builtin.Complex):
		e.set(out, "complex(%s)", join(e.values(args)))
	case name == "(*sync.Mutex).Lock":
		e.line("if !(*%s.Mutex)(%s).TryLock() {", pkg("sync"), e.value(args[0]))
		e.callValue(nil, fn, args, "")
		e.line("}")
	case name == "(*sync.Mutex).Unlock": // The host's Unlock differs only for a goroutine that is being stopped.
		mutex := e.value(args[0])
		queued := e.address(unsafe.Pointer(&rt.Queued))
		waiters := fmt.Sprintf("&(*[%d]int32)(%s)[uintptr(%s)/8%%%[1]d]", rt.QueueBuckets, queued, mutex)
		e.line("if !(%s) {", e.attention())
		e.line("(*%s.Mutex)(%s).Unlock()", pkg("sync"), mutex)
		e.line("if %s.LoadInt32(%s) != 0 { %s(%s) }", pkg("sync/atomic"), waiters, e.hooks["serve"], mutex)
		e.line("} else {")
		e.callValue(nil, fn, args, "")
		e.line("}")
	default:
		return false
	}
	return true
}
