package rt

import (
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/dsl/layout"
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
	f(await(500*time.Millisecond, layout.IsAlone))
}

func waitIfPaused() {
	if resume := paused.Load(); resume != nil {
		<-*resume
	}
}
