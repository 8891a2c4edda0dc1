package dsl

import (
	"cmp"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/prelude/explorer"
	"github.com/gophernb/gophernb/dsl/traceback"
	"github.com/gophernb/gophernb/internal/atomicfile"
	"github.com/gophernb/gophernb/stdlib/display"
)

// An Exploration is the work of "gophernb explore". A cell that has one prints the reports, and ends with an error of
// the kind Exit, which has the status.
type Exploration struct {
	explorer.Flags
	Packages []Package
	// Tests is a regular expression for the names of the tests to explore.
	Tests string
	// Picture, if set, is the file for the figure.
	Picture string
}

// A Package is the files of a program, or of a package with its tests.
type Package struct {
	cell.Package
	// TestFiles names those whose tests are explored. If there is none, main is.
	TestFiles []string
	// Fallback, if set, has fewer files, to take if the others do not compile together.
	Fallback []cell.Source
}

// exploreCell is %%explore. What the cell declares stays, but its variables have no values, since each run is undone.
func (s *Session) exploreCell(x *execution, c Cell, flags explorer.Flags) (display.Bundle, *Error) {
	program, err := s.prepareProgram(x, c)
	if err != nil {
		return nil, err
	}
	if len(x.change.Declared) > 0 && s.options.Committed != nil {
		s.options.Committed(c)
	}
	result, err := s.searchProgram(x, program, flags)
	s.lose(c.Name, slices.Concat(slices.Concat(x.change.Unset...), x.change.Initialized), func(name string) string {
		return fmt.Sprintf("%s has no value: %s was explored, which undoes what it assigns", name, c.Name)
	})
	if err != nil {
		return nil, err
	}
	return result.Shown.Display(), nil
}

// prepareProgram declares what a cell declares, and returns all that it would run.
func (s *Session) prepareProgram(x *execution, c Cell) (*control.Program, *Error) {
	parsed, funcs, err := s.compile(x, c)
	if err != nil {
		return nil, err
	}
	program := &control.Program{IsMain: parsed.Body == nil && x.change.Entry != nil}
	for _, fn := range funcs {
		closure := ir.NewClosure(nil)
		s.tiers.engine.Define(closure, fn)
		program.Parts = append(program.Parts, funcValue[func()](closure))
	}
	s.tiers.begin(funcs)
	return program, s.initializeModules(x.group.Late)
}

func funcValue[F any](c *ir.Closure) F { return *(*F)(unsafe.Pointer(&c)) }

func (s *Session) searchProgram(x *execution, p *control.Program, flags explorer.Flags) (r explorer.Result, _ *Error) {
	if signal := x.group.Run(func() { r = flags.Search(p.Run) }); signal != nil {
		return r, traceback.Of(signal, nil)
	}
	r.Test, r.IsSkipped = p.TestName, p.IsSkipped
	return r, nil
}

func (s *Session) runExploration(x *execution, job *Exploration) *Error {
	var results explorer.Results
	for i, p := range job.Packages {
		if i > 0 {
			(&magicSession{session: s}).Reset()
		}
		programs, err := s.programsOf(x, p, job.Tests)
		if err != nil {
			return err
		}
		if len(programs) > 1 && job.Replay != "" {
			return cellerr.New(cellerr.Usage, "a schedule belongs to one test; name it with --run")
		}
		for _, program := range programs {
			result, err := s.searchProgram(x, program, job.Flags)
			if err != nil {
				return err
			}
			results = append(results, result)
		}
	}
	if len(results) == 0 {
		return cellerr.New(cellerr.Usage, "there is nothing to explore: no func main, and no Test function to run")
	}
	fmt.Println(results)
	if err := savePicture(results, job.Picture); err != nil {
		return cellerr.New(cellerr.Usage, err.Error())
	}
	return &Error{Kind: cellerr.Exit, Status: results.Status()}
}

func savePicture(results explorer.Results, path string) error {
	if path == "" {
		return nil
	}
	data, err := results.Picture(strings.TrimPrefix(filepath.Ext(path), "."))
	if err != nil {
		return err
	}
	if data == nil {
		fmt.Fprintf(os.Stderr, "gophernb: there is no run to draw, so %s was not written\n", filepath.Base(path))
		return nil
	}
	return atomicfile.Write(path, data)
}

// programsOf compiles a package, and returns its main function or else each of its tests as a program.
func (s *Session) programsOf(x *execution, p Package, tests string) ([]*control.Program, *Error) {
	program, err := s.prepareProgram(x, Cell{files: &p.Package})
	if err != nil && p.Fallback != nil {
		if fewer, failure := s.prepareProgram(x, Cell{files: &cell.Package{Files: p.Fallback}}); failure == nil {
			program, err = fewer, nil
		}
	}
	if err != nil || len(p.TestFiles) == 0 && x.change.Entry == nil {
		return nil, err
	}
	if len(p.TestFiles) == 0 {
		return []*control.Program{program}, nil
	}
	if x.change.Entry != nil {
		program.Parts, program.IsMain = program.Parts[:len(program.Parts)-1], false
	}
	var programs []*control.Program
	wanted := regexp.MustCompile(tests) // The command has checked it.
	for _, name := range s.testsIn(x.change, p.TestFiles) {
		if wanted.MatchString(name) {
			test := *program
			test.TestName, test.Test = name, funcValue[func(*testing.T)](s.lowerer.Func(name))
			if slices.ContainsFunc(x.change.Declared, isTestMain) {
				test.TestMain = funcValue[func(*testing.M)](s.lowerer.Func("TestMain"))
			}
			programs = append(programs, &test)
		}
	}
	return programs, nil
}

var testName = regexp.MustCompile(`^Test(\P{Ll}|$)`)

// testsIn returns the names of the tests in some files, in the order of the source.
func (s *Session) testsIn(change *check.Change, files []string) (names []string) {
	decls := slices.DeleteFunc(slices.Clone(change.Declared), func(d *check.Decl) bool {
		return !testName.MatchString(d.Name) || !takesOnly(d, "*testing.T")
	})
	slices.SortFunc(decls, func(a, b *check.Decl) int { return cmp.Compare(a.Object.Pos(), b.Object.Pos()) })
	for _, d := range decls {
		if at, _ := s.files.Position(d.Object.Pos()); slices.Contains(files, at.Cell) {
			names = append(names, d.Name)
		}
	}
	return names
}

func isTestMain(d *check.Decl) bool { return d.Name == "TestMain" && takesOnly(d, "*testing.M") }

// takesOnly reports whether d is a function with one parameter, of the given type, and no result.
func takesOnly(d *check.Decl, parameter string) bool {
	fn, ok := d.Object.(*types.Func)
	if !ok || d.Kind != check.Func {
		return false
	}
	sig := fn.Signature()
	isPlain := sig.TypeParams().Len() == 0 && sig.Results().Len() == 0
	return isPlain && sig.Params().Len() == 1 && sig.Params().At(0).Type().String() == parameter
}
