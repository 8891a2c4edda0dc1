package sim

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// A Stage is a scenario laid open for a driver that picks the order of events itself, as package check does.
// It knows a node by its index in IDs. One goroutine may use it at a time.
type Stage struct {
	IDs                      []int
	Links                    [][2]int // one-way: the sender and the receiver
	Seed, MinDelay, MaxDelay int
	Until                    int     // or Never
	WakeUps, Crashes         [][]int // by node: the times
	Spared                   []bool
	RandomCrashes            int
	// Uses names the scenario's other methods that have a bearing on a run.
	Uses []string

	scenario Scenario
	ctx      Ctx
	self     member
	staged   staged
}

// A Driver carries out what a handler does on a [Stage].
type Driver interface {
	Send(link int, msg any)
	After(delay int, value any) Timer
	Cancel(Timer)
	Rand(n int) int
	Clock() int
	Restarts() int
	Storage() map[any]any
	Done()
	// Declare takes a [StateChanged], [Decided], [Discarded], [Noted] or [Recorded].
	Declare(kind Kind, value any)
}

// Stage panics with an [*Error] if the scenario is invalid, or has more than the given number of one-way links.
func (s Scenario) Stage(maxLinks int) *Stage {
	net := s.network()
	s.schedule(net)
	n := len(net.ids)
	if n > maxLinks || net.links() > maxLinks {
		panic(badScenario(fmt.Errorf("%v is too large to explore: the limit is %s", net, count(maxLinks, "one-way link"))))
	}
	st := &Stage{
		IDs: slices.Clone(net.ids), Seed: s.seed, MinDelay: s.minDelay, MaxDelay: s.maxDelay, Until: s.until,
		WakeUps: make([][]int, n), Crashes: make([][]int, n), Spared: make([]bool, n), Uses: s.uses(), scenario: s,
	}
	st.ctx, st.staged.links = Ctx{self: &st.self, net: net, world: noWorld{}, staged: true}, map[[2]int]int{}
	st.staged.Stage = st
	for i, id := range net.ids {
		st.Spared[i] = slices.Contains(s.spared.Items, id)
		for k := range net.degree(int32(i)) {
			st.Links = append(st.Links, [2]int{i, int(net.neighbor(int32(i), k))})
		}
	}
	if n == 1 { // a lone node is its own successor
		st.Links = [][2]int{{0, 0}}
	}
	for number, link := range st.Links {
		st.staged.links[[2]int{link[0], net.ids[link[1]]}] = number
	}
	for _, w := range s.wakeUps(net) {
		st.WakeUps[w.index] = append(st.WakeUps[w.index], w.at)
	}
	for _, c := range s.cues(net, Crashed) {
		st.Crashes[c.index] = append(st.Crashes[c.index], c.at)
	}
	for _, h := range s.hazards.Items {
		if h.kind == Crashed {
			st.RandomCrashes += h.count
		}
	}
	return st
}

func (s Scenario) uses() (names []string) {
	add := func(name string, used bool) {
		if used && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for d := s.script; d != nil; d = d.earlier {
		add("Crash", d.kind == Crashed && d.at > 0)
		add("Restart", d.kind == Restarted)
		add("Pause", d.kind == Paused)
	}
	for _, r := range s.rules.Items {
		add(r.name, r.chance > 0)
		add(r.name+" with a filter", r.kind == Overtaken && len(r.filters) > 0)
	}
	for _, p := range s.partitions.Items {
		add(p.name, true)
	}
	for _, h := range s.hazards.Items {
		add(h.name, h.count > 0)
	}
	add("Byzantine", s.liars.Items != nil)
	add("Clock", s.clocks.Items != nil)
	add("RandomClocks", s.skew != localClock{})
	add("PartialSynchrony", s.bound > 0)
	add("Until", s.until != Never)
	add("StopWhen", s.done != nil)
	add("Observe or Watch", s.observations != nil)
	return names
}

// Timer returns a different Timer for each number from 1 up.
func (*Stage) Timer(number int) Timer { return Timer{serial: number} }

// Call gives a handler the Ctx of a node, and tells whether the node is awake after it.
// It panics if the handler does, or does what would fail a run.
func (st *Stage) Call(node, now int, d Driver, handler func(*Ctx)) (awake bool) {
	net, w := st.ctx.net, &st.staged
	st.self = member{id: net.ids[node], index: int32(node), next: net.ids[net.after(int32(node))], awake: true}
	st.ctx.now, st.ctx.world, w.driver, w.fault = now, w, d, nil
	defer func() { st.ctx.world = noWorld{} }()
	handler(&st.ctx)
	if w.fault != nil {
		panic(w.fault)
	}
	return st.self.awake
}

// A staged is the world of a Stage.
type staged struct {
	*Stage
	driver Driver
	links  map[[2]int]int // by the sender's index and the receiver's id
	copier payload.Copier
	fault  error // kept in case the handler recovers it
}

func (w *staged) fail(format string, args ...any) {
	w.fault = fmt.Errorf(format, args...)
	panic(w.fault)
}

func (w *staged) send(to int, msg any) {
	link, ok := w.links[[2]int{int(w.self.index), to}]
	if !ok {
		w.fail("cannot send %s to %d: %s", Label(msg), to, w.ctx.net.noLink(w.self.index, to))
	}
	w.driver.Send(link, w.clone("send", msg))
}

func (w *staged) setTimer(delay int, value any) Timer {
	if delay < 0 {
		w.fail("After(%d, %s): the delay is negative", delay, Label(value))
	}
	return w.driver.After(delay, value)
}

func (w *staged) random(n int) int {
	if n < 1 {
		w.fail("Rand(%d): n must be at least 1", n)
	}
	return w.driver.Rand(n)
}

func (w *staged) declare(kind Kind, value any) {
	if kind == Decided {
		value = w.clone("decide on", value)
	}
	w.driver.Declare(kind, value)
}

func (w *staged) cancelTimer(t Timer)   { w.driver.Cancel(t) }
func (w *staged) clock() int            { return w.driver.Clock() }
func (w *staged) restartCount() int     { return w.driver.Restarts() }
func (w *staged) setState(label string) { w.driver.Declare(StateChanged, label) }
func (w *staged) retire()               { w.driver.Done() }
func (w *staged) load(key any) any      { return w.clone("load", w.storage(key)[key]) }

func (w *staged) clone(verb string, value any) any {
	clone, err := w.copier.Copy(value)
	if err != nil {
		w.fail("cannot %s %s: %w", verb, TypeName(value), err)
	}
	return clone
}

func (w *staged) storage(key any) map[any]any {
	if key == nil || !reflect.ValueOf(key).Comparable() {
		w.fail("the key %s of stable storage cannot be compared", Label(key))
	}
	return w.driver.Storage()
}

func (w *staged) save(key, value any) {
	if storage := w.storage(key); value == nil {
		delete(storage, key)
	} else {
		storage[key] = w.clone("save", value)
	}
}

func (w *staged) disk(key any, create func() any) any {
	storage := w.storage(key)
	if storage[key] == nil {
		storage[key] = create()
	}
	return storage[key]
}

// Result returns the run that has the given trace, stops at the time end, and leaves these nodes.
func (st *Stage) Result(trace []Event, end int, nodes []Node) *Result {
	n := len(st.IDs)
	if len(nodes) != n {
		panic(errors.New("sim: Result needs a node for each id"))
	}
	r := &Result{
		scenario: newScenario(st.scenario.build).Async(st.MinDelay, st.MaxDelay), net: st.ctx.net, Time: end, end: end, stoppedAt: end,
		members: make([]member, n), states: make([]string, n), history: history{events: trace, allBefore: Never, frontBefore: Never},
	}
	for i, id := range st.IDs {
		r.members[i] = member{id: id, index: int32(i), node: nodes[i]}
	}
	var sent links
	faults := [len(kindNames)]*int{
		Crashed: &r.Faults.Crashes, Restarted: &r.Faults.Restarts, Dropped: &r.Faults.Dropped,
		Lost: &r.Faults.Lost, Duplicated: &r.Faults.Duplicated, Overtaken: &r.Faults.Reordered,
	}
	for _, e := range trace {
		if faults[e.Kind] != nil {
			*faults[e.Kind]++
		}
		switch m := r.member(e.Node); e.Kind {
		case Sent:
			sent.typeOf(e.Value).count++
			m.sent++
			r.Messages++
		case Received:
			m.received++
		case StateChanged:
			r.states[m.index] = e.Value.(string)
		case Decided:
			if r.decisions == nil {
				r.decisions = make([]any, n)
			}
			r.decisions[m.index] = e.Value
		case Recorded:
			r.journal.events = append(r.journal.events, e)
			r.journal.len++
		case Crashed:
			m.crashed = true
			r.outages.open(m.id, e.Time)
		case Restarted:
			if m.crashed, r.states[m.index] = false, ""; r.decisions != nil {
				r.decisions[m.index] = nil
			}
			r.outages.close(m.id, e.Time)
		}
		r.stopped = r.stopped || e.Due > end && e.Kind == Sent
	}
	r.types = sent.types
	return r
}
