package pool

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"
)

// A Local is what a goroutine that takes part in parallel work knows about itself. Only that goroutine uses it.
type Local struct {
	// Worker is nil outside all parallel work.
	Worker *Worker
	// Note is for the client's own use.
	Note any
	// Virtual, if not zero, is the number of workers that the goroutine is to cut its work for.
	Virtual int

	id   int64
	next atomic.Pointer[Local]
}

// locals is a hash table from goroutine to Local, which is read without a lock.
// A Local is never reused, so a reader can safely follow the link of one that has just been removed.
var locals struct {
	sync.Mutex
	buckets [512]atomic.Pointer[Local]
}

func bucket(id int64) *atomic.Pointer[Local] {
	return &locals.buckets[uint64(id)%uint64(len(locals.buckets))]
}

// Current returns the calling goroutine's Local, or nil if it has none.
func Current() *Local {
	id := goid.Get()
	l := bucket(id).Load()
	for l != nil && l.id != id {
		l = l.next.Load()
	}
	return l
}

// Workers returns the number of workers that a construct would have if l's goroutine began it now. l may be nil.
// A library whose results do not depend on that number uses this method,
// because par.Workers marks a cell's output as measured.
func (l *Local) Workers() int {
	switch {
	case l != nil && l.Virtual > 0:
		return l.Virtual
	case l != nil && l.Worker != nil:
		return l.Worker.Size()
	}
	if scheduler := Scheduler(); scheduler != nil {
		return scheduler.Cores()
	}
	return runtime.GOMAXPROCS(0)
}

// Enter gives the calling goroutine, which has none, a Local.
func Enter() *Local {
	l := &Local{id: goid.Get()}
	locals.Lock()
	defer locals.Unlock()
	if first := bucket(l.id).Load(); first != nil {
		l.next.Store(first)
	}
	bucket(l.id).Store(l)
	return l
}

// Leave undoes [Enter].
func (l *Local) Leave() {
	locals.Lock()
	defer locals.Unlock()
	link := bucket(l.id)
	for link.Load() != l {
		link = &link.Load().next
	}
	link.Store(l.next.Load())
}
