package rt

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/signal"
	"reflect"
	"sync"
	"time"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// Waits returns the functions and methods of the standard library that this package supplies, by their full names.
// They are those that wait, end a wait or start a goroutine. A method's receiver comes first.
var Waits = sync.OnceValue(func() map[string]any {
	type (
		ctx    = context.Context
		cancel = context.CancelFunc
	)
	return map[string]any{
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
		"context.AfterFunc": func(ctx context.Context, f func()) func() bool {
			return context.AfterFunc(ctx, inGroup(f))
		},

		// Alarms that the search for a deadlock must know of.
		"(*time.Timer).Reset": resetTimer,
		"(*time.Timer).Stop":  stopTimer,
		"context.WithTimeout": func(parent ctx, d time.Duration) (ctx, cancel) {
			return expectEnd(context.WithTimeout(parent, d))
		},
		"context.WithTimeoutCause": func(parent ctx, d time.Duration, cause error) (ctx, cancel) {
			return expectEnd(context.WithTimeoutCause(parent, d, cause))
		},
		"context.WithDeadline": func(parent ctx, t time.Time) (ctx, cancel) {
			return expectEnd(context.WithDeadline(parent, t))
		},
		"context.WithDeadlineCause": func(parent ctx, t time.Time, cause error) (ctx, cancel) {
			return expectEnd(context.WithDeadlineCause(parent, t, cause))
		},
		"os/signal.NotifyContext": func(parent ctx, signals ...os.Signal) (ctx, cancel) {
			return expectEnd(signal.NotifyContext(parent, signals...))
		},

		// The private functions behind iter.Pull.
		layout.NewCoroutine:    newCoroutine,
		layout.SwitchCoroutine: coroutine.swap,
	}
})

// A replacement is the word of a type, and that of the func value for one of its methods.
type replacement struct{ receiver, method unsafe.Pointer }

// replacedMethods has the replacements for those methods of package sync's types that take and return nothing.
// They are listed by the methods' names.
var replacedMethods = sync.OnceValue(func() map[string]*[]replacement {
	byName := map[string]*[]replacement{}
	for _, value := range []any{new(sync.Mutex), new(sync.RWMutex), new(sync.WaitGroup), new(sync.Cond)} {
		t := reflect.TypeOf(value)
		for m := range t.Methods() {
			fn := Waits()[fmt.Sprintf("(%s).%s", t, m.Name)]
			if fn != nil && m.Type.NumIn() == 1 && m.Type.NumOut() == 0 {
				if byName[m.Name] == nil {
					byName[m.Name] = new([]replacement)
				}
				*byName[m.Name] = append(*byName[m.Name], replacement{layout.Word(t), layout.DataOf(fn)})
			}
		}
	}
	return byName
})

// MethodFinder returns what to give to [FindMethod], if a func() method with this name may be one that is replaced.
// Otherwise it returns nil, and a call through an interface needs no search.
func MethodFinder(name string) unsafe.Pointer { return unsafe.Pointer(replacedMethods()[name]) }

// FindMethod returns the func value for the method with the given index, and the receiver to call it with.
func FindMethod(x layout.Interface, index int, finder *[]replacement) (method, receiver unsafe.Pointer) {
	itab := (*layout.Itab)(x.Tab)
	for _, r := range *finder {
		if r.receiver == itab.Type {
			return r.method, x.Data
		}
	}
	return unsafe.Pointer(&itab.Methods[index]), x.Data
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
