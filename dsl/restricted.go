package dsl

import (
	"slices"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/interp"
	"github.com/gophernb/gophernb/dsl/replace"
	"github.com/gophernb/gophernb/dsl/rt"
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
