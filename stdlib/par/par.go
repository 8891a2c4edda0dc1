// Package par is OpenMP for Go: parallel loops, teams and tasks on one persistent work-stealing pool.
//
//	For, Range, For2, For3, Ordered   loops, with a schedule: Static, Dynamic, Guided, Auto, Runtime
//	Reduce, ReduceRange, Sum          reductions that give the same bits on any machine
//	Do                                sections, and the fork-join of a recursive algorithm
//	Tasks, Go, Wait                   tasks, with Priority and the dependences In, Out, InOut, MutexInOut
//	Team                              threads that run at once, with barriers and shared loops
//	Critical, Add, Update             mutual exclusion
//	Trace, Record, Cost               who ran what and when; work and span; replay on any number of workers
//	FalseSharing                      an experiment on this machine's caches
//
// Each construct returns when all its work has ended, and constructs nest freely. A panic in a body stops
// the construct and is raised again in its caller. So are an interrupt and [runtime.Goexit].
// Misuse causes a panic with an error that names the cause.
//
// As in OpenMP, a call knows which construct its goroutine is in. A goroutine that a go statement starts is in none.
package par

import (
	"fmt"

	"github.com/gophernb/gophernb/internal/origin"
	"github.com/gophernb/gophernb/stdlib/internal/pool"
)

// For calls body(i) for each i from 0 to n-1, in parallel. It takes a schedule, [Threads], [Context] and [Name].
func For(n int, body func(i int), options ...Option) {
	runLoop("For", n, loopBody{each: body}, options)
}

// Range is [For] with one call for each chunk: the iterations from lo to hi-1. That saves a call for each iteration.
func Range(n int, body func(lo, hi int), options ...Option) {
	runLoop("Range", n, loopBody{chunk: body}, options)
}

// For2 collapses two nested loops into one [For] of rows×columns iterations.
func For2(rows, columns int, body func(i, j int), options ...Option) {
	runLoop("For2", product(rows, columns), loopBody{each: func(k int) { body(k/columns, k%columns) }}, options)
}

// For3 collapses three nested loops into one [For].
func For3(layers, rows, columns int, body func(i, j, k int), options ...Option) {
	each := func(x int) { body(x/columns/rows, x/columns%rows, x%columns) }
	runLoop("For3", product(product(layers, rows), columns), loopBody{each: each}, options)
}

// Ordered is [For] with a part that runs in the order of the iterations. That part is the function that body returns,
// which may be nil. The default schedule is Dynamic(1).
func Ordered(n int, body func(i int) (then func()), options ...Option) {
	runLoop("Ordered", n, loopBody{ordered: body}, options)
}

// Do calls the sections in parallel. They must not wait for each other, because one worker may run them all.
// For threads that do wait for each other, use [Team].
func Do(sections ...func()) {
	if len(sections) == 0 {
		return
	}
	if isRaceBuild {
		sections = linedUp(sections)
	}
	local := pool.Current()
	if recordOf(local) == nil {
		pool.Run(local, pool.Config{}, func(w *pool.Worker) {
			w.Fork(len(sections), func(i int) func() { return sections[i] })
		})
		return
	}
	c := begin(settings{})
	tasks := c.children(len(sections), kindTask)
	c.run(step{op: opFork, children: tasks}, func(w *pool.Worker) {
		w.Fork(len(sections), func(i int) func() { return tasks[i].wrap(sections[i]) })
	})
}

func linedUp(sections []func()) []func() {
	c := begin(settings{})
	lineUp := c.lineUp(len(sections))
	if lineUp == nil {
		return sections
	}
	lined := make([]func(), len(sections))
	for i, section := range sections {
		lined[i] = func() {
			lineUp()
			section()
		}
	}
	return lined
}

// Workers returns how many workers a construct would have if it began here.
// That is GOMAXPROCS, unless an enclosing construct has another number.
func Workers() int {
	local := pool.Current()
	noteMachine(local)
	return local.Workers()
}

// noteMachine notes that the result may depend on the number of cores. Inside [Record] it does not.
func noteMachine(local *pool.Local) {
	if local == nil || local.Virtual == 0 {
		origin.Note(origin.Machine)
		if search := pool.Scheduler(); search != nil {
			search.Doubt("depends on the machine, through par.Workers, par.Worker or par.Team(0, …), " +
				"and only two machines were tried")
		}
	}
}

// Worker returns the number of the worker that calls it, from 0 to [Workers]-1. Outside all constructs that is 0.
func Worker() int {
	if local := pool.Current(); local != nil && local.Worker != nil {
		noteMachine(local)
		return local.Worker.Number()
	}
	return 0
}

// Stopped reports whether the work around the caller has been cancelled, or has failed elsewhere.
// A long body may then return early.
func Stopped() bool {
	local := pool.Current()
	return local != nil && local.Worker != nil && local.Worker.Stopped()
}

func fail(format string, args ...any) { panic(fmt.Errorf("par: "+format, args...)) }
