package threads

import (
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A history is a thread's state: the results that it has been given so far, and what it does next.
type history struct {
	op
	id       uint32
	thread   int
	length   int
	result   int // the last; the others are the parent's
	parent   *history
	children atomic.Pointer[[]*history]
}

// ended stands in a state for every history whose op is end.
const ended = 0

// A flaw is the reason why a program cannot be checked. It travels as a panic, outside the threads.
type flaw string

func (h *history) child(result int) *history {
	if children := h.children.Load(); children != nil {
		for _, c := range *children {
			if c.result == result {
				return c
			}
		}
	}
	return nil
}

// round returns the histories of a WaitUntil's test that failed, up to h, which is its wait.
func (h *history) round() []*history { return h.ancestors(h.a + 1) }

// ancestors returns the last n histories on the way to h, which is the last.
func (h *history) ancestors(n int) []*history {
	path := make([]*history, n)
	for i := range path {
		path[n-1-i], h = h, h.parent
	}
	return path
}

// after returns the history that follows h when its operation has a result.
func (m *model) after(h *history, result int) *history {
	if h.loops {
		for range h.a {
			h = h.parent
		}
		return h
	}
	if c := h.child(result); c != nil {
		return c
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if c := h.child(result); c != nil {
		return c
	}
	c := m.learn(&history{thread: h.thread, length: h.length + 1, result: result, parent: h})
	var children []*history
	if old := h.children.Load(); old != nil {
		children = *old
	}
	h.children.Store(new(append(children, c)))
	return c
}

// learn fills in a new history.
func (m *model) learn(h *history) *history {
	h.op = m.runAlone(h)
	name := m.names[h.thread]
	switch {
	case h.kind == refuse:
		panic(flaw(name + " " + h.text))
	case h.kind < load:
	case h.length == m.steps:
		const tooLong = "%s takes more than %d steps: bound its loop, or raise MaxSteps"
		h.op = op{kind: cut, text: fmt.Sprintf(tooLong, name, m.steps)}
	case m.spins(h):
		const spinning = "%s can go round a loop %d times and see the same values, and may do so for ever: " +
			"wait with Await or a condition variable, bound the loop, or raise MaxRepeats"
		h.op = op{kind: cut, text: fmt.Sprintf(spinning, name, m.repeats)}
	}
	m.bytes += int(unsafe.Sizeof(*h)) + 64 + len(h.text)
	if h.kind != end {
		all := *m.histories.Load()
		h.id = uint32(len(all))
		if h.id == 1<<(32-phaseBits) {
			panic(flaw("the threads have too many histories"))
		}
		m.histories.Store(new(append(all, h)))
	}
	return h
}

// spins reports whether h ends in many equal rounds of a short loop in which the thread looks at something.
func (m *model) spins(h *history) bool {
	const longestLoop = 8
	earlier := h
	for period := 1; period <= longestLoop && period*m.repeats < h.length; period++ {
		earlier = earlier.parent
		a, b, looks, alike := h, earlier, false, 0
		for ; alike < period*(m.repeats-1) && a.result == b.result && a.equal(&b.op); alike++ {
			a, b, looks = a.parent, b.parent, looks || a.kind.informs()
		}
		if looks && alike == period*(m.repeats-1) {
			return true
		}
	}
	return false
}

// runAlone returns what a thread does after a history, when no other thread runs.
func (m *model) runAlone(h *history) op {
	next, reached := m.play(h.ancestors(h.length + 1))
	if reached != h {
		panic(m.notDeterministic(reached, &next))
	}
	return next
}

// play runs a thread alone through a script, as far as it follows it, and returns what it does there.
func (m *model) play(script []*history) (next op, reached *history) {
	interrupt.Check()
	p := m.rebuild()
	t := p.threads[script[0].thread]
	t.wary, t.script = m.watch == nil, script
	func() {
		defer p.stop()
		t.start()
		next, reached = t.pending, t.script[0]
	}()
	p.mustShareNothing()
	if p.strayed.Load() {
		panic(flaw(t.name + " starts a goroutine of its own, which the search cannot schedule: use Program.Go"))
	}
	return next, reached
}

// rebuild calls the program function again, which must make what it made the first time.
func (m *model) rebuild() *Program {
	p := m.build()
	sameThreads := slices.EqualFunc(p.threads, m.names, func(t *Thread, name string) bool { return t.name == name })
	if !sameThreads || p.final != m.final || !slices.Equal(p.objects, m.objects) {
		panic(flaw("the program function is not deterministic: " +
			"two calls of it made different threads, variables or locks"))
	}
	return p
}

func (m *model) notDeterministic(h *history, got *op) flaw {
	return flaw(fmt.Sprintf("%s is not deterministic: given the same values, %s. "+
		"Does it use map order, random numbers, the clock, or a variable from outside the program function? "+
		"Choose makes a choice that the search can see",
		m.names[h.thread], m.contrast(h, got, "in one run", "in another")))
}

// contrast says how an operation differs from the one that follows a history.
func (m *model) contrast(h *history, got *op, expectedWhen, gotWhen string) string {
	expected, actual := m.describe(&h.op), m.describe(got)
	if expected == actual {
		return fmt.Sprintf("an assertion before its operation %d has one message %s and a different one %s",
			h.length+1, expectedWhen, gotWhen)
	}
	return fmt.Sprintf("its operation %d is %q %s and %q %s", h.length+1, expected, expectedWhen, actual, gotWhen)
}
