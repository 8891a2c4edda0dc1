package dsl

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/explore"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/observe"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/story"
)

// Explore implements [hosting.Host].
func (h sessionHost) Explore(f func(), request story.Request) (found story.Findings, err error) {
	err = h.session.observe(func(runtime *control.Runtime, observer *observe.Observer) error {
		main := layout.DataOf(f)
		if !control.IsProgram(f) && !request.IsLibrary {
			main = observer.Func(main, reflect.TypeOf(f))
		}
		found, err = explore.Search(runtime, *(*func())(unsafe.Pointer(&main)), request)
		return err
	})
	return found, err
}

// observe calls use with a controlled runtime for the session's code.
func (s *Session) observe(use func(*control.Runtime, *observe.Observer) error) error {
	observer := observe.New(observedSession{s})
	runtime, ok := control.Open(observer)
	if !ok {
		return errors.New("another search of schedules is running, and there can be only one at a time")
	}
	defer runtime.Close()
	defer observer.Activate()()
	defer s.interceptCalls()()
	return use(runtime, observer)
}

// interceptCalls has the host's calls of the session's functions look for other versions, until end is called.
func (s *Session) interceptCalls() (end func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tiers.engine.Observe(s.lowerer.Symbols)
}

// Watch implements [hosting.Host].
func (h sessionHost) Watch(roots ...any) hosting.Watch {
	return observe.OpenWatch(observedSession{h.session}, h.session.interceptCalls, roots)
}

// An observedSession is a session as package observe sees it.
type observedSession struct{ *Session }

func (s observedSession) Define(c *ir.Closure, fn *ir.Func) { s.tiers.define(c, fn) }
func (s observedSession) Bind(c *ir.Closure, fn *ir.Func)   { s.tiers.engine.Define(c, fn) }

func (s observedSession) HostName(fn unsafe.Pointer) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lowerer.HostName(fn)
}

func (s observedSession) Source(fullName string) (*ir.Closure, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	source, initializer, err := s.lowerer.Source(fullName)
	if initializer != nil {
		// The caller may be a controlled goroutine, whose writes would be undone.
		done := make(chan struct{})
		go func() {
			defer close(done)
			s.tiers.engine.Call(initializer)
		}()
		<-done
	}
	return source, err
}
