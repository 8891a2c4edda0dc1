package hosting

import "context"

// A Scheduler runs the tasks of package par while the host searches a function's schedules. Each task is a goroutine
// of that search. One goroutine runs at a time, and another can run only during a call of the Scheduler or of a task,
// so the library's own state needs no lock. A key is any comparable value.
type Scheduler interface {
	// Cores returns how many cores the machine has in this run.
	Cores() int
	// Start calls body on a new goroutine, and returns when that goroutine first waits or has ended.
	// If the run has very many goroutines and mayInline is set, Start just calls body.
	Start(body func(), mayInline bool)
	// Renew reports whether the calling goroutine has neither waited nor synchronised since Start or the last Renew.
	// If so, what it does next counts as concurrent with what it has done, so it can stand for a further task.
	Renew() bool

	// Release orders all that the caller has done before every later Acquire of the key.
	// Finish is Release for the end of a task, which may be followed by Renew.
	Release(key any)
	Finish(key any)
	Acquire(key any)
	// Park waits until another goroutine calls the function that Park stores in wake. That orders nothing.
	Park(reason string, wake *func())
	// Lock takes the lock with that key. Every order in which goroutines can take it is tried.
	Lock(key any, name string) (unlock func())
	// Compete returns when it is the caller's turn to take some of the work with that key.
	// Every order of the turns is tried. The caller must then say whether there was any work left.
	Compete(key any) (took func(bool))

	// Observe returns the version of f that the search can follow, and Context does the same for the method Err.
	Observe(f func()) func()
	Context(ctx context.Context) context.Context

	// Name names the caller's task in a picture of the run. A negative number is left out. Tell adds a step to it.
	Name(kind string, number int)
	Tell(step string)
	// Doubt says why the search cannot cover all that the program may do. The reason follows "the program".
	Doubt(reason string)
}
