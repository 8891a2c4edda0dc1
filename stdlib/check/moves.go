package check

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// A moveKind says what a step is.
type moveKind uint8

const (
	start moveKind = iota + 1 // the nodes that wake at time 0 do so
	wake                      // this and the next three are about a node
	fire                      // a timer
	crash
	restart
	deliver   // this and the next two are about a link
	duplicate // a message is delivered, and stays on the link
	lose
	tick  // time passes
	split // the subject is one side of the partition
	heal

	// midway is added to the kind of a step in which the node crashes before its handler has ended.
	midway moveKind = 1 << 7
)

// A move labels a step: its kind, its node or link, the place in the agenda or the queue, and the random outcome.
type move uint64

func newMove(kind moveKind, subject, place int) move {
	return move(kind)<<56 | move(subject)<<40 | move(place)<<16
}

func (m move) kind() moveKind { return moveKind(m>>56) &^ midway }
func (m move) isMidway() bool { return moveKind(m>>56)&midway != 0 }
func (m move) subject() int   { return int(uint16(m >> 40)) }
func (m move) place() int     { return int(m >> 16 & (1<<24 - 1)) }
func (m move) outcome() int   { return int(uint16(m)) }

func (m move) isOnLink() bool {
	return m.kind() == deliver || m.kind() == duplicate || m.kind() == lose
}

// moves emits the steps from the current state. It tells whether anything has yet to happen; faults need not.
func (w *worker) moves() (busy bool) {
	g := w.global
	if g.failure.text != "" {
		return false
	}
	if g.starters > 0 {
		w.start()
		if g.starters == len(w.starters) { // nodes may also crash before anything has started
			w.outages()
		}
		return true
	}
	for i, l := range w.nodes {
		for place, e := range l.agenda {
			if w.timed && !w.isDue(i, place) {
				break
			}
			busy = true
			if !w.skips(i, i) {
				w.act(newMove(e.kind, i, place), w.responseTo(e.kind, i, i, uint32(place)), w.state[0], 0, w.state[0])
			}
		}
	}
	for link, queue := range w.state[1+w.n:] {
		if queue != 0 && w.deliveries(link, queue) {
			busy = true
		}
	}
	if w.timed && w.tick() {
		busy = true
	}
	if w.hasFaults {
		w.outages()
		w.partitions()
	}
	return busy
}

// noteArrival notes the node that took the step to the current state, if skips may rely on that.
func (w *worker) noteArrival(m move) {
	switch kind := m.kind(); {
	case w.timed || w.needs&needSteps != 0 || m.isMidway() || w.symmetry != nil || w.addressees != nil:
	case kind == wake || kind == fire:
		w.last = m.subject()
	case kind == deliver:
		w.last = w.stage.Links[m.subject()][1]
	}
	for _, p := range w.properties {
		// While the last node has the label of an AtMostOne, what judgePassing finds depends on the order of steps.
		if w.last >= 0 && p.label != "" && p.label == w.nodes[w.last].label {
			w.last = -1
		}
	}
}

// skips tells whether a step need not be taken. Steps of two nodes give the same state in either order, unless one
// takes a message from the other's node. So of the two orders only that with the higher node last is tried. If the step
// of the higher node is skipped there in turn, it is for a still higher one; thus no state is lost, or reached later.
//
// With partial-order reduction, the steps of the nodes outside the persistent set are skipped instead.
func (w *worker) skips(node, from int) bool {
	return node < w.last && from != w.last || w.movers != allNodes && !w.movers.has(node)
}

// start wakes nodes in turn, up to the first that has a choice.
func (w *worker) start() {
	g := *w.global
	w.next, w.acts = append(w.next[:0], w.state...), w.acts[:0]
	for g.starters > 0 {
		node := w.starters[len(w.starters)-g.starters]
		g.starters--
		if w.nodes[node].down {
			continue
		}
		r := w.responseTo(wake, node, node, 0)
		base, acts := slices.Clone(w.next), len(w.acts)
		base[0] = w.globalID(g)
		try := func(r *response, k int, global uint32) bool {
			w.acts = w.acts[:acts]
			copy(w.next, base)
			w.next[0] = global
			return w.apply(r, &r.outcomes[k])
		}
		if global, ok := w.mayCrash(node, base[0]); ok && w.midway {
			crashed := w.responseTo(wake|midway, node, node, 0)
			for k := range crashed.outcomes {
				try(crashed, k, global)
				w.emit(uint64(newMove(start|midway, node, 0))+uint64(k), w.next)
			}
		}
		goesOn := false
		for k := range r.outcomes {
			goesOn = try(r, k, base[0]) && len(r.outcomes) == 1
			if !goesOn {
				w.emit(uint64(newMove(start, 0, 0))+uint64(k), w.next)
			}
		}
		if r.cut != "" {
			w.cut = r.cut
		}
		if !goesOn {
			return
		}
		g.history = w.globalOf(w.next[0]).history
	}
	w.next[0] = w.globalID(g)
	w.emit(uint64(newMove(start, 0, 0)), w.next)
}

// act emits a step for each outcome of a response. The step also sets the global part, and one more word of the state.
func (w *worker) act(label move, r *response, global uint32, at int, word uint32) {
	if r.cut != "" {
		w.cut = r.cut
	}
	for k := range r.outcomes {
		w.next, w.acts = append(w.next[:0], w.state...), w.acts[:0]
		w.next[at], w.next[0] = word, global
		w.apply(r, &r.outcomes[k])
		w.emit(uint64(label)+uint64(k), w.next)
	}
	if !w.midway || label.isMidway() || r.kind == crash {
		return
	}
	if after, ok := w.mayCrash(r.node, global); ok {
		w.act(label|move(midway)<<56, w.responseTo(r.kind|midway, r.node, r.from, r.which), after, at, word)
	}
}

// apply changes the next state by an outcome, and tells whether that went well.
func (w *worker) apply(r *response, o *outcome) bool {
	w.acts = append(w.acts, act{r, o})
	w.next[1+r.node] = o.after
	queues := w.next[1+w.n:]
	for _, s := range o.sends {
		queues[s.link] = w.edit(queues[s.link], adding, s.letter)
	}
	if o.plain {
		return true
	}
	if o.history != nil {
		g := *w.globalOf(w.next[0])
		g.history = w.extend(g.history, r.node, o.history)
		w.next[0] = w.globalID(g)
	}
	f := o.failure
	if f.text == "" {
		f = w.judgePassing(r.node, o.passed)
	}
	if f.text != "" {
		w.next[0] = w.globalID(global{now: w.global.now, failure: f})
	}
	return f.text == ""
}

// spend returns a global part after a fault.
func (w *worker) spend(global uint32, count func(*budget) *int) uint32 {
	g := *w.globalOf(global)
	*count(&g.budget)--
	return w.globalID(g)
}

// deliveries emits what may become of the messages on a link, and tells whether one can arrive now.
func (w *worker) deliveries(link int, queue uint32) (ready bool) {
	from, to := w.stage.Links[link][0], w.stage.Links[link][1]
	skipped := w.skips(to, from)
	if skipped && w.global.losses == 0 && w.global.duplicates == 0 {
		return true
	}
	letters, g, at := w.queueOf(queue), w.global, 1+w.n+link
	if !w.unordered {
		letters = letters[:1]
	}
	for place, letter := range letters {
		if place > 0 && letter == letters[place-1] || w.timed && !w.mayArrive(letter, to) {
			continue
		}
		ready, w.letter = true, letter
		rest := w.edit(queue, taking, uint32(place))
		if w.nodes[to].down {
			w.pass(newMove(deliver, link, place), w.state[0], at, rest)
			continue
		}
		if g.split != 0 && w.separates(link) {
			w.pass(newMove(lose, link, place), w.state[0], at, rest)
			continue
		}
		r := w.responseTo(deliver, to, from, letter)
		if !skipped {
			w.act(newMove(deliver, link, place), r, w.state[0], at, rest)
		}
		if g.duplicates > 0 {
			global := w.spend(w.state[0], func(b *budget) *int { return &b.duplicates })
			w.act(newMove(duplicate, link, place), r, global, at, queue)
		}
		if g.losses > 0 {
			w.pass(newMove(lose, link, place), w.spend(w.state[0], func(b *budget) *int { return &b.losses }), at, rest)
		}
	}
	return ready
}

// pass emits a step in which no node takes part.
func (w *worker) pass(label move, global uint32, at int, word uint32) {
	w.next, w.acts = append(w.next[:0], w.state...), w.acts[:0]
	w.next[at], w.next[0] = word, global
	w.emit(uint64(label), w.next)
}

// outages emits the crashes and restarts.
func (w *worker) outages() {
	for i, l := range w.nodes {
		if l.down && w.global.restarts > 0 && w.global.starters == 0 {
			global := w.spend(w.state[0], func(b *budget) *int { return &b.restarts })
			w.act(newMove(restart, i, 0), w.responseTo(restart, i, i, 0), global, 0, global)
		} else if global, ok := w.mayCrash(i, w.state[0]); ok && !l.down {
			w.act(newMove(crash, i, 0), w.responseTo(crash, i, i, 0), global, 0, global)
		}
	}
}

// partitions emits each way to split the network, or the end of the partition.
func (w *worker) partitions() {
	g := *w.global
	if g.split != 0 {
		g.split = 0
		w.pass(newMove(heal, 0, 0), w.globalID(g), 0, 0)
		return
	}
	if g.partitions == 0 {
		return
	}
	g.partitions--
	for g.split = 1; g.split < 1<<w.n-1; g.split += 2 { // This side has the first node.
		w.pass(newMove(split, int(g.split), 0), w.globalID(g), 0, 0)
	}
}

func (w *worker) separates(link int) bool {
	ends := w.stage.Links[link]
	return w.global.split.has(ends[0]) != w.global.split.has(ends[1])
}

// With a clock, a node takes the events of one instant as it does in a run: its wake-up, its messages, its timers.

func (w *worker) isDue(node, place int) bool {
	e := w.nodes[node].agenda[place]
	if place > 0 || e.due > w.global.now {
		return false
	}
	for link, queue := range w.state[1+w.n:] {
		toNode := e.kind == fire && queue != 0 && w.stage.Links[link][1] == node
		if toNode && w.age(w.queueOf(queue)[0]) >= w.stage.MaxDelay {
			return false
		}
	}
	return true
}

func (w *worker) age(letter uint32) int { return w.global.now - w.letterOf(letter).sent }

func (w *worker) mayArrive(letter uint32, node int) bool {
	agenda := w.nodes[node].agenda
	return w.age(letter) >= w.stage.MinDelay && (len(agenda) == 0 || agenda[0] != entry{wake, w.global.now})
}

// tick emits the step to the next time at which something may happen, unless something has to happen now.
// It tells whether there is such a time.
func (w *worker) tick() bool {
	g, wait, pending := *w.global, sim.Never, false
	for _, l := range w.nodes {
		if len(l.agenda) > 0 {
			wait, pending = min(wait, l.agenda[0].due-g.now), true
		}
	}
	for _, queue := range w.state[1+w.n:] {
		if queue != 0 {
			age := w.age(w.queueOf(queue)[0]) // the oldest
			wait, pending = min(wait, max(1, w.stage.MinDelay-age), w.stage.MaxDelay-age), true
		}
	}
	switch {
	case !pending || wait == 0 || w.stage.Until != sim.Never && wait > w.stage.Until-g.now:
		return false
	case wait >= sim.Never-g.now:
		w.cut = fmt.Sprintf("a schedule has to wait for a time %v", sim.ErrClock)
	default:
		g.now += wait
		id := w.globalID(g)
		w.pass(newMove(tick, 0, 0), id, 0, id)
	}
	return true
}
