package threads

// A Mutex is a lock that only its holder may unlock. Any waiter may get it next.
type Mutex struct{ handle }

// Mutex makes a mutex. A thread that locks it twice waits for ever.
func (p *Program) Mutex(name string) *Mutex { return &Mutex{p.add(mutex, name, 0)} }

// RecursiveMutex makes a mutex that its holder may lock again, and must then unlock as often.
func (p *Program) RecursiveMutex(name string) *Mutex { return &Mutex{p.add(recursiveMutex, name, 0)} }

// Lock waits until the mutex is free, and takes it.
func (m *Mutex) Lock() { m.do(lock, 0, 0) }

// Unlock gives the mutex up.
func (m *Mutex) Unlock() { m.do(unlock, 0, 0) }

// TryLock takes the mutex if it is free, and reports whether it did.
func (m *Mutex) TryLock() bool { return m.do(tryLock, 0, 0) == 1 }

// TimedLock waits for the mutex for a while, and reports whether it got it.
// Threads have no speed, so the time may run out at any moment at which the mutex is held.
func (m *Mutex) TimedLock() bool { return m.do(timedLock, 0, 0) == 1 }

// An RWMutex is held by one writer or by any number of readers. As in Go, a waiting writer keeps new readers out.
type RWMutex struct{ handle }

// RWMutex makes a read-write lock.
func (p *Program) RWMutex(name string) *RWMutex { return &RWMutex{p.add(rwMutex, name, 0)} }

// Lock takes the lock for writing.
func (m *RWMutex) Lock() { m.do(writeLock, 0, 0) }

// Unlock undoes Lock.
func (m *RWMutex) Unlock() { m.do(unlock, 0, 0) }

// RLock takes the lock for reading.
func (m *RWMutex) RLock() { m.do(readLock, 0, 0) }

// RUnlock undoes RLock.
func (m *RWMutex) RUnlock() { m.do(readUnlock, 0, 0) }

// A Cond is a condition variable. It has no memory: a signal that finds no waiter is lost.
type Cond struct{ handle }

// Cond makes a condition variable, whose waiters hold m.
func (p *Program) Cond(name string, m *Mutex) *Cond {
	if m == nil || m.p != p {
		fail("the condition variable %q needs a mutex of the same program", name)
	}
	return &Cond{p.add(condition, name, m.id)}
}

// Wait unlocks the mutex and sleeps, in one step. Once woken it locks the mutex again, perhaps after others have.
func (c *Cond) Wait() { c.do(wait, 0, 0) }

// WaitUntil is "for !ready() { c.Wait() }", like C++'s wait with a predicate. The function may only read, and must not
// remember its earlier calls. A failed test then leaves the thread's state as it was, so the search has far fewer
// states than with the loop. In a cell, a function that does remember only makes the search slower.
func (c *Cond) WaitUntil(ready func() bool) {
	if c.p.live != nil {
		for !ready() {
			c.Wait()
		}
		return
	}
	t := c.p.running()
	for asserted := t.asserted; ; t.asserted = asserted {
		ok, reads := t.test(ready)
		if ok {
			return
		}
		c.p.do(op{kind: wait, object: c.id, a: reads, loops: true})
	}
}

// TimedWait is Wait whose time may run out at any moment. It then reports false.
func (c *Cond) TimedWait() bool { return c.do(timedWait, 0, 0) == 1 }

// Signal wakes any one waiter. The search tries each.
func (c *Cond) Signal() { c.do(signal, 0, 0) }

// Broadcast wakes all waiters.
func (c *Cond) Broadcast() { c.do(broadcast, 0, 0) }

// A Semaphore counts permits. Any thread may release one.
type Semaphore struct{ handle }

// Semaphore makes a semaphore with so many permits.
func (p *Program) Semaphore(name string, permits int) *Semaphore {
	if permits < 0 {
		fail("the number of permits of %s is %d; it must be at least 0", name, permits)
	}
	return &Semaphore{p.add(semaphore, name, permits)}
}

// Acquire waits for a permit and takes it.
func (s *Semaphore) Acquire() { s.do(acquire, 0, 0) }

// TryAcquire takes a permit if there is one, and reports whether it did.
func (s *Semaphore) TryAcquire() bool { return s.do(tryAcquire, 0, 0) == 1 }

// Release adds a permit.
func (s *Semaphore) Release() { s.do(release, 0, 0) }

// A Barrier holds threads until enough have arrived. It can be used again.
type Barrier struct{ handle }

// Barrier makes a barrier for n threads.
func (p *Program) Barrier(name string, n int) *Barrier {
	if n < 1 {
		fail("the size of %s is %d; it must be at least 1", name, n)
	}
	return &Barrier{p.add(barrier, name, n)}
}

// Wait arrives at the barrier, and returns when it opens.
func (b *Barrier) Wait() { b.do(arrive, 0, 0) }
