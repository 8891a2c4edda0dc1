package bench

import (
	"errors"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot"
)

const (
	sampleTime     = 10 * time.Millisecond // quick calls are repeated until a sample has taken this long
	defaultRepeats = 7
	fewestRepeats  = 3
	pointTime      = time.Second // after which the fewest repeats will do
)

// now is the clock, which tests replace.
var now = time.Now

// A subject is a function to time.
type subject struct {
	name    string
	fn      reflect.Value
	isSetUp bool
}

func newSubject(name string, f any) subject {
	fn := reflect.ValueOf(f)
	if fn.Kind() != reflect.Func || fn.IsNil() {
		fail("%q must be a function, and is %T(%[2]v): pass f, not f()", name, f)
	}
	t := fn.Type()
	notInt := func(in reflect.Type) bool { return in != reflect.TypeFor[int]() }
	if t.NumIn() > 2 || slices.ContainsFunc(slices.Collect(t.Ins()), notInt) {
		fail("%q is a %v, but may take only n, workers or both, as ints: wrap it in a func(n int)", name, t)
	}
	isSetUp := t.NumOut() > 0 && t.Out(0).Kind() == reflect.Func
	if isSetUp && (t.NumOut() > 1 || t.Out(0).NumIn() > 0) {
		fail("%q is a %v, but set-up must return one function, without parameters", name, t)
	}
	return subject{name, fn, isSetUp}
}

func values(args []int) (in []reflect.Value) {
	for _, arg := range args {
		in = append(in, reflect.ValueOf(arg))
	}
	return in
}

// bind returns a function that calls fn, and panics if fn returns an error.
// Functions of the common types are called without reflection, which would add to their time.
func bind(name string, fn reflect.Value, args []int) func() {
	switch f := fn.Interface().(type) {
	case func():
		return f
	case func(int):
		return func() { f(args[0]) }
	case func(int, int):
		return func() { f(args[0], args[1]) }
	}
	for _, bindAs := range []func(any, []int) func(){
		bindResult[int], bindResult[int64], bindResult[uint64],
		bindResult[float64], bindResult[bool], bindResult[string],
	} {
		if call := bindAs(fn.Interface(), args); call != nil {
			return call
		}
	}
	in, last := values(args), fn.Type().NumOut()-1
	mayFail := last >= 0 && fn.Type().Out(last) == reflect.TypeFor[error]()
	return func() {
		if out := fn.Call(in); mayFail && !out[last].IsNil() {
			fail("%q failed: %w", name, out[last].Interface().(error))
		}
	}
}

func bindResult[T any](fn any, args []int) func() {
	switch f := fn.(type) {
	case func() T:
		return func() { f() }
	case func(int) T:
		return func() { f(args[0]) }
	case func(int, int) T:
		return func() { f(args[0], args[1]) }
	}
	return nil
}

// A measurement times one function with one set of arguments.
type measurement struct {
	Plan
	subject
	args     []int
	progress *plot.Progress

	timed       reflect.Value // fn, or what it has set up
	call        func()
	interpreted bool // whether some timed call ran in the interpreter
}

func (m *measurement) setUp() {
	if !m.isSetUp {
		m.timed = m.fn
		m.call = bind(m.name, m.fn, m.args)
		return
	}
	m.timed = m.fn.Call(values(m.args))[0]
	if m.timed.IsNil() {
		fail("the set-up of %q returned nil", m.name)
	}
	m.call = bind(m.name, m.timed, nil)
}

// fill measures a point. An error says why its code was interpreted.
func (m *measurement) fill(p *Point) (err error) {
	m.setUp()
	m.call()
	err = hosting.Current().Compile(m.fn.Interface(), m.timed.Interface())
	samples := m.samples()
	if m.interpreted && err == nil { // The calls may have reached code that the first compilation did not know.
		err = hosting.Current().Compile(m.fn.Interface(), m.timed.Interface())
		samples = m.samples()
	}
	slices.Sort(samples)
	n := len(samples)
	p.Seconds, p.Min, p.Max = (samples[(n-1)/2]+samples[n/2])/2, samples[0], samples[n-1]
	p.Interpreted = m.interpreted
	switch {
	case !m.interpreted:
		return nil
	case err == nil:
		return errors.New("some code ran in the interpreter even after compiling, perhaps in another cell's goroutine")
	}
	return err
}

// samples warms up, which also finds how many calls make a sample, and returns the seconds that a call took in each.
func (m *measurement) samples() (samples []float64) {
	runtime.GC()
	calls := 1
	for {
		start := now()
		timed := m.run(calls)
		spent := now().Sub(start) // This includes the set-up, which may take far longer than the calls.
		if timed >= sampleTime || timed > 0 && spent >= 5*sampleTime {
			break
		}
		calls *= 2
	}
	m.interpreted = false
	for start := now(); !m.enough(len(samples), now().Sub(start)); {
		samples = append(samples, max(m.run(calls), 1).Seconds()/float64(calls))
	}
	return samples
}

func (m *measurement) enough(samples int, spent time.Duration) bool {
	if m.repeats > 0 {
		return samples == m.repeats
	}
	return samples == defaultRepeats || samples >= fewestRepeats && spent > pointTime
}

// run returns the time that the given number of calls take.
func (m *measurement) run(calls int) (total time.Duration) {
	m.progress.Add(0)
	if !m.isSetUp || m.reuse {
		return m.time(calls)
	}
	for range calls {
		m.setUp()
		total += m.time(1)
	}
	return total
}

func (m *measurement) time(calls int) time.Duration {
	interrupt.Check()
	call, before := m.call, hosting.Current().Interpreted()
	start := now()
	for range calls {
		call()
	}
	elapsed := now().Sub(start)
	m.interpreted = m.interpreted || hosting.Current().Interpreted() != before
	return elapsed
}
