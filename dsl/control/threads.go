package control

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// These methods make a scheduler a hosting.ThreadScheduler.

func (s scheduler) Version(f any) any {
	observed := s.observer.Func(layout.DataOf(f), reflect.TypeOf(f))
	return reflect.NewAt(reflect.TypeOf(f), unsafe.Pointer(&observed)).Elem().Interface()
}

func (s scheduler) Go(name string, body func()) int { return int(s.current.spawn(body, name).id) }
func (s scheduler) Current() int                    { return int(s.current.id) }
func (s scheduler) Choose(n int) int                { return s.choose(n) }
func (s scheduler) Turn()                           { s.current.turn() }

func (s scheduler) Use(object *int, changes bool) {
	mode := Reads
	if changes {
		mode = Writes
		s.current.change()
	}
	s.use(s.current.objectAt(unsafe.Pointer(object)).id, mode)
}

// Introduce numbers an object, which must happen before any event uses it.
func (s scheduler) Introduce(object *int) { s.current.objectAt(unsafe.Pointer(object)) }

func (s scheduler) Publish(object *int) {
	o := s.current.objectAt(unsafe.Pointer(object))
	o.stamps = append(o.stamps, s.current.release())
}

func (s scheduler) Learn(object *int) {
	s.current.acquireAll(s.current.objectAt(unsafe.Pointer(object)))
}

// variableSites has a site for each name and kind of access, because a search learns by sites which accesses race.
var variableSites = map[[2]any]*Site{}

func (s scheduler) Access(variable *int, name string, writes bool) {
	key := [2]any{name, writes}
	if variableSites[key] == nil {
		variableSites[key] = siteFor[int](name)
	}
	if writes {
		Write(unsafe.Pointer(variable), variableSites[key])
	} else {
		Read(unsafe.Pointer(variable), variableSites[key])
	}
}

// named returns the address of a lock, whose model it gives a name.
func (s scheduler) named(m *sync.Mutex, name string) unsafe.Pointer {
	s.current.objectAt(unsafe.Pointer(m)).name = name
	return unsafe.Pointer(m)
}

func (s scheduler) LockMutex(m *sync.Mutex, name string, writes bool) { lock(s.named(m, name), writes) }
func (s scheduler) UnlockMutex(m *sync.Mutex, name string, writes bool) {
	unlock(s.named(m, name), writes)
}
func (s scheduler) TryLockMutex(m *sync.Mutex, name string) bool {
	return tryLock(s.named(m, name), true)
}

func (s scheduler) Fail(reason string)   { s.stop(Failed, reason) }
func (s scheduler) Refuse(reason string) { s.stop(Unseen, reason) }
