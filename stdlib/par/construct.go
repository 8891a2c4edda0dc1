package par

import (
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/stdlib/internal/pool"
)

// A construct is a call that is about to run a scope.
type construct struct {
	local   *pool.Local
	record  *record // of the caller, if it is being recorded
	threads int
	config  pool.Config
}

// begin decides how many threads a construct has. If that is more than the crew around it, it gets a crew of its own.
func begin(s settings) construct {
	local := pool.Current()
	around := local.Workers()
	c := construct{local, recordOf(local), around, pool.Config{Context: s.context}}
	if s.threads > 0 {
		c.threads = s.threads
	}
	if c.isOutermost() || c.threads > around {
		c.hire(c.threads)
	}
	return c
}

func (c *construct) isOutermost() bool { return c.local == nil || c.local.Worker == nil }

// hire asks for a crew. Inside [Record], the crew has one worker.
func (c *construct) hire(workers int) {
	c.config.Workers = workers
	if c.record != nil && !c.record.tape.timed {
		c.config.Workers = 1
	}
}

// run runs the scope, which is the given step of the caller's record.
func (c *construct) run(s step, body func(*pool.Worker)) {
	if c.record != nil {
		if c.isOutermost() {
			c.record.tape.threads = max(c.record.tape.threads, c.threads)
		}
		c.record.suspend(s)
		defer c.record.resume()
	}
	pool.Run(c.local, c.config, body)
}

// lineUp returns nil, unless the program has Go's race detector and the construct is an outermost one.
// It then returns a function in which the first n tasks wait for each other. Otherwise one worker would often run
// all of a short loop, and the detector would have nothing to see.
func (c *construct) lineUp(n int) func() {
	n = min(n, c.threads)
	if !isRaceBuild || n < 2 || !c.isOutermost() || c.record != nil || pool.Scheduler() != nil {
		return nil
	}
	var arrived atomic.Int64
	all := make(chan struct{})
	return func() {
		if arrived.Add(1) == int64(n) {
			close(all)
		}
		select {
		case <-all:
		case <-time.After(time.Second): // The construct has stopped, so some tasks will never begin.
		}
	}
}
