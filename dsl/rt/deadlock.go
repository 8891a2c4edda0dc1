package rt

import (
	"context"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// What can wake a goroutine although no goroutine runs.
var (
	alarms    atomic.Int64 // waits on timers and signals, and contexts with a deadline
	lastAlarm atomic.Int64 // when the latest function given to time.AfterFunc is due, since epoch
	epoch     = time.Now()
)

func expectAlarm(d time.Duration) {
	due := int64(time.Since(epoch) + min(d, 1<<61) + time.Second)
	for old := lastAlarm.Load(); old < due && !lastAlarm.CompareAndSwap(old, due); {
		old = lastAlarm.Load()
	}
}

func expectEnd(ctx context.Context, cancel context.CancelFunc) (context.Context, context.CancelFunc) {
	alarms.Add(1)
	context.AfterFunc(ctx, func() { alarms.Add(-1) })
	return ctx, cancel
}

func alarmPending() bool { return alarms.Load() > 0 || int64(time.Since(epoch)) < lastAlarm.Load() }

// isDeadlocked reports whether it is certain that no goroutine of any cell will ever run again.
func isDeadlocked() bool {
	busy := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(busy)
	if busy[0].Value.Uint64()+busy[1].Value.Uint64() > 1 || alarmPending() {
		return false
	}
	// A timer may fire between a look at the alarms and a look at the goroutines, so look twice.
	return allAsleep() && !alarmPending() && allAsleep() && !alarmPending()
}

func allAsleep() bool {
	dump := make([]byte, 1<<16+runtime.NumGoroutine()<<12)
	n := runtime.Stack(dump, true)
	for ; n == len(dump); n = runtime.Stack(dump, true) {
		dump = make([]byte, 4*len(dump))
	}
	stacks := strings.Split(string(dump[:n]), "\n\n")
	return !slices.ContainsFunc(stacks[1:], func(stack string) bool { return !isOurs(stack) && !isAsleep(stack) })
}

// isOurs reports whether the goroutine with this stack is part of gophernb itself, and so wakes no cell.
func isOurs(stack string) bool {
	_, creator, ok := strings.Cut(stack, "\ncreated by ")
	if strings.HasPrefix(creator, packagePrefix+"(*Group).start") || strings.HasPrefix(creator, packagePrefix+"block") {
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
		return !strings.Contains(frames, "/stdlib/display.") // the lock of a sink may be held by the worker
	}
	// A channel that the host waits on may be a timer's.
	return (strings.HasPrefix(state, "select") || strings.HasPrefix(state, "chan ")) &&
		slices.ContainsFunc([]string{packagePrefix, "reflect.", CompiledPrefix, "io.(*pipe)"}, func(waiter string) bool {
			return strings.HasPrefix(frames, waiter)
		})
}
