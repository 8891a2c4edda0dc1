package dsl

import (
	"context"
	"errors"
	"go/types"
	"strings"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/host"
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

// addModule takes in a package that is run from source.
func (s *Session) addModule(u *check.Unit) {
	s.typeNames.add(u)
	s.initializers = append(s.initializers, s.lowerer.AddModule(s.scope, u).Run...)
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
