// Package control is the controlled runtime: it runs the goroutines of observed code one at a time, in an order that a
// [Chooser] decides, with a virtual clock. It finds data races, and it undoes what a run has written.
//
// Package observe rewrites a function so that it calls this package at each operation that another goroutine could
// notice. For example, mu.Lock() becomes a call of the model in locks.go, and count++ calls [Read] and [Write] first.
//
// An operation that synchronises is an event. Between two events a goroutine runs without a break, because a program
// that has no data race cannot tell. Every event can happen as soon as its goroutine reaches it: a Lock takes its place
// in the mutex's queue, and a receive takes its place in the channel's, and only then does the goroutine wait.
// So one goroutine never disables another's event, which is what partial-order reduction needs.
//
// One [Runtime] runs at a time in a process.
package control

import (
	"reflect"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
)

// An ID numbers the goroutines of a run in the order in which they start.
type ID = int32

const (
	// Clock stands for the passing of time among the goroutines that can go on. Its event fires the earliest timers.
	Clock ID = 0
	// Main is the goroutine that calls the function under test.
	Main ID = 1
)

// A Chooser takes the decisions of a run.
type Chooser interface {
	// Pick returns the goroutine whose event is next. The candidates are in ascending order.
	Pick(candidates []ID) ID
	// Choose returns a number below n: a case of a select, a key of a map, or a random number.
	Choose(n int) int
	// Quiet says that nothing could go on until the runtime let time pass or woke a spinning loop.
	// Repeats says that the rest of the run shows nothing that another order of the earlier events would not.
	Quiet(repeats bool)
}

// A Mode says how an event uses an object.
type Mode uint8

// Two uses of one object conflict unless both are Reads or both are Commutes.
const (
	Reads Mode = iota
	Commutes
	Writes
)

// A Use is an event's use of an object. Objects are numbered before any event uses them,
// so runs that begin alike give the same numbers to the objects of the events that could come next.
type Use struct {
	Object int32
	Mode   Mode
}

// Conflicts reports whether the order of two uses can matter.
func (u Use) Conflicts(other Use) bool {
	return u.Object == other.Object && (u.Mode != other.Mode || u.Mode == Writes)
}

// An Event is one operation that has synchronised.
type Event struct {
	Goroutine ID
	Uses      []Use
	// Causes are the earlier events without which the goroutine could not have come this far. Its own last is one.
	Causes []int32
}

// A TimeMode says when the virtual clock moves.
type TimeMode uint8

const (
	// WhenIdle moves the clock only when every goroutine waits.
	WhenIdle TimeMode = iota
	// AnyMoment lets the earliest timer fire between any two events, since any goroutine can be slow.
	AnyMoment
	// Sleepless is AnyMoment for a program that only sleeps, and so cannot tell the time. Its sleeps end at once.
	Sleepless
)

// Settings say how to run.
type Settings struct {
	Time TimeMode
	// IsSystematic says that the chooser will try every alternative that it is offered.
	IsSystematic bool
	// AllowLeaks lets goroutines stay blocked after the function has returned.
	AllowLeaks bool
	// IsRacy, if set, allows data races. It is asked once about each access in the source, with a number that counts
	// those accesses in the order of the run. An access for which it returns true is an event.
	IsRacy func(site *Site, number int) bool
	// KeepsOutput makes each print an event, and puts its text in the result.
	KeepsOutput bool
	// MaxEvents and MaxWork end a run that is too long. Work counts turns of loops and words of memory.
	MaxEvents, MaxWork int
	// Narrate records the steps of the run, which is slow. Race names the two accesses to record among them.
	Narrate bool
	Race    [2]int
	// Raced has the accesses that race in this run without being events. The story tells them too.
	Raced []*Site
	// Events has the goroutine of each event that the run will have. With it, a story can shorten a long run.
	Events []ID
	// Graded, if set, makes the run that of a lab's test.
	Graded *Grading
	// Finish, if set, is called when the run has ended and before its writes are undone.
	Finish func()
}

// A Problem is what went wrong in a run.
type Problem uint8

// The first three are no faults of the program.
const (
	None    Problem = iota
	TooLong         // the run has passed a limit
	Unseen          // the program has done something that cannot be observed
	DataRace
	Deadlock
	Leak
	Panic
	Failed // an Expect or a test
	EndlessLoop
)

// IsViolation reports whether p is a fault of the program.
func (p Problem) IsViolation() bool { return p > Unseen }

// A Result says how a run went. Its slices are valid until the next run.
type Result struct {
	Problem Problem
	// Reason explains the problem. It is complete only in a run that was narrated.
	Reason string
	// Race has the numbers of the accesses that raced, for [Settings.Race].
	Race [2]int
	// Racy has the accesses that have raced although races are allowed, and are not events yet.
	Racy []*Site
	// Sampled, if set, follows "the program" to say why the chooser was not offered all the alternatives of a choice.
	Sampled string
	// Output is what the run has printed, if that is kept.
	Output string
	// UsedTimers says that the run has slept or set a timer. ToldTime says that it has done more than sleep.
	UsedTimers, ToldTime bool
	Work                 int
	Story                *Story // if the run was narrated
}

// An Observer finds the observed versions of functions.
type Observer interface {
	// Redirect returns the observed version of a function that the host has called.
	Redirect(fn *ir.Func) *ir.Func
	// Func returns the observed version of a func value of type t.
	Func(fn unsafe.Pointer, t reflect.Type) unsafe.Pointer
	// Method returns the observed func value for a method of an interface's value.
	Method(tab unsafe.Pointer, index int) unsafe.Pointer
}
