package sweep

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A batch is a study being carried out. Its runs are numbered by value, then seed, then source.
// Small sizes come first, so that a faulty protocol fails early and on a run that is easy to read.
type batch struct {
	Study
	experiments []experiment // by value, then source
	series      []series     // by source; each run fills its own places

	done atomic.Int64 // since the last report

	mu      sync.Mutex
	next    int
	workers []worker
	failed  int // the lowest number of a run that failed
	failure any // what it panicked with
}

type worker struct {
	run  int
	stop context.CancelFunc
}

// The caller's goroutine looks for an interrupt this often, and then waits this long for the workers to stop.
const (
	pollInterval = 10 * time.Millisecond
	stopTimeout  = 50 * time.Millisecond
)

func (b *batch) runAll() {
	total := len(b.xs) * b.seeds * len(b.sources)
	progress := plot.NewProgress("Sweep", total)
	defer progress.Done()

	ctx, cancel := context.WithCancel(context.Background())
	b.failed = total
	b.workers = make([]worker, min(total, runtime.GOMAXPROCS(0)))
	var group sync.WaitGroup
	for i := range b.workers {
		group.Go(func() { b.work(ctx, &b.workers[i]) })
	}
	finished := make(chan struct{})
	go func() {
		group.Wait()
		close(finished)
	}()
	defer func() {
		cancel()
		select {
		case <-finished:
		case <-time.After(stopTimeout):
		}
	}()

	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			interrupt.Check()
			progress.Add(int(b.done.Swap(0)))
		case <-finished:
			b.raise()
			return
		}
	}
}

// raise panics if a run has failed.
func (b *batch) raise() {
	if b.failure == nil {
		return
	}
	// Failing again on this goroutine gives the caller a stack with the handler's frames.
	// An endless run would only take as long again.
	_, interrupted := b.failure.(interrupt.Signal)
	if err, _ := b.failure.(error); !interrupted && !errors.Is(err, sim.ErrLimit) {
		b.run(b.failed, func(s sim.Scenario, p sim.Protocol) *sim.Result { return s.Run(p) })
	}
	panic(b.failure)
}

func (b *batch) work(ctx context.Context, w *worker) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer func() {
		if value := recover(); value != nil {
			b.fail(w.run, value)
		}
	}()
	for ctx.Err() == nil && b.take(w, stop) {
		b.run(w.run, func(s sim.Scenario, p sim.Protocol) *sim.Result {
			run, err := s.Trace(0).TryContext(ctx, p)
			if err != nil {
				panic(err)
			}
			return run
		})
		b.done.Add(1)
	}
}

// take gives a worker its next run, if there is one.
func (b *batch) take(w *worker, stop context.CancelFunc) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	w.run, w.stop = b.next, stop
	b.next++
	return w.run < b.failed
}

// fail stops the runs after one that failed. Those before it go on, so that the same one is reported on any machine.
func (b *batch) fail(run int, value any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, interrupted := value.(interrupt.Signal); interrupted {
		run = -1
	}
	if run < b.failed {
		b.failed, b.failure = run, value
	}
	for _, w := range b.workers {
		if w.stop != nil && w.run > b.failed {
			w.stop()
		}
	}
}
