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

	overlap bool // whether several runs may go on at once

	done atomic.Int64 // the runs that have ended since the progress bar was last updated

	mu       sync.Mutex
	next     int
	workers  []worker
	failed   int       // the lowest number of a run that failed
	failure  any       // what it panicked with
	measured int       // the number of runs that have been checked and measured
	turn     sync.Cond // signals a change in measured or failed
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
	b.turn.L = &b.mu
	b.workers = make([]worker, 1)
	if b.overlap {
		b.workers = make([]worker, min(total, runtime.GOMAXPROCS(0)))
	}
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
		b.abandon()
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
	// Repeat the failed run on this goroutine, so that the caller's traceback has the handler's frames.
	// A run that hit its limit is not repeated, because that would only take as long again.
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
			b.awaitTurn(w.run)
			return run
		})
		b.done.Add(1)
		b.passTurn()
	}
}

var errAbandoned = errors.New("the sweep has failed")

// awaitTurn returns when the earlier runs have been measured. The user's checks and measures may share variables,
// so they are called in order unless the study is Parallel.
func (b *batch) awaitTurn(run int) {
	if b.parallel || b.check == nil && len(b.metrics) == defaultMetrics {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.measured < run {
		if b.failed < run {
			panic(errAbandoned)
		}
		b.turn.Wait()
	}
}

func (b *batch) passTurn() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.measured++
	b.turn.Broadcast()
}

// abandon releases the workers that wait for a turn.
func (b *batch) abandon() { b.fail(-1, errAbandoned) }

// take gives a worker its next run, if there is one.
func (b *batch) take(w *worker, stop context.CancelFunc) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	w.run, w.stop = b.next, stop
	b.next++
	return w.run < b.failed
}

// fail stops the runs after one that failed. The earlier runs go on, so that every machine reports the same failure.
func (b *batch) fail(run int, value any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, interrupted := value.(interrupt.Signal); interrupted {
		run = -1
	}
	if run < b.failed {
		b.failed, b.failure = run, value
		b.turn.Broadcast()
	}
	for _, w := range b.workers {
		if w.stop != nil && w.run > b.failed {
			w.stop()
		}
	}
}
