package dsl

import (
	"context"
	"errors"
	"go/types"
	"strings"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/traceback"
)

// importer gives cells the packages that they import. The session is locked.
type importer struct{ *Session }

func (i importer) Import(path string) (*types.Package, error) {
	switch {
	case path == "C":
		return nil, errors.New("a cell cannot use cgo")
	case strings.HasPrefix(path, "github.com/janpfeifer/gonb/"):
		return nil, errors.New("gonb's packages work only in gonb; " +
			"here, give Show a plot.HTML, plot.Markdown or plot.SVG, or an image")
	case host.Has(path) || path == "unsafe":
		return i.bundle.Import(path)
	case i.options.Restrictions != nil:
		return nil, errors.New("a lab can import only what is built into gophernb")
	}
	ctx := context.Background()
	if x := i.running.Load(); x != nil {
		ctx = x.group.Context()
	}
	return i.modules.Import(ctx, path)
}

// addModules takes in packages that are run from source.
func (s *Session) addModules(units []*check.Unit) {
	for _, u := range units {
		s.typeNames.add(u)
	}
	s.initializers = append(s.initializers, s.lowerer.AddModules(s.scope, units)...)
}

// reloadModules loads the packages that the user has edited, and has the declarations that use them follow.
func (s *Session) reloadModules(x *execution) *Error {
	s.mu.Lock()
	edited, units, err := s.modules.Reload(x.group.Context())
	if len(edited) > 0 {
		s.apply(s.scope.Reload("the edit of "+strings.Join(edited, " and "), units))
	}
	s.mu.Unlock()
	if err != nil {
		notice.Send(err.Error())
	}
	if len(edited) == 0 {
		return nil
	}
	return s.initializeModules(x.group.Late)
}

// initializeModules initializes the packages that have been added. Their goroutines belong to no cell.
func (s *Session) initializeModules(late func(*rt.Signal)) *Error {
	s.mu.Lock()
	funcs := s.initializers
	s.initializers = nil
	s.mu.Unlock()
	if len(funcs) == 0 {
		return nil
	}
	group := rt.NewGroup()
	group.Late = late
	if signal := group.Run(func() { s.tiers.run(funcs, new(atomic.Int64)) }); signal != nil {
		e := traceback.Of(signal, nil)
		e.Add("This happened while an imported package was being initialized; run %reset before you try again.")
		return e
	}
	return nil
}
