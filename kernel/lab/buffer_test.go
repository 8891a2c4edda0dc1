package lab

import (
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl/prelude/score"
	"github.com/gophernb/gophernb/stdlib/display"
)

// bufferAnswers are students' own designs for the lab on the bounded buffer.
var bufferAnswers = []struct{ name, source, marks, words string }{
	{"a ring with one Cond", ringBuffer, "++++++++", ""},
	{"one Cond and Signal", strings.Replace(ringBuffer, "Broadcast()", "Signal()", 2), "+++-++++", "deadlock"},
	{"a channel that holds the state", `
type state struct { items []int; closed bool; changed chan struct{} }
type Buffer struct { capacity int; state chan state }
func NewBuffer(capacity int) *Buffer {
	b := &Buffer{capacity, make(chan state, 1)}
	b.state <- state{changed: make(chan struct{})}
	return b
}
func (b *Buffer) await(ready func(state) bool) state {
	for {
		s := <-b.state
		if s.closed || ready(s) { return s }
		b.state <- s
		<-s.changed
	}
}
func (b *Buffer) store(s state) { close(s.changed); s.changed = make(chan struct{}); b.state <- s }
func (b *Buffer) Put(item int) bool {
	s := b.await(func(s state) bool { return len(s.items) < b.capacity })
	if !s.closed { s.items = append(s.items, item) }
	b.store(s)
	return !s.closed
}
func (b *Buffer) Take() (item int, ok bool) {
	s := b.await(func(s state) bool { return len(s.items) > 0 })
	if len(s.items) > 0 { item, ok, s.items = s.items[0], true, s.items[1:] }
	b.store(s)
	return item, ok
}
func (b *Buffer) Close() { s := <-b.state; s.closed = true; b.store(s) }`, "++++++++", ""},
	{"a goroutine that owns the items", `
type Buffer struct { in, out chan int; stop, stopped chan struct{} }
func NewBuffer(capacity int) *Buffer {
	b := &Buffer{make(chan int), make(chan int), make(chan struct{}), make(chan struct{})}
	go func() {
		var items []int
		for open := true; open; {
			in, out, first := b.in, b.out, 0
			if len(items) == capacity { in = nil }
			if len(items) == 0 { out = nil } else { first = items[0] }
			select {
			case item := <-in: items = append(items, item)
			case out <- first: items = items[1:]
			case <-b.stop: open = false
			}
		}
		close(b.stopped)
		for _, item := range items { b.out <- item }
		close(b.out)
	}()
	return b
}
func (b *Buffer) Put(item int) bool {
	select { case b.in <- item: return true; case <-b.stopped: return false }
}
func (b *Buffer) Take() (int, bool) { item, ok := <-b.out; return item, ok }
func (b *Buffer) Close() { select { case b.stop <- struct{}{}: case <-b.stopped: } }`, "++++++++", ""},
	{"a bare channel", `
type Buffer struct { items chan int; closed atomic.Bool }
func NewBuffer(capacity int) *Buffer { return &Buffer{items: make(chan int, capacity)} }
func (b *Buffer) Put(item int) bool {
	if b.closed.Load() { return false }
	b.items <- item
	return true
}
func (b *Buffer) Take() (int, bool) { item, ok := <-b.items; return item, ok }
func (b *Buffer) Close() {
	if !b.closed.Load() { b.closed.Store(true); close(b.items) }
}`, "+++++---", "send on closed channel"},
}

const ringBuffer = `
type Buffer struct { changed *sync.Cond; ring []int; first, count int; closed bool }
func NewBuffer(capacity int) *Buffer {
	return &Buffer{changed: sync.NewCond(&sync.Mutex{}), ring: make([]int, capacity)}
}
func (b *Buffer) Put(item int) bool {
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	for !b.closed && b.count == len(b.ring) { b.changed.Wait() }
	if b.closed { return false }
	b.ring[(b.first+b.count)%len(b.ring)] = item
	b.count++
	b.changed.Broadcast()
	return true
}
func (b *Buffer) Take() (int, bool) {
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	for !b.closed && b.count == 0 { b.changed.Wait() }
	if b.count == 0 { return 0, false }
	item := b.ring[b.first]
	b.first, b.count = (b.first+1)%len(b.ring), b.count-1
	b.changed.Broadcast()
	return item, true
}
func (b *Buffer) Close() {
	b.changed.L.Lock()
	b.closed = true
	b.changed.L.Unlock()
	b.changed.Broadcast()
}`

func TestDesignsOfABoundedBuffer(t *testing.T) {
	m := must(Load("../../notebooks/labs/bounded-buffer.ipynb"))
	for _, a := range bufferAnswers {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			r := gradeScript(t, m, a.source)
			expect(t, r, a.marks, a.words)
			for _, o := range r.Card {
				checkSchedulePicture(t, o)
			}
		})
	}
}

// checkSchedulePicture checks that a failure is drawn with the student's own lines, and with none of the test's.
func checkSchedulePicture(t *testing.T, o score.Outcome) {
	picture := o.Figure[display.SVG]
	showsTest := strings.Contains(picture, "together(") || strings.Contains(picture, "wg.Go")
	if !o.Passed && (showsTest || !strings.Contains(picture, ">line ") || strings.Contains(picture, programName+":")) {
		t.Errorf("%s has the picture %s", o.Name, picture)
	}
}
