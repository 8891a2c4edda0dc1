package par

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/gophernb/gophernb/stdlib/internal/pool"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// Critical calls body while no other goroutine of the program is in a Critical of that name.
// Sections with other names may overlap it.
func Critical(name string, body func()) {
	if search := pool.Scheduler(); search != nil {
		unlock := func() {}
		defer func() { unlock() }()
		enter := func() { unlock = search.Lock(name, fmt.Sprintf("Critical(%q)", name)) }
		recordOf(pool.Current()).guard(step{op: opCritical, name: name}, enter, body)
		return
	}
	found, ok := sections.Load(name)
	if !ok {
		found, _ = sections.LoadOrStore(name, newSection())
	}
	s, id := found.(*section), goid.Get()
	if s.holder.Load() == id {
		fail("Critical(%q) is inside another of that name, and would wait for itself", name)
	}
	defer s.leave(id)
	recordOf(pool.Current()).guard(step{op: opCritical, name: name}, func() { s.enter(id) }, body)
}

// sections holds a *section for each name.
var sections sync.Map

// A section is a lock whose waiters can be interrupted.
type section struct {
	holder  atomic.Int64 // the ID of a goroutine, or 0
	waiting atomic.Int32
	mu      sync.Mutex
	freed   sync.Cond
}

func newSection() *section {
	s := new(section)
	s.freed.L = &s.mu
	return s
}

// enter takes the lock. It tries a few times before it sleeps, and unwinds if the work stops meanwhile.
func (s *section) enter(id int64) {
	const tries = 16
	for range tries {
		if s.holder.CompareAndSwap(0, id) {
			return
		}
		runtime.Gosched()
	}
	owner, local := interrupt.Current().Context(), pool.Current()
	wakeAll := func() { s.wake(s.freed.Broadcast) }
	defer context.AfterFunc(owner, wakeAll)()
	if local != nil && local.Worker != nil {
		defer local.Worker.AfterCancel(wakeAll)()
	}
	s.mu.Lock()
	s.waiting.Add(1)
	for !s.holder.CompareAndSwap(0, id) && owner.Err() == nil && !Stopped() {
		s.freed.Wait()
	}
	s.waiting.Add(-1)
	s.mu.Unlock()
	if s.holder.Load() != id {
		interrupt.Check()
		if Stopped() {
			local.Worker.Poll()
		}
		fail("interrupted while waiting for a critical section")
	}
}

// leave frees the section if the goroutine holds it.
func (s *section) leave(id int64) {
	if s.holder.CompareAndSwap(id, 0) && s.waiting.Load() > 0 {
		s.wake(s.freed.Signal)
	}
}

func (s *section) wake(how func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	how()
}
