package dsl

import (
	"reflect"

	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/traceback"
	"github.com/gophernb/gophernb/internal/hosting"
)

// Host returns the session's answers to what the library asks of its host. The caller installs it.
// It prints outputs as plain text, so a caller that has a screen overrides Show.
func (s *Session) Host() hosting.Host { return sessionHost{s.tiers, s} }

// A sessionHost gets Compile and Interpreted from the tiers.
type sessionHost struct {
	*tiers
	session *Session
}

func (sessionHost) Poll()                        { rt.Poll() }
func (sessionHost) Owner() hosting.Owner         { return rt.Current().Group() }
func (sessionHost) Scheduler() hosting.Scheduler { return rt.Current().Scheduler }
func (sessionHost) Carry(value any) func()       { return rt.Carry(value) }
func (sessionHost) Show(o hosting.Output)        { hosting.Plain{}.Show(o) }
func (sessionHost) InterpretedCalls() uint64     { return rt.InterpreterState() }
func (sessionHost) SourcePlace(uint64) uint64    { return rt.Place() }
func (h sessionHost) LacksType(name string) bool { return !h.session.typeNames.has(name) }

func (sessionHost) Try(f func()) (value any, where hosting.Traceback) {
	p := rt.Current().Try(f)
	if p == nil {
		return nil, where
	}
	if p.Trace != nil {
		stack := traceback.Stack(p.Trace)
		where.Lines = stack.Traceback
		for _, at := range stack.Places {
			where.Calls = append(where.Calls, hosting.Call{Cell: at.Cell, Line: at.Line, Detail: at.Detail})
		}
	}
	return p.Value, where
}

func (h sessionHost) WatchCode(test string) func() string { return h.session.edits.Watch(test) }

func (h sessionHost) Types() map[string]reflect.Type { return h.session.lowerer.Types() }
