// Package par is OpenMP for Go: parallel loops, teams and tasks.
package par

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// An Option changes how a loop runs.
type Option struct {
	kind, value int
}

const (
	static = iota + 1
	dynamic
	threads
)

// Static deals out chunks of the given size in turn. Zero gives each thread one block.
func Static(chunk int) Option { return Option{static, chunk} }

// Dynamic lets each thread take the next chunk when it has finished one.
func Dynamic(chunk int) Option { return Option{dynamic, chunk} }

// Threads sets the number of threads.
func Threads(n int) Option { return Option{threads, n} }

// Workers returns the number of the pool's workers.
func Workers() int { return runtime.GOMAXPROCS(0) }

// For calls body(i) for each i from 0 to n-1, in parallel.
func For(n int, body func(i int), options ...Option) {
	Range(n, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			body(i)
		}
	}, options...)
}

// Range is [For] with one call for each chunk.
func Range(n int, body func(lo, hi int), options ...Option) {
	p, schedule := Workers(), Static(0)
	for _, o := range options {
		if o.kind == threads {
			p = o.value
		} else {
			schedule = o
		}
	}
	chunk := schedule.value
	if chunk == 0 {
		chunk = max(1, (n+p-1)/p)
	}
	var next atomic.Int64
	Team(p, func(*Thread) {
		for lo := int(next.Add(1)-1) * chunk; lo < n; lo = int(next.Add(1)-1) * chunk {
			body(lo, min(n, lo+chunk))
		}
	})
}

// Do calls the functions in parallel.
func Do(sections ...func()) {
	if len(sections) > 0 {
		Team(len(sections), func(t *Thread) { sections[t.id]() })
	}
}

// A Thread is a member of a team.
type Thread struct {
	id   int
	team *team
}

type team struct {
	mu                   sync.Mutex
	cond                 sync.Cond
	size, arrived, phase int
	failure              any
}

// ID returns the thread's number, from 0.
func (t *Thread) ID() int { return t.id }

// Size returns the number of threads in the team.
func (t *Thread) Size() int { return t.team.size }

// Barrier returns when every thread of the team has called it.
func (t *Thread) Barrier() {
	m := t.team
	m.mu.Lock()
	defer m.mu.Unlock()
	phase := m.phase
	if m.arrived++; m.arrived == m.size {
		m.arrived = 0
		m.phase++
		m.cond.Broadcast()
	}
	for m.phase == phase {
		if m.failure != nil {
			panic(m.failure)
		}
		m.cond.Wait()
	}
}

// Team calls body in each of size threads, all at once. Zero means [Workers].
func Team(size int, body func(t *Thread)) {
	interrupt.Check()
	if size == 0 {
		size = Workers()
	}
	m := &team{size: size}
	m.cond.L = &m.mu
	run := func(id int) {
		defer func() {
			if v := recover(); v != nil {
				m.mu.Lock()
				defer m.mu.Unlock()
				if m.failure == nil {
					m.failure = v
				}
				m.cond.Broadcast()
			}
		}()
		body(&Thread{id, m})
	}
	var group sync.WaitGroup
	for id := 1; id < size; id++ {
		group.Go(func() { run(id) })
	}
	run(0)
	group.Wait()
	if m.failure != nil {
		panic(m.failure)
	}
}
