package control

import (
	"context"
	"maps"
	"math"
	"os"
	"sync"
	"time"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/confine/instead"
	"github.com/gophernb/gophernb/dsl/prelude/score"
)

// cores is what observed code takes the number of cores to be, so that a verdict is the same on every machine.
const cores = 2

// Model returns what observed code calls in place of a library function, or nil. A method's receiver comes first.
func Model(fullName string) any { return models()[fullName] }

type pointer = unsafe.Pointer

var models = sync.OnceValue(func() map[string]any {
	const readLocker = "(*github.com/gophernb/gophernb/dsl/control.readLocker)"
	all := map[string]any{
		"(*sync.Mutex).Lock":       func(p pointer) { lock(p, true) },
		"(*sync.Mutex).Unlock":     func(p pointer) { unlock(p, true) },
		"(*sync.Mutex).TryLock":    func(p pointer) bool { return tryLock(p, true) },
		"(*sync.RWMutex).Lock":     func(p pointer) { lock(p, true) },
		"(*sync.RWMutex).Unlock":   func(p pointer) { unlock(p, true) },
		"(*sync.RWMutex).TryLock":  func(p pointer) bool { return tryLock(p, true) },
		"(*sync.RWMutex).RLock":    func(p pointer) { lock(p, false) },
		"(*sync.RWMutex).RUnlock":  func(p pointer) { unlock(p, false) },
		"(*sync.RWMutex).TryRLock": func(p pointer) bool { return tryLock(p, false) },
		"(*sync.RWMutex).RLocker":  newReadLocker,
		readLocker + ".Lock":       func(p pointer) { lock(p, false) },
		readLocker + ".Unlock":     func(p pointer) { unlock(p, false) },

		"(*sync.WaitGroup).Add":  addToGroup,
		"(*sync.WaitGroup).Done": func(wg *sync.WaitGroup) { addToGroup(wg, -1) },
		"(*sync.WaitGroup).Wait": waitForGroup,
		"(*sync.WaitGroup).Go":   goInGroup,
		"sync.NewCond":           sync.NewCond,
		"(*sync.Cond).Wait":      waitForCond,
		"(*sync.Cond).Signal":    func(c *sync.Cond) { wakeCond(c, 1, "signals ") },
		"(*sync.Cond).Broadcast": func(c *sync.Cond) { wakeCond(c, math.MaxInt, "broadcasts on ") },

		"time.Sleep":           sleep,
		"time.Now":             now,
		"time.Since":           func(t time.Time) time.Duration { return now().Sub(t) },
		"time.Until":           func(t time.Time) time.Duration { return t.Sub(now()) },
		"time.After":           func(d time.Duration) <-chan time.Time { return makeTimer(d, nil).C },
		"time.NewTimer":        func(d time.Duration) *time.Timer { return makeTimer(d, nil) },
		"time.AfterFunc":       makeTimer,
		"time.NewTicker":       makeTicker,
		"time.Tick":            tick,
		"(*time.Timer).Stop":   cancelTimer,
		"(*time.Timer).Reset":  func(t pointer, d time.Duration) bool { return resetTimer(t, d, 0) },
		"(*time.Ticker).Stop":  func(t pointer) { stopTimer(t) },
		"(*time.Ticker).Reset": resetTicker,

		"context.WithValue":      context.WithValue, // It only makes a value, but its source needs reflection.
		"runtime.Gosched":        func() {},
		"runtime.Goexit":         func() { panic(goexit) },
		"runtime.NumGoroutine":   countGoroutines,
		"runtime.LockOSThread":   func() {},
		"runtime.UnlockOSThread": func() {},
		"runtime.GC":             func() {},
		"runtime.NumCPU":         func() int { return cores },
		"runtime.GOMAXPROCS":     func(int) int { return cores },
		"maps.clone":             cloneMap,
		"os.Getenv":              os.Getenv, // Observed code cannot change the environment.
		"os.LookupEnv":           os.LookupEnv,
		"os.Exit":                exit,
		"iter.newcoro":           newCoroutine,
		"iter.coroswitch":        (*coroutine).swap,

		"github.com/gophernb/gophernb/dsl/prelude.Expect": expect,

		// The checker adds these calls to a cell's statements.
		"hooks.·show":    func(...any) {},
		"hooks.·reached": func() {},
		"hooks.·instead": instead.Of,
	}
	for _, name := range []string{"Acquire", "Release", "Read", "Write"} {
		all["internal/race."+name] = func(pointer) {}
	}
	maps.Copy(all, syncMapModels())
	maps.Copy(all, randomModels())
	maps.Copy(all, printModels())
	maps.Copy(all, testingModels())
	silence(all)
	return all
})

func newReadLocker(m *sync.RWMutex) sync.Locker { return (*readLocker)(m) }

func tick(period time.Duration) <-chan time.Time {
	if period <= 0 {
		return nil
	}
	return makeTicker(period).C
}

func resetTicker(t pointer, period time.Duration) {
	if period <= 0 {
		panic("non-positive interval for Ticker.Reset")
	}
	resetTimer(t, period, period)
}

func cancelTimer(t pointer) bool {
	_, wasSet := stopTimer(t)
	return wasSet
}

func expect(condition any, message ...any) {
	if err := score.Judge(condition, message...); err != nil {
		if active.Graded != nil && !active.hasEnded {
			active.Graded.Failure = err
		}
		active.stop(Failed, "fails an Expect: "+err.Error())
	}
}

// A coroutine of iter.Pull is a goroutine that takes turns with its caller.
type coroutine struct {
	other *goroutine // the one that waits
}

func newCoroutine(body func(*coroutine)) *coroutine {
	c := new(coroutine)
	c.other = active.current.spawn(func() {
		defer c.handOver()
		body(c)
	}, "iter.Pull")
	c.other.state = blocked
	c.other.waiting = "waits for a call of next or stop"
	active.ready = active.ready[:len(active.ready)-1]
	return c
}

func (c *coroutine) handOver() {
	g := active.current
	g.change()
	c.other.acquire(g.release())
	c.other.after = append(c.other.after, g.after...)
	c.other.wake()
	c.other = g
}

func (c *coroutine) swap() {
	c.handOver()
	active.current.waiting = "waits for a call of next or stop"
	active.current.block()
}
