package rt

import (
	"context"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// What can wake a goroutine although no goroutine runs.
var (
	alarms atomic.Int64 // waits on timers and signals, and contexts with a deadline
	timers sync.Map     // those of time.AfterFunc that are set, each with the time when it is due
)

func afterFunc(d time.Duration, f func()) *time.Timer {
	start := inGroup(f)
	t := time.AfterFunc(math.MaxInt64, func() { start(); anyTimerSet() })
	resetTimer(t, d)
	return t
}

func resetTimer(t *time.Timer, d time.Duration) bool {
	if t.C == nil {
		timers.Store(t, time.Now().Add(min(d, 1<<61)))
	}
	return t.Reset(d)
}

func stopTimer(t *time.Timer) bool {
	wasSet := t.Stop()
	if wasSet && t.C == nil {
		timers.Delete(t)
	}
	return wasSet
}

// anyTimerSet also forgets timers that are well past their time, until it meets one that is not.
func anyTimerSet() bool {
	for t, due := range timers.Range {
		if time.Since(due.(time.Time)) < time.Second {
			return true
		}
		timers.CompareAndDelete(t, due)
	}
	return false
}

func expectEnd(ctx context.Context, cancel context.CancelFunc) (context.Context, context.CancelFunc) {
	alarms.Add(1)
	end := sync.OnceFunc(func() { alarms.Add(-1) })
	forget := context.AfterFunc(Current().group.context, end) // what a stopped cell has left behind does not count
	context.AfterFunc(ctx, func() { end(); forget() })
	return ctx, cancel
}

func alarmPending() bool { return alarms.Load() > 0 || anyTimerSet() }

// isDeadlocked reports whether it is certain that no goroutine of any cell will ever run again.
func isDeadlocked() bool {
	if !isAlone() || alarmPending() {
		return false
	}
	// A timer may fire between a look at the alarms and a look at the goroutines, so look twice.
	if !allAsleep() || alarmPending() {
		return false
	}
	serveAll(false)
	return allAsleep() && !alarmPending()
}

// otherStacks returns the stacks of all goroutines but the caller's and gophernb's own.
func otherStacks() []string {
	dump := make([]byte, 1<<16+runtime.NumGoroutine()<<12)
	n := runtime.Stack(dump, true)
	for ; n == len(dump); n = runtime.Stack(dump, true) {
		dump = make([]byte, 4*len(dump))
	}
	stacks := strings.Split(string(dump[:n]), "\n\n")[1:]
	ours := map[string]bool{} // by the first two words of the stack, "goroutine N"
	for _, stack := range stacks {
		id, _, _ := strings.Cut(stack, " [")
		ours[id] = isOurs(stack)
	}
	return slices.DeleteFunc(stacks, func(stack string) bool {
		id, _, _ := strings.Cut(stack, " [")
		_, creator, _ := strings.Cut(stack, "\ncreated by os/exec.") // it serves whoever runs the command
		_, parent, _ := strings.Cut(creator, " in ")
		parent, _, _ = strings.Cut(parent, "\n")
		return ours[id] || ours[parent]
	})
}

// ourGoroutines is how many goroutines gophernb had for itself when they were last looked at.
var ourGoroutines atomic.Int64

// CountGoroutines is runtime.NumGoroutine without gophernb's own. Among very many, it does not look again for which those are.
func CountGoroutines() int {
	if n, ours := runtime.NumGoroutine(), int(ourGoroutines.Load()); n > 1000 && ours > 0 {
		return n - ours
	}
	n := len(slices.DeleteFunc(otherStacks(), isIdleWorker)) + 1
	ourGoroutines.Store(int64(runtime.NumGoroutine() - n))
	return n
}

// isIdleWorker reports whether the goroutine with this stack belongs to par's pool and is in no task.
func isIdleWorker(stack string) bool {
	return strings.Contains(stack, "\ncreated by "+stdlibPrefix+"internal/pool.") && !strings.Contains(stack, tryName)
}

func allAsleep() bool {
	return !slices.ContainsFunc(otherStacks(), func(stack string) bool { return !isAsleep(stack) })
}

const stdlibPrefix = "github.com/gophernb/gophernb/stdlib/"

// isOurs reports whether the goroutine with this stack is part of gophernb itself, and so wakes no cell.
func isOurs(stack string) bool {
	_, creator, ok := strings.Cut(stack, "\ncreated by ")
	if strings.HasPrefix(creator, packagePrefix+"(*Group).start") {
		return false
	}
	return !ok || strings.HasPrefix(creator, dslPrefix) || strings.HasPrefix(creator, "os/signal.") ||
		strings.HasPrefix(creator, "testing.") && !strings.Contains(stack, packagePrefix)
}

// isAsleep reports whether only another goroutine can wake the goroutine with this stack.
func isAsleep(stack string) bool {
	header, frames, _ := strings.Cut(stack, "\n")
	_, state, _ := strings.Cut(header, "[")
	if strings.HasPrefix(state, "sync.") || strings.HasPrefix(state, "semacquire") && strings.HasPrefix(frames, "sync.") {
		// The locks of a sink, and those of this package, may be held by goroutines of ours.
		return !strings.Contains(frames, stdlibPrefix+"display.") && !strings.Contains(frames, "/rt/locks.go")
	}
	if strings.HasPrefix(state, "coroutine") { // it waits for its other half, which is looked at too
		return true
	}
	// A channel that the host waits on may be a timer's. That of a sweep only reports progress.
	waitsIn := func(prefix string) bool { return strings.HasPrefix(frames, prefix) }
	return (strings.HasPrefix(state, "select") || strings.HasPrefix(state, "chan ")) &&
		(slices.ContainsFunc([]string{packagePrefix, dslPrefix + "/interp.", CompiledPrefix, "io.(*pipe)", stdlibPrefix + "sweep."}, waitsIn) ||
			waitsIn("reflect.") && strings.Contains(frames, "/interp/select.go"))
}
