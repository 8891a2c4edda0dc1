package hosting

import "sync"

// A ThreadScheduler is a [Scheduler] that can also run the threads, variables and locks of package threads.
// Its objects are known by their addresses.
type ThreadScheduler interface {
	Scheduler
	// Version is [Scheduler.Observe] for a function of any type.
	Version(f any) any
	// Go starts a goroutine with a name, and returns its number. Current returns that of the caller.
	Go(name string, body func()) int
	Current() int
	// Choose returns a number below n. Every one is tried.
	Choose(n int) int

	// Introduce must be called for each object before a step uses it.
	Introduce(object *int)
	// Turn returns when it is the caller's turn to take a step. Use then names each object that the step depends on,
	// and says whether the step changes it. Every order of the steps that do not commute is tried.
	Turn()
	Use(object *int, changes bool)
	// Publish orders all that the caller has done before whatever follows a later Learn of the object.
	Publish(object *int)
	Learn(object *int)
	// Access precedes a plain read or write, which may be a data race.
	Access(variable *int, name string, writes bool)

	// These take the place of the lock's own methods.
	LockMutex(m *sync.Mutex, name string, writes bool)
	TryLockMutex(m *sync.Mutex, name string) bool
	UnlockMutex(m *sync.Mutex, name string, writes bool)

	// Fail ends the run as a violation, and Refuse as one that cannot be judged. Neither returns.
	// The reason follows the goroutine's name.
	Fail(reason string)
	Refuse(reason string)
}
