package check

import (
	"math/bits"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// Partial-order reduction takes only the steps of a set of nodes, if nothing that the others do can reach that set
// before it has moved. Those steps are a persistent set (Godefroid, 1996), so every end and every violation is still
// met.
//
// A node cannot be reached over a FIFO link that has a message on it, nor by a node that will send it nothing more.
// The search assumes that of a node's state until it has seen otherwise, and begins again when it has learnt more.

// PartialOrder leaves out orders of steps that cannot matter. No violation is lost, but the schedule that leads to one
// may not be a shortest one. It has no effect while a fault can still happen, or if a schedule can loop.
// It refuses properties that can look at the order of steps, such as [Always].
func PartialOrder() Option {
	return search.Rule("check.PartialOrder", func(r *rules) { r.partialOrder = true })
}

// A nodeSet has a bit for each node.
type nodeSet uint64

func (s nodeSet) has(node int) bool { return s>>node&1 != 0 }

const allNodes = ^nodeSet(0)

// searchReduced searches until its assumptions have held.
func (m *model) searchReduced(run func() search.Result) search.Result {
	m.addressees, m.passers = make([][]nodeSet, m.n), map[[2]int]bool{}
	for {
		found := run()
		isFinished := found.Verdict == Holds || found.Bounded
		switch {
		case found.Loop > 0, isFinished && found.Revisits: // A loop might put a node's steps off for ever.
			m.addressees = nil
			return run()
		case !isFinished:
			return found
		}
		hasNewPassers, hasNewAddressees := m.learnPassers(), m.learnAddressees()
		if !hasNewPassers && !hasNewAddressees {
			return found
		}
	}
}

// learnPassers notes the states of nodes that can take a watched label and give it up within one step.
// It reports whether any of them is new.
func (m *model) learnPassers() bool {
	before := len(m.passers)
	isWatched := func(label string) bool {
		return label != "" && slices.ContainsFunc(m.properties, func(p *property) bool { return p.label == label })
	}
	for _, r := range m.responses.items {
		if slices.ContainsFunc(r.outcomes, func(o outcome) bool { return slices.ContainsFunc(o.passed, isWatched) }) {
			m.passers[[2]int{r.node, int(r.local)}] = true
		}
	}
	return len(m.passers) > before
}

// learnAddressees notes to whom each state of a node can still send, and reports whether any of that is new.
func (m *model) learnAddressees() (learnt bool) {
	for i, known := range m.addressees {
		m.addressees[i] = append(known, make([]nodeSet, len(m.locals[i].items)-len(known))...)
	}
	for changed := true; changed; learnt = learnt || changed {
		changed = false
		for _, r := range slices.Backward(m.responses.items) {
			known := m.addressees[r.node]
			before := known[r.local]
			for _, o := range r.outcomes {
				known[r.local] |= known[o.after]
				for _, s := range o.sends {
					known[r.local] |= 1 << m.stage.Links[s.link][1]
				}
			}
			changed = changed || known[r.local] != before
		}
	}
	return learnt
}

// persistentSet returns the smallest set of nodes whose steps are enough in the current state.
func (w *worker) persistentSet() nodeSet {
	isDoomed := func(l *local) bool { return l.doomed }
	if w.global.budget != (budget{}) || w.global.split != 0 || slices.ContainsFunc(w.nodes, isDoomed) {
		return allNodes
	}
	busy, unfinished, visible := w.classifyNodes()
	var senders [64]nodeSet // who can yet put a new first message on a link to each node
	for link, queue := range w.state[1+w.n:] {
		from, to := w.stage.Links[link][0], w.stage.Links[link][1]
		if queue != 0 {
			busy |= 1 << to
		}
		known, local := w.addressees[from], int(w.state[1+from])
		if (queue == 0 || w.unordered) && local < len(known) && known[local].has(to) {
			senders[to] |= 1 << from
		}
	}
	best := allNodes
	for i := range w.n {
		if !busy.has(i) {
			continue
		}
		set := nodeSet(1) << i
		for open := set; open != 0; {
			node := bits.TrailingZeros64(uint64(open))
			open = (open | senders[node]&^set) &^ (1 << node)
			set |= senders[node]
		}
		// While a node of the set is unfinished, the others cannot bring the run to an end.
		isUsable := set&visible == 0 && set&unfinished != 0
		if isUsable && bits.OnesCount64(uint64(set&busy)) < bits.OnesCount64(uint64(best&busy)) {
			best = set
		}
	}
	return best
}

// classifyNodes returns the nodes that have a timer, those that are live and not done, and those that have a label
// which a property is watching, or can pass through one.
func (w *worker) classifyNodes() (busy, unfinished, visible nodeSet) {
	for i, l := range w.nodes {
		if len(l.agenda) > 0 {
			busy |= 1 << i
		}
		if !l.done && !l.down {
			unfinished |= 1 << i
		}
		for _, p := range w.properties {
			if p.label != "" && p.label == l.label {
				visible |= 1 << i
			}
		}
		if len(w.passers) > 0 && w.passers[[2]int{i, int(w.state[1+i])}] {
			visible |= 1 << i
		}
	}
	return busy, unfinished, visible
}
