package threads

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Cycle is threads that wait for each other: each for the next, and the last for the first.
type Cycle []Wait

// A Wait is a thread that waits for something that another holds.
type Wait struct {
	Thread, For, Holder string
	joins               bool // For is the holder's end
}

func (w Wait) String() string {
	switch {
	case w.joins:
		return fmt.Sprintf("%s waits for %s to end", w.Thread, w.Holder)
	case w.Thread == w.Holder:
		return fmt.Sprintf("%s waits for %s, which it holds itself", w.Thread, w.For)
	}
	return fmt.Sprintf("%s waits for %s, which %s holds", w.Thread, w.For, w.Holder)
}

// Graph draws the cycle. An arrow leads from a thread to what it waits for, and from that to its holder.
func (c Cycle) Graph() plot.Graph {
	g := plot.Graph{Title: "The wait-for cycle: thread → what it wants → its holder", Directed: true}
	for _, w := range c {
		g.Nodes = append(g.Nodes, w.Thread, w.For)
	}
	for i := range g.Nodes {
		g.Edges = append(g.Edges, plot.Edge{From: i, To: (i + 1) % len(g.Nodes)})
	}
	return g
}

// Coffman shows how the cycle meets the four conditions of a deadlock, and how each can be broken.
func (c Cycle) Coffman() *plot.Table {
	t := plot.NewTable("Coffman condition", "here", "to break it")
	if len(c) == 0 {
		return t
	}
	var wanted, holding, threads []string
	for i, w := range c {
		wanted, threads = append(wanted, w.For), append(threads, w.Thread)
		holding = append(holding, fmt.Sprintf("%s holds %s and wants %s", w.Thread, c[(i+len(c)-1)%len(c)].For, w.For))
	}
	return t.
		Add("mutual exclusion", "not shared with the thread that wants it: "+strings.Join(wanted, ", "),
			"use an atomic, or share nothing").
		Add("hold and wait", strings.Join(holding, "; "), "take all locks at once").
		Add("no preemption", "no wait in the cycle has a time-out, and nothing is taken from a holder",
			"use TimedLock, and let go on failure").
		Add("circular wait", strings.Join(append(threads, threads[0]), " → "), "take locks in one order")
}

// wanted returns what a blocked thread waits for, and the threads that hold it.
func (r *trace) wanted(t int) (name string, holders []int) {
	s := r.last()
	o := &r.at(s, t).op
	object := o.object
	switch {
	case o.kind == join:
		return "end of " + r.names[o.a], []int{o.a}
	case o.kind == acquire:
		return r.objects[object].name, r.permitHolders(object)
	case (o.kind == wait || o.kind == timedWait) && s.phase(t) != asleep:
		object = r.objects[object].value
	case o.kind == writeLock && s.phase(t) == halfway:
		for reader, n := range r.readers(s, object) {
			if n > 0 {
				holders = append(holders, reader)
			}
		}
		return r.objects[object].name, holders
	case o.kind != lock && o.kind != readLock && o.kind != writeLock:
		return "", nil
	}
	if s.depth(r.places[object]) == 0 { // a writer that waits itself keeps others out
		return "turn at " + r.objects[object].name, []int{s.owner(r.places[object])}
	}
	return r.objects[object].name, []int{s.owner(r.places[object])}
}

// permitHolders returns the threads that have taken more permits of a semaphore than they gave back.
// If any gave more than it took, the semaphore is a signal and not a lock, and nobody holds it.
func (r *trace) permitHolders(object int) (holders []int) {
	held, place := make([]int, len(r.names)), r.places[object]
	for i, v := range r.schedule {
		held[v.thread] += r.states[i].get(place) - r.states[i+1].get(place)
		if held[v.thread] < 0 {
			return nil
		}
	}
	for t, n := range held {
		if n > 0 {
			holders = append(holders, t)
		}
	}
	return holders
}

// cycle returns a cycle of waits among the blocked threads, or nil.
func (r *trace) cycle() Cycle {
	visited := make([]bool, len(r.names))
	var follow func(path []int) []int
	follow = func(path []int) []int {
		t := path[len(path)-1]
		if i := slices.Index(path, t); i < len(path)-1 {
			return path[i:]
		} else if visited[t] {
			return nil
		}
		visited[t] = true
		_, holders := r.wanted(t)
		for _, holder := range holders {
			if found := follow(append(path, holder)); found != nil {
				return found
			}
		}
		return nil
	}
	var c Cycle
	for _, t := range r.culprits() {
		if path := follow([]int{t}); path != nil {
			for i, holder := range path[1:] {
				name, _ := r.wanted(path[i])
				c = append(c, Wait{r.names[path[i]], name, r.names[holder], r.at(r.last(), path[i]).kind == join})
			}
			break
		}
	}
	return c
}

// missedSignal returns the step of a signal that a sleeping thread missed, or none. A signal is missed if it found no
// waiter, and came after the thread had read a value that was out of date by the time it went to sleep.
// If the thread went to sleep without reading anything, any signal that found no waiter counts.
func (r *trace) missedSignal(t int) int {
	o := &r.at(r.last(), t).op
	if o.kind != wait || r.last().phase(t) != asleep {
		return none
	}
	var atSleep state
	missed, read := none, map[int]bool{}
	for i, v := range slices.Backward(r.schedule) {
		other := r.op(i)
		if v.thread != t {
			signals := (other.kind == signal || other.kind == broadcast) && other.object == o.object
			if signals && atSleep != nil && missed == none && len(r.wakes(i)) == 0 {
				missed = i
			}
		} else if atSleep == nil {
			atSleep = r.states[i]
		} else if other.kind == load {
			place := r.places[other.object]
			if !read[other.object] && r.states[i].get(place) != atSleep.get(place) {
				return missed
			}
			read[other.object] = true
		} else if other.kind != lock {
			break
		}
	}
	if len(read) > 0 {
		return none
	}
	return missed
}

// diagnose says why the threads of a deadlock cannot move. For a lost wake-up it also returns the signal's step.
func (r *trace) diagnose(c Cycle) (reason string, lost int) {
	var reasons []string
	for _, w := range c {
		reasons = append(reasons, w.String())
	}
	if c != nil {
		return "deadlock: " + strings.Join(reasons, "; "), none
	}
	for _, t := range r.culprits() {
		if i := r.missedSignal(t); i != none {
			const format = "lost wake-up: %s signals %s at step %d, before %s waits, and %[4]s then sleeps for ever"
			signaller, cond := r.names[r.schedule[i].thread], r.objects[r.op(i).object].name
			return fmt.Sprintf(format, signaller, cond, i+1, r.names[t]), i
		}
		reasons = append(reasons, r.names[t]+" "+r.whyBlocked(t))
	}
	return "deadlock: " + strings.Join(reasons, "; "), none
}

func (r *trace) whyBlocked(t int) string {
	s := r.last()
	o := &r.at(s, t).op
	switch name, holders := r.wanted(t); {
	case o.kind == join:
		return "waits for " + r.names[o.a] + " to end"
	case len(holders) == 1 && s.history(holders[0]) == ended:
		return fmt.Sprintf("waits for %s, which %s still held when it ended", name, r.list(holders))
	case len(holders) > 0:
		return fmt.Sprintf("waits for %s, held by %s", name, r.list(holders))
	case o.kind == acquire:
		return fmt.Sprintf("waits for %s, which no thread will release", name)
	case o.kind == arrive:
		b := r.objects[o.object]
		arrived := len(r.sleepers(s, o.object))
		return fmt.Sprintf("waits at %s, which only %d of %d threads reach", b.name, arrived, b.value)
	case o.kind == wait:
		return fmt.Sprintf("sleeps on %s, which no thread will signal", r.objects[o.object].name)
	}
	return "spins for ever in " + r.describe(o)
}
