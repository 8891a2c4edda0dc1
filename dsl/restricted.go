package dsl

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/explore"
	"github.com/gophernb/gophernb/dsl/interp"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/observe"
	"github.com/gophernb/gophernb/dsl/replace"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/shared"
	"github.com/gophernb/gophernb/internal/story"
)

// Restrictions are how package confine controls a session. Such a session imports no modules and compiles nothing.
type Restrictions struct {
	// Engine interprets all the code.
	Engine *interp.Engine
	// Replacements holds what cells get in place of library functions and variables, by their full names.
	Replacements map[string]any
	// Admit has the last word on a cell that has passed the type checker.
	Admit func(*cell.Files, *check.Unit) []cell.Error
}

func (r *Restrictions) tiers() *tiers { return &tiers{mode: tierInterpreted, engine: r.Engine} }

// replacement returns what cells get in place of a library function or variable, or nil if they get the real one.
func (s *Session) replacement(name string) any {
	if r := s.options.Restrictions; r != nil && r.Replacements[name] != nil {
		return r.Replacements[name]
	}
	return replace.Lookup(name)
}

// admit applies the restrictions to a cell. If the cell declares a hidden name, the hidden code keeps its own.
func (s *Session) admit(change *check.Change) []cell.Error {
	if errs := s.options.Restrictions.Admit(s.files, change.Unit); len(errs) > 0 {
		return errs
	}
	for _, d := range change.Declared {
		if i := slices.Index(s.hidden, d.Name); i >= 0 {
			s.lowerer.Detach(d.Name)
			s.hidden = slices.Delete(s.hidden, i, i+1)
		}
	}
	return nil
}

// HideAllBut hides the declarations so far from later cells, except those with the given names.
// In later cells a hidden name means what it would in a new session, and declaring it does not affect the hidden code.
func (s *Session) HideAllBut(names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hidden = s.scope.HideAllBut(names)
}

// AddMemory adds to a set the session's variables, and the variables of libraries that its functions use.
func (s *Session) AddMemory(set *shared.Set) {
	s.mu.Lock()
	defer s.mu.Unlock()
	byName := func(a, b *check.Decl) int { return strings.Compare(a.Name, b.Name) }
	for _, d := range slices.SortedFunc(s.scope.Decls(), byName) {
		if v := s.lowerer.Value(d.Name); d.Kind == check.Var && v.IsValid() {
			set.Add(d.Name, v.Type(), v.Addr().UnsafePointer())
		}
	}
	var add func(fn *ir.Func)
	add = func(fn *ir.Func) {
		set.AddUsedBy(fn, nil)
		for in := range fn.Instrs {
			if in.Func != nil {
				add(in.Func)
			}
		}
	}
	for symbol := range s.lowerer.Symbols {
		if fn := symbol.Func.Load(); !fn.Library {
			add(fn)
		}
	}
}

// Grade runs the body of a lab's test under the controlled runtime. See [explore.Grade].
func (s *Session) Grade(body func(), grading *control.Grading) (found story.Findings, err error) {
	err = s.observe(func(runtime *control.Runtime, observer *observe.Observer) error {
		main := observer.Func(layout.DataOf(body), reflect.TypeOf(body))
		found = explore.Grade(runtime, *(*func())(unsafe.Pointer(&main)), grading)
		return nil
	})
	return found, err
}

// Declare takes in the declarations of a cell that has no magics, and runs nothing.
func (s *Session) Declare(c Cell) *Error {
	_, _, err := s.compile(&execution{}, c)
	return err
}

// RunAlone runs a cell that has no magics, and ends the cell's goroutines with it.
func (s *Session) RunAlone(c Cell) *Error {
	x := &execution{group: rt.NewGroup()}
	s.running.Store(x)
	defer s.running.Store(nil)
	defer x.group.Stop(&rt.Signal{Kind: rt.Ended})
	_, err := s.runGo(x, c)
	return err
}
