package layout

import (
	"runtime"
	"sync"
	"time"
	"unsafe"
)

// A select with one more case, through which it can be interrupted, takes twice as long as a plain send or receive.
// So machine code waits on channels just as Go does, and this file ends such a wait from outside. It takes the
// goroutine out of the channel's queue and wakes it, as a partner would, but moves no value.

// A Scheduler has the runtime's private functions for that. Only a plugin may link to them: see [PluginSource].
type Scheduler struct {
	forEach      func(visit func(g unsafe.Pointer))
	lock, unlock func(mutex unsafe.Pointer)
	dequeue      func(q *waitQueue) *waiting
	send         func(c unsafe.Pointer, w *waiting, value unsafe.Pointer, unlock func(), skip int)
}

// schedulerSource declares a plugin's variable Scheduler, which has the layout of a [Scheduler].
const schedulerSource = `
//go:linkname forEachG runtime.forEachGRace
func forEachG(func(ptr))
//go:linkname lock runtime.lock
func lock(ptr)
//go:linkname unlock runtime.unlock
func unlock(ptr)
//go:linkname dequeue runtime.(*waitq).dequeue
func dequeue(ptr) ptr
//go:linkname send runtime.send
func send(_, _, _ ptr, _ func(), _ int)

var Scheduler = struct {
	forEach      func(func(ptr))
	lock, unlock func(ptr)
	dequeue      func(ptr) ptr
	send         func(_, _, _ ptr, _ func(), _ int)
}{
	func(visit func(ptr)) { forEachG(visit) },
	func(mutex ptr) { lock(mutex) },
	func(mutex ptr) { unlock(mutex) },
	func(q ptr) ptr { return dequeue(q) },
	func(c, w, value ptr, unlock func(), skip int) { send(c, w, value, unlock, skip) },
}
`

// waiting is the start of the runtime's sudog, which stands for a goroutine in a queue.
type waiting struct {
	g              unsafe.Pointer
	next, previous *waiting
}

// waitQueue is the runtime's waitq.
type waitQueue struct{ first, last *waiting }

func (q *waitQueue) remove(w *waiting) {
	if w.previous == nil {
		q.first = w.next
	} else {
		w.previous.next = w.next
	}
	if w.next == nil {
		q.last = w.previous
	} else {
		w.next.previous = w.previous
	}
	w.next, w.previous = nil, nil
}

// SetChannel says that the goroutine is about to wait on this channel, among others if it selects, and that
// [Scheduler.CallOff] may end the wait. Nil says that the wait is over.
func (l *Local) SetChannel(channel unsafe.Pointer) { l.channel.Store((*hchan)(channel)) }

// CallOff ends the waits of the chosen goroutines, to which it seems that a send or a receive has succeeded.
// It reports whether any goroutine was chosen. One that had not yet begun to wait needs another call.
func (s *Scheduler) CallOff(isChosen func(*Local) bool) bool {
	byChannel := map[*hchan]map[unsafe.Pointer]*Local{}
	s.forEach(func(g unsafe.Pointer) {
		l := localAt(*(*unsafe.Pointer)(unsafe.Add(g, labelsOffset())))
		if l == nil {
			return
		}
		if c := l.channel.Load(); c != nil && isChosen(l) {
			if byChannel[c] == nil {
				byChannel[c] = map[unsafe.Pointer]*Local{}
			}
			byChannel[c][l.g] = l
		}
	})
	for c, chosen := range byChannel {
		for more := true; more; {
			more = s.callOffOne(c, chosen)
		}
	}
	return len(byChannel) > 0
}

// nothing is the channel whose values a goroutine gets when its wait is called off.
var nothing = make(chan struct{})

// callOffOne takes one of the chosen goroutines out of a queue of c, and reports whether there was one.
func (s *Scheduler) callOffOne(c *hchan, chosen map[unsafe.Pointer]*Local) bool {
	unlock, alone := func() { s.unlock(unsafe.Pointer(&c.lock)) }, new(waitQueue)
	s.lock(unsafe.Pointer(&c.lock)) // Nothing may allocate under this lock.
	for _, q := range [...]*waitQueue{&c.receivers, &c.senders} {
		for w := q.first; w != nil; w = w.next {
			if l := chosen[w.g]; l == nil || l.channel.Load() != c {
				continue
			}
			q.remove(w)
			*alone = waitQueue{w, w}
			if s.dequeue(alone) == nil { // Another case of its select has just woken it.
				unlock()
			} else {
				s.send(DataOf(nothing), w, unsafe.Pointer(alone), unlock, 0)
			}
			return true
		}
	}
	unlock()
	return false
}

// labelsOffset is where the runtime's record of a goroutine has the profiler's labels, or 0 if they cannot be found.
var labelsOffset = sync.OnceValue(func() int {
	defer setLabels(labels())
	isAt := func(offset int) bool {
		l := new(Local)
		l.Attach()
		return *(*uintptr)(unsafe.Add(currentG(), offset)) == uintptr(unsafe.Pointer(l))
	}
	for offset := 0; offset < 512; offset += 8 {
		if isAt(offset) {
			return offset
		}
	}
	return 0
})

// probeWaits has two goroutines wait on a channel, and looks for them in its queue.
func probeWaits() bool {
	buffered := (*hchan)(DataOf(make(chan byte, 1)))
	if buffered.buffer != unsafe.Add(unsafe.Pointer(buffered), unsafe.Sizeof(*buffered)) || labelsOffset() == 0 {
		return false
	}
	channel, goroutines := make(chan int), make(chan unsafe.Pointer)
	defer close(channel)
	q := &(*hchan)(DataOf(channel)).receivers
	for range 2 {
		go func() {
			goroutines <- currentG()
			<-channel
		}()
		g := <-goroutines
		for start := time.Now(); q.last == nil || q.last.g != g; runtime.Gosched() {
			if time.Since(start) > 10*time.Second {
				return false
			}
		}
	}
	return q.first.next == q.last && q.last.previous == q.first
}
