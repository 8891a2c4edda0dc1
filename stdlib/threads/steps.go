package threads

import "slices"

// ways returns how many different steps a thread can take. It is 0 if the thread is blocked.
func (m *model) ways(s state, t int) int {
	o, phase := &m.at(s, t).op, s.phase(t)
	if o.kind < load || !m.mayRun(s, t) {
		return 0
	}
	switch o.kind {
	case choose:
		return o.a
	case signal:
		return max(1, len(m.sleepers(s, o.object)))
	case await:
		return oneIf(slices.ContainsFunc(o.tests, func(test Test) bool {
			return test.equal == (s.get(m.places[test.object]) == test.value)
		}))
	case lock, readLock:
		return oneIf(m.canLock(s, t, o.object))
	case writeLock:
		return oneIf(phase == fresh && m.canLock(s, t, o.object) || phase == halfway && !m.hasReaders(s, o.object))
	case wait, timedWait:
		if phase == asleep {
			return oneIf(o.kind == timedWait || int(s[spuriousWord]) < m.spurious)
		}
		return oneIf(phase == fresh || m.canLock(s, t, m.objects[o.object].value))
	case acquire:
		return oneIf(s.get(m.places[o.object]) > 0)
	case arrive:
		return oneIf(phase != asleep)
	case join:
		return oneIf(s.history(o.a) == ended)
	}
	return 1
}

func oneIf(ok bool) int {
	if ok {
		return 1
	}
	return 0
}

func (m *model) canLock(s state, t, object int) bool {
	owner := s.owner(m.places[object])
	return owner == none || owner == t && m.objects[object].kind == recursiveMutex
}

func (m *model) hasReaders(s state, object int) bool { return slices.Max(m.readers(s, object)) > 0 }

// sleepers returns the threads that sleep on a condition variable or at a barrier.
func (m *model) sleepers(s state, object int) (threads []int) {
	for t := range m.names {
		if s.phase(t) == asleep && m.at(s, t).object == object {
			threads = append(threads, t)
		}
	}
	return threads
}

// step makes a move in s. If that completes the thread's operation, it returns the thread's new history.
func (m *model) step(s state, v move) *history {
	h := m.at(s, v.thread)
	result, phase := m.apply(s, v, &h.op)
	if phase != fresh {
		s.setPhase(v.thread, phase)
		return nil
	}
	h = m.after(h, result)
	s.put(v.thread, h.id, fresh)
	return h
}

// apply does the next step of an operation. The result counts only if the phase is fresh again.
//
//nolint:gocyclo // a flat switch over the kinds of operation, which every step of a search goes through
func (m *model) apply(s state, v move, o *op) (result int, phase uint32) {
	t := v.thread
	switch o.kind {
	case choose:
		return v.choice, fresh
	case output:
		s[outputWord] = m.extend(s[outputWord], o.text)
		return 0, fresh
	case await, join:
		return 0, fresh
	}
	place, phase := m.places[o.object], s.phase(t)
	switch o.kind {
	case load:
		result = s.get(place)
	case store:
		s.set(place, o.a)
	case readThenWrite:
		if phase == fresh {
			s.set(m.register(t), s.get(place))
			return 0, halfway
		}
		s.set(place, s.get(m.register(t))+o.a)
		s.set(m.register(t), 0)
	case add:
		result = s.get(place) + o.a
		s.set(place, result)
	case increment, release:
		s.set(place, s.get(place)+1)
	case swap:
		result = s.get(place)
		s.set(place, o.a)
	case compareAndSwap:
		result = oneIf(s.get(place) == o.b)
		if result == 1 {
			s.set(place, o.a)
		}
	case lock, tryLock, timedLock:
		result = oneIf(m.canLock(s, t, o.object))
		if result == 1 {
			s.take(place, t)
		}
	case unlock:
		s.giveUp(place)
	case writeLock:
		s.setLock(place, t, 0) // a waiting writer keeps new readers out
		if m.hasReaders(s, o.object) {
			return 0, halfway
		}
		s.take(place, t)
	case readLock:
		m.readers(s, o.object)[t]++
	case readUnlock:
		m.readers(s, o.object)[t]--
	case wait, timedWait:
		return m.applyWait(s, t, o)
	case signal:
		if sleepers := m.sleepers(s, o.object); len(sleepers) > 0 {
			s.setPhase(sleepers[v.choice], woken)
		}
	case broadcast:
		m.wakeAll(s, o.object)
	case acquire, tryAcquire:
		result = oneIf(s.get(place) > 0)
		s.set(place, s.get(place)-result)
	case arrive:
		if phase == woken {
			break
		}
		if len(m.sleepers(s, o.object))+1 < m.objects[o.object].value {
			return 0, asleep
		}
		m.wakeAll(s, o.object)
	}
	return result, fresh
}

func (m *model) applyWait(s state, t int, o *op) (result int, phase uint32) {
	lock := m.places[m.objects[o.object].value]
	phase = s.phase(t)
	switch {
	case phase == fresh:
		s.giveUp(lock)
		return 0, asleep
	case phase == asleep && o.kind == timedWait:
		return 0, timedOut
	case phase == asleep:
		s[spuriousWord]++
		return 0, woken
	}
	s.take(lock, t)
	return oneIf(phase == woken), fresh
}

func (m *model) wakeAll(s state, object int) {
	for _, t := range m.sleepers(s, object) {
		s.setPhase(t, woken)
	}
}

func (s state) take(lock, t int) { s.setLock(lock, t, s.depth(lock)+1) }

func (s state) giveUp(lock int) {
	if s.depth(lock) == 1 {
		s.setLock(lock, none, 0)
	} else {
		s.setLock(lock, s.owner(lock), s.depth(lock)-1)
	}
}
