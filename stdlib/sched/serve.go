package sched

import (
	"errors"
	"sync"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A monitor is what the scheduler and the requesters share. Every test and change of it happens under mu.
type monitor struct {
	mu     sync.Mutex
	full   sync.Cond   // the scheduler waits here
	room   sync.Cond   // requesters wait here for a place in the queue
	served []sync.Cond // requester r waits in served[r] for its request to be served

	size    int
	queue   queue
	queued  []bool // by requester
	left    []int  // by requester: jobs not yet served
	active  int    // requesters with jobs not yet served
	report  func(Event)
	stopped bool
	cause   any // the panic that stopped it
}

// Serve runs a goroutine for each requester's list of job lengths and one for the scheduler, and returns when
// every job has been served. It calls report for each event as it happens, one call at a time.
// A panic in report stops them all and continues in the caller.
//
// A job costs O(log size), and wakes at most three goroutines however many wait.
func Serve(size int, requesters [][]int, report func(Event)) error {
	// Count the active requesters before any goroutine starts, so that the scheduler cannot finish early.
	active, err := CheckInput(size, requesters)
	if err != nil {
		return err
	}
	m := &monitor{
		size:   size,
		active: active,
		report: report,
		served: make([]sync.Cond, len(requesters)),
		queued: make([]bool, len(requesters)),
		left:   make([]int, len(requesters)),
	}
	m.full.L = &m.mu
	m.room.L = &m.mu
	for r, jobs := range requesters {
		m.served[r].L = &m.mu
		m.left[r] = len(jobs)
	}

	var all sync.WaitGroup
	for r, jobs := range requesters {
		all.Go(func() { m.enter(func() { m.request(r, jobs) }) })
	}
	all.Go(func() { m.enter(m.schedule) })
	all.Wait()

	if m.cause != nil {
		panic(m.cause)
	}
	if m.stopped {
		return errors.New("sched: report ended its goroutine")
	}
	return nil
}

// isFull reports whether the queue is as full as it can be.
func (m *monitor) isFull() bool { return len(m.queue) == min(m.size, m.active) }

// request is requester r's loop. It queues one job at a time, and waits until that job has been served.
func (m *monitor) request(r int, jobs []int) {
	for _, length := range jobs {
		for len(m.queue) == m.size && !m.stopped {
			m.room.Wait()
		}
		if m.stopped {
			return
		}
		m.queue.add(entry{length, r})
		m.queued[r] = true
		m.report(Event{Requester: r, Length: length})
		if m.isFull() {
			m.full.Signal()
		}
		for m.queued[r] && !m.stopped {
			m.served[r].Wait()
		}
	}
}

// schedule is the scheduler's loop. It waits until the queue is full, and serves the shortest job.
func (m *monitor) schedule() {
	for jobs := 0; m.active > 0; jobs++ {
		if jobs%1024 == 0 {
			interrupt.Check()
		}
		for !m.isFull() && !m.stopped {
			m.full.Wait()
		}
		if m.stopped {
			return
		}
		job := m.queue.take()
		r := job.requester
		m.queued[r] = false
		m.left[r]--
		if m.left[r] == 0 {
			m.active--
		}
		m.report(Event{Requester: r, Length: job.rank, Service: true})
		m.served[r].Signal()
		m.room.Signal()
	}
}

// enter runs body with the lock held, except while body waits on a condition.
// If body panics or ends its goroutine, enter stops all the other goroutines.
func (m *monitor) enter(body func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	returned := false
	defer func() {
		if returned {
			return
		}
		m.stopped, m.cause = true, recover()
		m.full.Broadcast()
		m.room.Broadcast()
		for r := range m.served {
			m.served[r].Broadcast()
		}
	}()
	body()
	returned = true
}
