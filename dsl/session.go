package dsl

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl/bundle"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/cellrun"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/confine/instead"
	"github.com/gophernb/gophernb/dsl/edits"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/lower"
	"github.com/gophernb/gophernb/dsl/modules"
	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/prelude/score"
	"github.com/gophernb/gophernb/dsl/prelude/show"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/traceback"
	"github.com/gophernb/gophernb/stdlib/display"
)

// A Session evaluates cells, one at a time. Cells print to os.Stdout and os.Stderr,
// read os.Stdin and os.Args, and show values through package display.
type Session struct {
	options Options
	tiers   *tiers
	running atomic.Pointer[execution]
	fatal   atomic.Pointer[rt.Signal] // has ended the script
	// typeNames has a lock of its own, because running code asks it.
	typeNames typeNames
	edits     edits.Log
	machines  machines

	mu           sync.Mutex // guards what follows; it is not held while a cell runs
	bundle       *bundle.Bundle
	files        *cell.Files
	scope        *check.Scope
	lowerer      *lower.Lowerer
	modules      *modules.Loader
	hidden       []string    // the names that HideAllBut has hidden, and no later cell has declared yet
	initializers []*ir.Func  // of the packages that the loader has added
	groups       []*rt.Group // of the cells whose goroutines go on
}

// An execution is one run of a cell.
type execution struct {
	group    *rt.Group
	change   *check.Change
	reached  atomic.Int64 // calls of check.HookReached
	returned atomic.Int64 // functions of the plan that have run to their end
	result   atomic.Pointer[display.Bundle]
}

// New starts a session.
func New(options Options) (*Session, error) {
	if err := layout.Check(); err != nil {
		return nil, err
	}
	b, err := bundle.Open()
	if err != nil {
		return nil, err
	}
	tiers, err := newTiers()
	if err != nil {
		return nil, err
	}
	if options.Restrictions != nil {
		tiers = options.Restrictions.tiers()
		if err := b.Repair(); err != nil { // Once confined, the process cannot build it again.
			return nil, err
		}
	}
	s := &Session{options: options, tiers: tiers, bundle: b, files: cell.NewFiles(b.Fset)}
	s.reset()
	return s, nil
}

// reset forgets all declarations, and ends the cells' goroutines.
func (s *Session) reset() {
	for _, group := range s.groups {
		group.Stop(&rt.Signal{Kind: rt.Ended})
	}
	if s.lowerer != nil {
		s.lowerer.Close("this code uses a variable that %reset has forgotten")
		s.tiers.begin(nil)
		defer debug.FreeOSMemory()
	}
	score.Reset()
	s.edits.Clear()
	s.typeNames.clear()
	s.modules, s.initializers = modules.New(s.bundle, s.addModules), nil
	s.scope = check.NewScope(s.files, importer{s})
	s.lowerer = lower.New(lower.Config{
		Bundle:   s.bundle,
		Files:    s.files,
		InModule: s.modules.Position,
		Define:   s.tiers.define,
		Replace:  s.replacement,
		Hooks:    s.hooks(),
	})
}

// hooks returns the functions that the checker adds calls of to a cell.
func (s *Session) hooks() map[string]any {
	return map[string]any{
		check.HookShow: func(values ...any) {
			if x := s.running.Load(); x != nil {
				x.result.Store(new(show.Result(x.change.Shown.Trim(values))))
			}
		},
		check.HookReached: func() {
			if x := s.running.Load(); x != nil {
				x.reached.Add(1)
			}
		},
		check.HookStale:   func(problem string) { rt.Refuse(rt.Stale, problem) },
		check.HookInstead: instead.Of,
	}
}

// Run evaluates a cell and returns the value of its last expression, or nil if it has none.
func (s *Session) Run(c Cell) (display.Bundle, *Error) {
	defer cellrun.Begin(0)()
	x := &execution{group: rt.NewGroup()}
	x.group.Late = func(signal *rt.Signal) { s.failLate(c, signal) }
	s.running.Store(x)
	defer s.running.Store(nil)
	var result display.Bundle
	var err *Error
	if c.Explore != nil {
		err = s.runExploration(x, c.Explore)
	} else if s.fatal.Load() == nil {
		result, err = s.runMagics(x, c)
	}
	if signal := s.fatal.Load(); signal != nil {
		return nil, traceback.Of(signal, nil)
	}
	return result, err
}

// failLate reports that a goroutine has failed after the end of the cell that started it.
// That ends a script, as it would a program. A notebook goes on.
func (s *Session) failLate(c Cell, signal *rt.Signal) {
	if !c.Script {
		what := "has failed"
		if signal.Kind == rt.Exit {
			what = "has exited, which stops the others of that cell"
		}
		fmt.Fprintf(os.Stderr, "A goroutine that %s started %s:\n%v\n", c.Name, what, traceback.Of(signal, nil))
	} else if s.fatal.CompareAndSwap(nil, signal) {
		s.Interrupt()
	}
}

// runGo evaluates a cell that is all Go.
func (s *Session) runGo(x *execution, c Cell) (display.Bundle, *Error) {
	if s.options.Restrictions == nil {
		s.edits.Add(c.Source)
	}
	if err := s.reloadModules(x); err != nil {
		return nil, err
	}
	parsed, funcs, err := s.compile(x, c)
	if err != nil {
		return nil, err
	}
	if warnings := x.change.Warnings; len(warnings) > 0 {
		notice.Send(cell.Report(warnings).Error())
	}
	if len(x.change.Declared) > 0 && s.options.Committed != nil {
		s.options.Committed(c)
	}
	if err := s.initializeModules(x.group.Late); err != nil {
		return nil, err
	}
	if parsed.Program {
		defer startProgram()()
	}
	s.tiers.begin(funcs)
	var signal *rt.Signal
	if len(funcs) > 0 {
		signal = x.group.Run(func() { s.tiers.run(funcs, &x.returned) })
	}
	s.loseUnset(x)
	s.mu.Lock()
	s.groups = slices.DeleteFunc(append(s.groups, x.group), (*rt.Group).IsIdle)
	s.mu.Unlock()
	exitedWell := signal != nil && parsed.Program && signal.Kind == rt.Exit && signal.Status == 0
	if signal != nil && !exitedWell {
		err = traceback.Of(signal, x.group.Witnesses())
		if signal.Kind == rt.StackOverflow {
			if problem := s.tiers.problem(); problem != nil {
				err.Add(fmt.Sprintf("\nCompiled code can recurse far deeper, but %v.", problem))
			}
		}
		return nil, err
	}
	if parsed.Program {
		x.group.Stop(&rt.Signal{Kind: rt.Ended})
	}
	if result := x.result.Load(); result != nil {
		return *result, nil
	}
	return nil, nil
}

// compile declares what the cell declares and returns the functions that carry it out.
// With an error, nothing has changed.
func (s *Session) compile(x *execution, c Cell) (parsed *cell.Cell, funcs []*ir.Func, err *Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if failure := recover(); failure != nil {
			err = cellerr.New(cellerr.Unsupported, fmt.Sprintf("gophernb cannot run this cell: %v", failure))
		}
	}()
	if s.options.Restrictions == nil {
		score.NoteCell(score.Cell{Name: c.Name, Source: c.Source, Line: c.Line})
	}
	parsed, errs := s.parse(c)
	if len(errs) == 0 {
		x.change, errs = s.scope.Check(parsed)
	}
	if len(errs) == 0 && s.options.Restrictions != nil {
		errs = s.admit(x.change)
	}
	if len(errs) == 0 {
		funcs, errs = s.apply(x.change)
	}
	if len(errs) > 0 {
		s.files.Forget(parsed)
		return nil, nil, cell.Report(errs)
	}
	return parsed, funcs, nil
}

func (s *Session) parse(c Cell) (*cell.Cell, []cell.Error) {
	if c.files != nil {
		return s.files.ParsePackage(*c.files)
	}
	return s.files.Parse(cell.Source{Name: c.Name, Text: c.Source, Line: c.Line})
}

func (s *Session) apply(change *check.Change) ([]*ir.Func, []cell.Error) {
	plan, errs := s.lowerer.Lower(s.scope, change)
	if len(errs) > 0 {
		return nil, errs
	}
	s.scope.Commit(change)
	s.typeNames.add(change.Unit)
	plan.Commit()
	s.tiers.reuse(plan.Run)
	return plan.Run, nil
}

// loseUnset keeps later cells from reading, as zero, the new variables that the cell did not get as far as.
func (s *Session) loseUnset(x *execution) {
	unset := slices.Concat(x.change.Unset[min(int(x.reached.Load()), len(x.change.Unset)):]...)
	if x.returned.Load() == 0 {
		unset = append(unset, x.change.Initialized...)
	}
	s.lose(x.change.Cell, unset, func(name string) string {
		return fmt.Sprintf("%s has no value: %s stopped before it got one", name, x.change.Cell)
	})
}

func (s *Session) lose(cellName string, names []string, reason func(name string) string) {
	if len(names) > 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.apply(s.scope.Lose(cellName, names, reason))
	}
}

// Interrupt stops the running cell and its goroutines. It may be called from any goroutine.
func (s *Session) Interrupt() {
	s.Stop(&rt.Signal{Kind: rt.Interrupted, Message: "interrupted"})
}

// Stop is Interrupt with another reason.
func (s *Session) Stop(reason *rt.Signal) {
	if x := s.running.Load(); x != nil {
		x.group.Stop(reason)
	}
}

// Restore declares again what the cells declared, without running them,
// and returns the names of the variables, whose values are lost.
func (s *Session) Restore(cells []Cell) (lost []string) {
	for _, c := range cells {
		if !s.restoreMagic(c) {
			_, _, _ = s.compile(&execution{}, c)
		}
	}
	for d := range s.scope.Decls() {
		if d.Kind == check.Var {
			lost = append(lost, d.Name)
		}
	}
	slices.Sort(lost)
	s.lose("the restart", lost, func(name string) string {
		const format = "%s was lost when the evaluator restarted; run the code that declares it (%s) again"
		return fmt.Sprintf(format, name, s.scope.Lookup(name).Cell)
	})
	return lost
}
