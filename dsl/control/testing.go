package control

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gophernb/gophernb/dsl/layout"
)

// A Program is Go that runs from its very start, so that its initializers are observed too.
type Program struct {
	// Parts are called in order: the initializer of the package, and then main.main or the statements of a cell.
	Parts  []func()
	IsMain bool
	// Test, if set, is called after the parts, by way of TestMain if that is set too.
	Test      func(*testing.T)
	TestMain  func(*testing.M)
	TestName  string
	IsSkipped bool // Test has called Skip in some run
}

// IsProgram reports whether f is the Run method of a [Program], which needs no observed version.
func IsProgram(f func()) bool {
	return layout.CodeOf(layout.DataOf(f)) == layout.CodeOf(layout.DataOf((*Program)(nil).Run))
}

// Run is the function to explore.
func (p *Program) Run() {
	for _, part := range p.Parts {
		observed(part)()
	}
	switch {
	case p.Test != nil && p.TestMain != nil:
		m := new(testing.M)
		active.current.objectAt(pointer(m)).model = p
		active.isTesting = true
		observed(p.TestMain)(m)
	case p.Test != nil:
		p.runTest()
	case p.IsMain:
		endProgram()
	}
}

func (p *Program) runTest() {
	t := newTest(p.TestName, nil)
	t.run(observed(p.Test))
	p.IsSkipped = p.IsSkipped || t.isSkipped
}

// observed returns the observed version of a function.
func observed[F any](f F) F {
	fn := active.observer.Func(layout.DataOf(f), reflect.TypeFor[F]())
	return *(*F)(pointer(&fn))
}

// A test is the model of a testing.T. Its goroutines wait for each other on WaitGroups.
type test struct {
	handle   *testing.T
	state    *object // for the events that ask whether it has ended
	name     string
	parent   *test
	cleanups []func()

	context context.Context
	cancel  context.CancelFunc

	body     sync.WaitGroup // is done when its function has returned
	turn     sync.WaitGroup // is done when its parent may go on
	subtests sync.WaitGroup

	isParallel, isSkipped, hasEnded bool
}

func newTest(name string, parent *test) *test {
	t := &test{handle: new(testing.T), name: name, parent: parent}
	t.state = active.current.objectAt(pointer(t.handle))
	t.state.model = t
	t.context, t.cancel = observed(context.WithCancel)(context.Background())
	return t
}

// testAt returns the model of a testing.T. The part that has most of the methods is at its start.
func testAt(p pointer) *test {
	t, ok := active.current.objectAt(p).model.(*test)
	if !ok {
		active.unseen("uses a testing.T that gophernb explore has not made")
	}
	return t
}

// run calls the test's function, waits for its parallel subtests, and cleans up.
func (t *test) run(f func(*testing.T)) {
	addToGroup(&t.body, 1)
	untilGoexit(func() { f(t.handle) })
	addToGroup(&t.body, -1)
	waitForGroup(&t.subtests)
	t.cancel()
	for len(t.cleanups) > 0 {
		last := t.cleanups[len(t.cleanups)-1]
		t.cleanups = t.cleanups[:len(t.cleanups)-1]
		untilGoexit(last)
	}
	if t.parent == nil {
		t.useState(Writes)
		t.hasEnded = true
		return
	}
	if !t.isParallel {
		addToGroup(&t.turn, -1)
	}
	addToGroup(&t.parent.subtests, -1)
}

// untilGoexit calls f, and returns also if f calls runtime.Goexit, as Skip does.
func untilGoexit(f func()) {
	defer func() {
		if value := recover(); value != nil && value != any(goexit) {
			panic(value)
		}
	}()
	f()
}

func (t *test) useState(mode Mode) {
	g := active.current
	g.turn()
	g.use(t.state.id, mode)
}

func runSubtest(p pointer, name string, f func(*testing.T)) bool {
	parent := testAt(p)
	t := newTest(parent.name+"/"+strings.ReplaceAll(name, " ", "_"), parent)
	addToGroup(&t.turn, 1)
	addToGroup(&parent.subtests, 1)
	active.current.spawn(func() { t.run(f) }, t.name)
	waitForGroup(&t.turn)
	return true // A failure would have ended the run.
}

// goParallel lets the parent go on, and waits until the parent's function has returned.
// Top-level tests are explored one at a time.
func goParallel(p pointer) {
	if t := testAt(p); t.parent != nil && !t.isParallel {
		t.isParallel = true
		addToGroup(&t.turn, -1)
		waitForGroup(&t.parent.body)
	}
}

func logInTest(p pointer, text string) {
	t := testAt(p)
	for t.parent != nil {
		t = t.parent
	}
	t.useState(Reads)
	if t.hasEnded {
		panic("Log in goroutine after " + t.name + " has completed: " + strings.TrimSpace(text))
	}
	Output(strings.TrimSuffix(text, "\n") + "\n")
}

func failTest(p pointer, text string) {
	active.stop(Failed, strings.TrimSuffix("fails "+testAt(p).name+": "+strings.TrimSpace(text), ": "))
}

func skipTest(p pointer, _ string) {
	testAt(p).isSkipped = true
	panic(goexit)
}

func testingModels() map[string]any {
	methods := map[string]any{
		"Fail":     func(p pointer) { failTest(p, "") },
		"FailNow":  func(p pointer) { failTest(p, "") },
		"Failed":   func(pointer) bool { return false },
		"SkipNow":  func(p pointer) { skipTest(p, "") },
		"Skipped":  func(p pointer) bool { return testAt(p).isSkipped },
		"Helper":   func(pointer) {},
		"Name":     func(p pointer) string { return testAt(p).name },
		"Deadline": func(pointer) (time.Time, bool) { return time.Time{}, false },
		"Cleanup":  func(p pointer, f func()) { testAt(p).cleanups = append(testAt(p).cleanups, f) },
		"Context":  func(p pointer) context.Context { return testAt(p).context },
		"Run":      runSubtest,
		"Parallel": goParallel,
	}
	printers := map[string]func(pointer, string){
		"Log": logInTest, "Error": failTest, "Fatal": failTest, "Skip": skipTest,
	}
	for name, use := range printers {
		methods[name] = func(p pointer, v ...any) { use(p, formatted(v, fmt.Sprintln)) }
		methods[name+"f"] = func(p pointer, format string, v ...any) { use(p, sprintf(format, v)) }
	}
	all := map[string]any{
		"testing/synctest.Test": runInBubble,
		"testing/synctest.Wait": waitUntilIdle,
		"testing.Short":         func() bool { return false },
		"testing.Verbose":       func() bool { return false },
		"testing.Testing":       func() bool { return true },
		"(*testing.M).Run": func(m pointer) int {
			program, ok := active.current.objectAt(m).model.(*Program)
			if !ok {
				active.unseen("uses a testing.M that gophernb explore has not made")
			}
			program.runTest()
			return 0
		},
	}
	for name, model := range methods {
		all["(*testing.T)."+name], all["(*testing.common)."+name] = model, model
	}
	return all
}
