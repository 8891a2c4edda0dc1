package sim

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/internal/backstage"
	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

func init() {
	backstage.Open = func(s any, maxLinks int) (backstage.Plan, any) {
		st := s.(Scenario).stage(maxLinks)
		return st.Plan, st
	}
	backstage.Direct = func(s any, newDirector func(backstage.Cast) backstage.Director) any {
		directed := s.(Scenario)
		directed.newDirector = newDirector
		return directed
	}
	backstage.CountActions = func(s any) any {
		counting := s.(Scenario)
		counting.countsActions = true
		return counting
	}
	backstage.Actions = func(run any) map[[2]int]int { return run.(*Result).actions }
	backstage.Work = func(run any) int { return run.(*Result).work }
	backstage.Rerun = func(p any) any {
		return Protocol(func() Node { return &rerunNode{protocol: p.(Protocol)} })
	}
	backstage.Crashes = func(s any) (spared []int, atomicHandlers bool) {
		return s.(Scenario).spared.Items, s.(Scenario).atomic
	}
}

// A stage runs single handlers for a driver that picks the order of events itself. See [backstage.Open].
type stage struct {
	backstage.Plan
	scenario Scenario
	ctx      Ctx
	self     member
	staged   staged
}

type driver = backstage.Driver[Timer, Kind]

func (s Scenario) stage(maxLinks int) *stage {
	net := s.network()
	s.schedule(net) // checks the faults
	n := len(net.ids)
	if n > maxLinks || net.links() > maxLinks {
		limit := phrase.Count(maxLinks, "one-way link")
		panic(badScenario(fmt.Errorf("%v is too large to explore: the limit is %s", net, limit)))
	}
	st := &stage{scenario: s, Plan: backstage.Plan{
		IDs: slices.Clone(net.ids), Seed: s.seed, MinDelay: s.minDelay, MaxDelay: s.maxDelay, Until: s.until,
		WakeUps: make([][]int, n), Crashes: make([][]int, n), Spared: make([]bool, n), Uses: s.uses(),
	}}
	st.ctx = Ctx{self: &st.self, net: net, world: noWorld{}, staged: true}
	st.staged = staged{stage: st, links: map[[2]int]int{}}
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

// Timer returns a different Timer for each number from 1 up.
func (*stage) Timer(number int) Timer { return Timer{serial: number} }

// Call gives a handler the Ctx of a node, and tells whether the node is awake after it.
// It panics if the handler does, or does what would fail a run.
func (st *stage) Call(node, now int, d driver, handler func(*Ctx)) (awake bool) {
	net, w := st.ctx.net, &st.staged
	st.self = member{id: net.ids[node], index: int32(node), next: net.ids[net.after(int32(node))], awake: true}
	st.ctx.now, st.ctx.world = now, w
	w.driver, w.fault = d, nil
	defer func() { st.ctx.world = noWorld{} }()
	handler(&st.ctx)
	if w.fault != nil {
		panic(w.fault)
	}
	return st.self.awake
}

// A staged is the world of a stage.
type staged struct {
	*stage
	driver driver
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
	w.driver.Acting()
	w.driver.Send(link, w.clone("send", msg))
	w.driver.Acting()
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
	w.driver.Acting()
}

func (w *staged) cancelTimer(t Timer)   { w.driver.Cancel(t) }
func (w *staged) clock() int            { return w.driver.Clock() }
func (w *staged) restartCount() int     { return w.driver.Restarts() }
func (w *staged) setState(label string) { w.driver.Declare(StateChanged, label) }
func (w *staged) cut(reason string)     { w.driver.Cut(reason) }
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
	storage := w.storage(key)
	w.driver.Acting()
	if value == nil {
		delete(storage, key)
	} else {
		storage[key] = w.clone("save", value)
	}
	w.driver.Acting()
}

func (w *staged) disk(key any, create func() any) any {
	storage := w.storage(key)
	if storage[key] == nil {
		storage[key] = create()
	}
	return storage[key]
}

// Result returns the run that has the given trace, stops at the time end, and leaves these nodes.
func (st *stage) Result(trace []Event, end int, nodes []Node) *Result {
	n := len(st.IDs)
	r := &Result{
		scenario: newScenario(st.scenario.build).Async(st.MinDelay, st.MaxDelay),
		net:      st.ctx.net,
		members:  make([]member, n),
		states:   make([]string, n),
		history:  history{events: trace, allBefore: Never, frontBefore: Never},
	}
	r.Time, r.end, r.stoppedAt = end, end, end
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
			m.crashed = false
			r.states[m.index] = ""
			if r.decisions != nil {
				r.decisions[m.index] = nil
			}
			r.outages.close(m.id, e.Time)
		}
		if e.Kind == Sent && e.Due > end {
			r.stopped = true
		}
	}
	r.types = sent.types
	return r
}
