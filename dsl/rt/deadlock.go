package rt

import (
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl/layout"
)

// isDeadlocked reports whether it is certain that no goroutine of any cell will ever run again.
func isDeadlocked() bool {
	if !layout.IsAlone() || alarmPending() {
		return false
	}
	// A timer may fire between a look at the alarms and a look at the goroutines, so look twice.
	if !allAsleep() || alarmPending() {
		return false
	}
	serveAll()
	return allAsleep() && !alarmPending()
}

// deadlockSignal blames a deadlock on a panic that a library is still carrying, if there is one.
// That panic may have left a lock held.
func (gr *Group) deadlockSignal() *Signal {
	if p := gr.carried.Load(); p != nil {
		return &Signal{Kind: Panicked, Message: "panic", Value: p.Value, Trace: p.Trace}
	}
	return &Signal{Kind: Deadlock, Message: "all goroutines are asleep - deadlock!"}
}

func allAsleep() bool {
	return !slices.ContainsFunc(otherStacks(), func(s layout.Stack) bool { return !isAsleep(&s) })
}

// otherStacks returns the stacks of all goroutines but the caller's and gophernb's own.
func otherStacks() []layout.Stack {
	stacks := layout.Stacks()[1:]
	ours := map[int64]bool{}
	for _, s := range stacks {
		ours[s.ID] = isOurs(&s)
	}
	return slices.DeleteFunc(stacks, func(s layout.Stack) bool {
		servesOurCommand := strings.HasPrefix(s.Creator, "os/exec.") && ours[s.Parent]
		return ours[s.ID] || servesOurCommand
	})
}

// isOurs reports whether a goroutine is part of gophernb itself, and so wakes no cell.
func isOurs(s *layout.Stack) bool {
	switch {
	case s.Creator == startName:
		return false
	case strings.HasPrefix(s.Creator, "testing."): // A cell can call testing.Benchmark.
		return !s.Calls(packagePrefix)
	}
	return s.Creator == "" || layout.HasAnyPrefix(s.Creator, dslPrefix, "os/signal.")
}

// isAsleep reports whether only another goroutine of a cell can wake a goroutine.
func isAsleep(s *layout.Stack) bool {
	switch s.Wait {
	case layout.OnSync:
		// The locks of this package, and those on the way of an output, may be held by goroutines of ours.
		return !strings.HasPrefix(s.Waiter(), packagePrefix) && !s.Calls(stdlibPrefix+"display.")
	case layout.OnChannel:
		// A cell's own waits have told us of their timers. A channel that a library waits on may be a timer's.
		// A sweep's timer is the exception, because it only reports progress.
		cellsOwn := []string{packagePrefix, dslPrefix + "/interp.", CompiledPrefix, stdlibPrefix + "sweep."}
		return layout.HasAnyPrefix(s.Frames[0].Function, cellsOwn...) || s.Waiter() == selectName || s.WaitsInPipe()
	}
	return s.Wait == layout.OnCoroutine // It waits for its other half, which is looked at too.
}

// ourGoroutines is how many goroutines gophernb had for itself when they were last looked at.
var ourGoroutines atomic.Int64

// CountGoroutines is runtime.NumGoroutine without gophernb's own.
// When there are very many, it assumes that gophernb has as many as the last time.
func CountGoroutines() int {
	if n, ours := runtime.NumGoroutine(), int(ourGoroutines.Load()); n > 1000 && ours > 0 {
		return n - ours
	}
	isHidden := func(s layout.Stack) bool { return isIdleWorker(s) || isOurTimer(s) }
	n := len(slices.DeleteFunc(otherStacks(), isHidden)) + 1
	ourGoroutines.Store(int64(runtime.NumGoroutine() - n))
	return n
}

// isOurTimer reports whether a goroutine runs a function that gophernb has passed to time.AfterFunc for its own use.
// The functions of cells start in this package.
func isOurTimer(s layout.Stack) bool {
	if s.Creator != "time.goFunc" || len(s.Frames) == 0 {
		return false
	}
	first := s.Frames[len(s.Frames)-1].Function
	return strings.HasPrefix(first, dslPrefix) && !strings.HasPrefix(first, packagePrefix)
}

// isIdleWorker reports whether a goroutine belongs to the pool of package par, and is in no task.
func isIdleWorker(s layout.Stack) bool {
	return strings.HasPrefix(s.Creator, stdlibPrefix+"internal/pool.") && !s.Calls(tryName)
}
