package rt

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// An alarm is something that can wake a goroutine although no goroutine runs.
// While one is pending there is no deadlock.
var (
	alarms atomic.Int64 // counts the waits on timers and signals, and the contexts with a deadline
	timers sync.Map     // the timers of time.AfterFunc that are set, each with the time when it is due
)

func alarmPending() bool { return alarms.Load() > 0 || anyTimerSet() }

func afterFunc(d time.Duration, f func()) *time.Timer {
	start := inGroup(f)
	t := time.AfterFunc(math.MaxInt64, func() {
		start()
		anyTimerSet() // This keeps old timers from piling up.
	})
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

// anyTimerSet also forgets the timers that are well past their time, until it meets one that is not.
func anyTimerSet() bool {
	for t, due := range timers.Range {
		if time.Since(due.(time.Time)) < time.Second {
			return true
		}
		timers.CompareAndDelete(t, due)
	}
	return false
}

// expectEnd counts a context that will end by itself as an alarm, until it has ended or its cell has been stopped.
func expectEnd(ctx context.Context, cancel context.CancelFunc) (context.Context, context.CancelFunc) {
	alarms.Add(1)
	end := sync.OnceFunc(func() { alarms.Add(-1) })
	forget := context.AfterFunc(Current().group.context, end)
	context.AfterFunc(ctx, func() {
		end()
		forget()
	})
	return ctx, cancel
}
