package rt

import (
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// paused is set while goroutines must wait at their next poll, and closed when they may go on.
var paused atomic.Pointer[chan struct{}]

// Pause calls f while the goroutines of all cells stand still, and tells it whether they all did so in time.
func Pause(f func(still bool)) {
	resume := make(chan struct{})
	paused.Store(&resume)
	raiseAttention()
	defer func() {
		lowerAttention()
		paused.Store(nil)
		close(resume)
	}()
	f(await(500*time.Millisecond, isAlone))
}

// isAlone reports whether no goroutine but the caller is running or ready to.
func isAlone() bool {
	busy := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(busy)
	return busy[0].Value.Uint64()+busy[1].Value.Uint64() <= 1
}

func waitIfPaused() {
	if resume := paused.Load(); resume != nil {
		<-*resume
	}
}
