package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A batch is a plan being carried out. Its runs are numbered by size, then seed, then protocol.
// Small sizes come first, so that a faulty protocol fails early and on a run that is easy to read.
type batch struct {
	Plan
	protocols []sim.Protocol
	scenarios []sim.Scenario // by size
	series    []series       // by protocol; each run fills its own places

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
	total := len(b.sizes) * b.seeds * len(b.protocols)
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

// run makes one run and stores its measures.
func (b *batch) run(number int, simulate func(sim.Scenario, sim.Protocol) *sim.Result) {
	which, place := number%len(b.protocols), number/len(b.protocols)
	size, seed := place/b.seeds, place%b.seeds+1
	s := b.series[which]
	where := func(err error) error {
		return fmt.Errorf("%w (in the sweep of %s, with n = %d and seed %d)", err, s.name, b.sizes[size], seed)
	}
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *sim.Error:
			value.Cause = where(value.Cause)
			panic(value)
		default:
			panic(value)
		}
	}()

	run := simulate(b.scenarios[size].Seed(seed), b.protocols[which])
	blame := func(cause error) { panic(&sim.Error{Node: sim.NoNode, Time: run.Time, Cause: cause, Run: run}) }
	if b.check != nil {
		switch err := b.check(run).(type) {
		case nil:
		case *sim.Error:
			panic(err)
		default:
			blame(err)
		}
	}
	for _, m := range b.metrics {
		value := m.of(run)
		if math.IsNaN(value) || math.IsInf(value, 0) {
			blame(fmt.Errorf("the measure %q is %v", m.name, value))
		}
		s.values[m.name][place] = value
	}
}
