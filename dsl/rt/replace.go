package rt

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"time"
	"unsafe"
	"weak"

	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/revision"
	"github.com/gophernb/gophernb/stdlib/display"
)

// Replacement returns what a cell gets for the named function, method or variable of the standard library,
// or nil if it gets the real one. A method's receiver comes first, and a variable is given by its address.
func Replacement(name string) any { return replacements()[name] }

var replacements = sync.OnceValue(func() map[string]any {
	ignore := func(unsafe.Pointer) {}
	all := map[string]any{
		// Waits that an interrupt must end, and what ends them otherwise.
		"time.Sleep":              sleep,
		"(*sync.Mutex).Lock":      lock,
		"(*sync.Mutex).Unlock":    unlock,
		"(*sync.RWMutex).Lock":    lockForWriting,
		"(*sync.RWMutex).Unlock":  unlockForWriting,
		"(*sync.RWMutex).RLock":   lockForReading,
		"(*sync.WaitGroup).Wait":  waitForGroup,
		"(*sync.Cond).Wait":       waitForCond,
		"(*sync.RWMutex).RUnlock": unlockForReading,
		"(*sync.RWMutex).RLocker": func(m *sync.RWMutex) sync.Locker { return (*reader)(m) },
		"(*sync.WaitGroup).Add":   addToGroup,
		"(*sync.WaitGroup).Done":  func(wg *sync.WaitGroup) { addToGroup(wg, -1) },
		"(*sync.Cond).Signal":     func(c *sync.Cond) { wakeCond(c, 1) },
		"(*sync.Cond).Broadcast":  func(c *sync.Cond) { wakeCond(c, math.MaxInt) },

		// Goroutines that must join the cell's group.
		"(*sync.WaitGroup).Go": goInGroup,
		"time.AfterFunc":       afterFunc,
		"context.AfterFunc":    func(ctx context.Context, f func()) func() bool { return context.AfterFunc(ctx, inGroup(f)) },

		// Alarms that the search for a deadlock must know of.
		"(*time.Timer).Reset": resetTimer,
		"(*time.Timer).Stop":  stopTimer,
		"context.WithTimeout": func(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
			return expectEnd(context.WithTimeout(ctx, d))
		},
		"context.WithTimeoutCause": func(ctx context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
			return expectEnd(context.WithTimeoutCause(ctx, d, cause))
		},
		"context.WithDeadline": func(ctx context.Context, t time.Time) (context.Context, context.CancelFunc) {
			return expectEnd(context.WithDeadline(ctx, t))
		},
		"context.WithDeadlineCause": func(ctx context.Context, t time.Time, cause error) (context.Context, context.CancelFunc) {
			return expectEnd(context.WithDeadlineCause(ctx, t, cause))
		},
		"os/signal.NotifyContext": func(ctx context.Context, signals ...os.Signal) (context.Context, context.CancelFunc) {
			return expectEnd(signal.NotifyContext(ctx, signals...))
		},

		// Servers that must give up their ports when their cell is stopped.
		"net.Listen":                        listen,
		"(*net/http.Server).ListenAndServe": listenAndServe,
		"net/http.ListenAndServe": func(address string, handler http.Handler) error {
			return listenAndServe(&http.Server{Addr: address, Handler: handler})
		},

		// Types that have been declared again, or have gained methods.
		"encoding/gob.Register": registerWithGob,
		"reflect.DeepEqual":     renewedIfFalse(reflect.DeepEqual),
		"errors.Is":             renewedIfFalse(errors.Is),

		// Exits that must end the cell, not the process.
		"os.Exit":      exit,
		"syscall.Exit": exit,

		// Looks at the stack, which must see the cell's functions.
		"runtime.NumGoroutine":     measured(countGoroutines),
		"runtime.Caller":           caller,
		"runtime/debug.Stack":      func() []byte { return []byte(stackText()) },
		"runtime/debug.PrintStack": func() { fmt.Fprint(os.Stderr, stackText()) },

		// Private names that generic functions use.
		"iter.newcoro":            newCoroutine,
		"iter.coroswitch":         coroutine.swap,
		"iter.goexitPanicValue":   new(any(new(int))),
		"internal/race.Acquire":   ignore,
		"internal/race.Release":   ignore,
		"internal/race.Read":      ignore,
		"internal/race.Write":     ignore,
		"maps.clone":              cloneMap,
		"math/rand/v2.globalRand": new(rand.New(globalSource{})),
		"unique.canonical":        new(sync.Map),
		"weak.weaken":             weak.Make[byte],
		"weak.strengthen":         weak.Pointer[byte].Value,
		"hash/maphash.hashAny":    maphash.Comparable[any],
		"hash/maphash.writeAny":   maphash.WriteComparable[any],
		"runtime.addCleanup": func(p *byte, cleanup func()) runtime.Cleanup {
			return runtime.AddCleanup(p, func(f func()) { f() }, cleanup)
		},
	}
	addLogging(all)
	addMeasuring(all)
	return all
})

// replacedMethods has the words of the replacements for the methods of package sync's types that take and return nothing.
var replacedMethods = sync.OnceValue(func() map[string]map[unsafe.Pointer]unsafe.Pointer {
	byName := map[string]map[unsafe.Pointer]unsafe.Pointer{}
	for _, value := range []any{new(sync.Mutex), new(sync.RWMutex), new(sync.WaitGroup), new(sync.Cond)} {
		t := reflect.TypeOf(value)
		for m := range t.Methods() {
			if fn := Replacement(fmt.Sprintf("(%s).%s", t, m.Name)); fn != nil && m.Type.NumIn() == 1 && m.Type.NumOut() == 0 {
				if byName[m.Name] == nil {
					byName[m.Name] = map[unsafe.Pointer]unsafe.Pointer{}
				}
				byName[m.Name][layout.Word(t)] = layout.DataOf(fn)
			}
		}
	}
	return byName
})

// MethodFinder returns nil unless a func() method with this name, called through an interface, may be one that is replaced.
// Otherwise it returns what to give to [FindMethod].
func MethodFinder(name string) unsafe.Pointer { return layout.DataOf(replacedMethods()[name]) }

// FindMethod returns the func value for the method with the given index, and the receiver to call it with.
func FindMethod(x layout.Interface, index int, finder map[unsafe.Pointer]unsafe.Pointer) (method, receiver unsafe.Pointer) {
	itab := (*layout.Itab)(x.Tab)
	if method = finder[itab.Type]; method == nil {
		method = unsafe.Pointer(&itab.Methods[index])
	}
	return method, x.Data
}

func exit(status int) {
	Fail(&Signal{Kind: Exit, Message: fmt.Sprint("exit status ", status), Status: status})
}

func goInGroup(wg *sync.WaitGroup, f func()) {
	wg.Add(1)
	Go(func() {
		defer func() {
			// As in package sync, a panic must not let Wait return: it ends the cell first.
			if value := recover(); value != nil {
				g := Current()
				g.end(g.Caught(value))
			}
			addToGroup(wg, -1)
		}()
		f()
	})
}

// inGroup returns a function that starts f in the caller's group, whoever calls it.
func inGroup(f func()) func() {
	group := Current().group
	return func() { group.start(f, nil) }
}

// renewedIfFalse returns a comparison that tries again with the current revisions of all types in its operands.
func renewedIfFalse[T any](same func(x, y T) bool) func(x, y T) bool {
	return func(x, y T) bool {
		if isSame := same(x, y); isSame || !revision.Any.Load() {
			return isSame
		}
		both := &[2]T{x, y}
		revision.MigrateOne(both)
		return same(both[0], both[1])
	}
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

func listen(network, address string) (net.Listener, error) {
	l, err := net.Listen(network, address)
	if err == nil {
		context.AfterFunc(Current().group.context, func() { _ = l.Close() })
	}
	return l, err
}

func listenAndServe(server *http.Server) error {
	defer context.AfterFunc(Current().group.context, func() { _ = server.Close() })()
	return server.ListenAndServe()
}

func caller(skip int) (pc uintptr, file string, line int, ok bool) {
	if frames := Current().trace().Frames(); 0 <= skip && skip < len(frames) {
		return 0, frames[skip].Cell, frames[skip].Line, true
	}
	return runtime.Caller(1 << 30)
}

func stackText() string {
	var text strings.Builder
	for _, f := range Current().trace().Frames() {
		fmt.Fprintf(&text, "%s(...)\n\t%s:%d\n", f.Func, f.Cell, f.Line)
	}
	return text.String()
}

func cloneMap(m any) any {
	from := reflect.ValueOf(m)
	to := reflect.MakeMapWithSize(from.Type(), from.Len())
	for key, elem := range from.Seq2() {
		to.SetMapIndex(key, elem)
	}
	return to.Interface()
}

type globalSource struct{}

func (globalSource) Uint64() uint64 {
	display.Measured()
	return rand.Uint64()
}
