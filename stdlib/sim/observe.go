package sim

import "slices"

// An Observer is told of events as they happen, so that it can measure a run whose trace is not kept.
// An event's Value is the node's own: an observer must not change it, and must [Copy] one that it keeps.
type Observer interface {
	Observe(e Event)
}

type observation struct {
	create func() Observer
	kinds  kindSet
}

type kindSet uint32

func (s kindSet) has(k Kind) bool { return s>>k&1 != 0 }

// Observe gives each run a new observer, which gets the events of the given kinds, or else of all.
// [Result.Observers] returns it. A replay has no observers.
func (s Scenario) Observe(create func() Observer, kinds ...Kind) Scenario {
	if create == nil {
		return s.refuse("Observe: the function is nil")
	}
	o := observation{create: create}
	for _, k := range kinds {
		if k == 0 || int(k) >= len(kindNames) {
			return s.refuse("Observe: there is no %v", k)
		}
		o.kinds |= 1 << k
	}
	if len(kinds) == 0 {
		o.kinds = ^o.kinds
	}
	s.observations = append(slices.Clip(s.observations), o)
	return s
}

// Watch is [Scenario.Observe] with one function for all runs.
func (s Scenario) Watch(see func(e Event), kinds ...Kind) Scenario {
	if see == nil {
		return s.refuse("Watch: the function is nil")
	}
	return s.Observe(func() Observer { return watcher(see) }, kinds...)
}

type watcher func(Event)

func (w watcher) Observe(e Event) { w(e) }

// Observers returns the run's observers, in the order of the scenario's calls of Observe and Watch.
func (r *Result) Observers() []Observer { return slices.Clip(r.observers) }

// Until has the run go on to the given time and no further, whether or not anything is pending.
// What is due at that very time still happens.
func (s Scenario) Until(time int) Scenario {
	if time < 0 || time == Never {
		return s.refuse("Until(%d): the time is outside the clock's range", time)
	}
	s.until = time
	return s
}

// StopWhen ends the run after the first instant at which done is true of the run so far.
// If a scenario has several such conditions, the first to come true ends the run.
func (s Scenario) StopWhen(done func(run *Result) bool) Scenario {
	if done == nil {
		return s.refuse("StopWhen: the function is nil")
	}
	if earlier := s.done; earlier != nil {
		s.done = func(run *Result) bool { return earlier(run) || done(run) }
	} else {
		s.done = done
	}
	return s
}

// Stopped tells whether Until, StopWhen or Done ended the run while a message, timer, wake-up or restart was pending.
func (r *Result) Stopped() bool { return r.stopped }

func (e *engine) retire() {
	if e.retired == nil {
		e.retired = map[int32]bool{}
	}
	e.retired[e.self.index] = true
}

// isOver tells whether the run ends with this instant, at the nodes' wish or the scenario's.
func (e *engine) isOver() bool {
	f := &e.result.Faults
	if live := len(e.members) - f.Crashes + f.Restarts; live > 0 && len(e.retired) == live && e.restarts == 0 {
		e.result.retired = true
		return true
	}
	if e.done == nil {
		return false
	}
	e.finish()
	return e.done(e.result)
}

func (e *engine) attachObservers() {
	for _, o := range e.result.scenario.observations {
		e.result.observers = append(e.result.observers, o.create())
		e.trace.observed |= o.kinds
		e.trace.watched = int32(len(e.members))
	}
}

func (e *engine) notify(event *Event) {
	for i, o := range e.result.observers {
		if e.result.scenario.observations[i].kinds.has(event.Kind) {
			o.Observe(*event)
		}
	}
}
