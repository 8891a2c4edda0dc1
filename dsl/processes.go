package dsl

import (
	"cmp"
	"sync"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/observe"
	"github.com/gophernb/gophernb/internal/hosting"
)

// machines is what the simulated processes of a session share.
type machines struct {
	mu       sync.Mutex
	observer *observe.Observer
	cell     *execution // in which the observer was made. A later cell may declare functions again
	running  int
	end      func() // of interceptCalls, while any are running
}

// NewMachine implements [hosting.Host].
func (h sessionHost) NewMachine(surroundings hosting.Surroundings) (hosting.Machine, error) {
	s, m := h.session, &h.session.machines
	m.mu.Lock()
	defer m.mu.Unlock()
	if cell := s.running.Load(); m.observer == nil || cell != m.cell && m.running == 0 {
		m.observer, m.cell = observe.New(observedSession{s}), cell
	}
	if m.running == 0 {
		m.end = s.interceptCalls()
	}
	m.running++
	observer, restraint := observe.Restraint()
	observer = cmp.Or(observer, m.observer)
	return control.NewProcess(control.ProcessConfig{
		Surroundings: surroundings, Observer: observer, Activate: observer.Activate, OnStop: m.stopped,
		Restraint: restraint,
	}), nil
}

func (m *machines) stopped() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running--
	if m.running == 0 {
		m.end()
	}
}
