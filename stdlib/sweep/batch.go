package sweep

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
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

	total int

	done    atomic.Int64 // the runs that have ended
	sharing atomic.Bool  // a run that overlapped with others was about to share something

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
	b.total = len(b.xs) * b.seeds * len(b.sources)
	defer b.showProgress()()
	if !b.tryOverlap() {
		b.begin(1)
		b.work(context.Background(), &b.workers[0], func(run func()) {
			interrupt.Check()
			run()
		})
	}
	b.raise()
}

// begin prepares the first run, and forgets any that have been made.
func (b *batch) begin(workers int) {
	b.workers, b.next, b.failed, b.failure = make([]worker, workers), 0, b.total, nil
	b.done.Store(0)
	b.sharing.Store(false)
	for _, s := range b.series {
		clear(s.values)
	}
}

// showProgress keeps a progress bar up to date until end is called.
func (b *batch) showProgress() (end func()) {
	progress, ended := plot.NewProgress("Sweep", b.total), make(chan struct{})
	go func() {
		for shown, ticks := 0, time.Tick(pollInterval); ; {
			select {
			case <-ticks:
				done := int(b.done.Load())
				progress.Add(done - shown)
				shown = done
			case <-ended:
				return
			}
		}
	}()
	return func() {
		close(ended)
		progress.Done()
	}
}

// tryOverlap makes the runs on all cores, and reports whether it could. If not, they have changed nothing.
func (b *batch) tryOverlap() bool {
	cores := min(b.total, runtime.GOMAXPROCS(0))
	if cores == 1 {
		return false
	}
	if b.parallel {
		b.overlap(cores, func(run func()) { run() })
		return true
	}
	watch := hosting.Current().Watch(b.experiments, b.Study)
	if watch == nil {
		return false
	}
	defer watch.Close()
	b.overlap(cores, func(run func()) {
		if watch.Do(hosting.Rules{Foresees: true, Silent: true}, run) != "" {
			b.sharing.Store(true)
			panic(errSharing)
		}
	})
	return !b.sharing.Load()
}

var errSharing = errors.New("the runs may share something")

// overlap makes the runs on so many goroutines. Each run is carried out by do.
func (b *batch) overlap(cores int, do func(run func())) {
	b.begin(cores)
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	for i := range b.workers {
		group.Go(func() { b.work(ctx, &b.workers[i], do) })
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
		case <-finished:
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

func (b *batch) work(ctx context.Context, w *worker, do func(run func())) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer func() {
		if value := recover(); value != nil {
			b.fail(w.run, value)
		}
	}()
	simulate := func(s sim.Scenario, p sim.Protocol) *sim.Result {
		run, err := s.Trace(0).TryContext(ctx, p)
		if err != nil {
			panic(err)
		}
		return run
	}
	for ctx.Err() == nil && b.take(w, stop) {
		do(func() { b.run(w.run, simulate) })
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

// fail stops the runs after one that failed. The earlier runs go on, so that every machine reports the same failure.
func (b *batch) fail(run int, value any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, interrupted := value.(interrupt.Signal); interrupted || b.sharing.Load() {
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
