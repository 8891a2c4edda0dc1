package check

import (
	"cmp"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// A worker is one core's way to the model. It keeps what it has looked up, and so seldom needs the lock.
type worker struct {
	*model
	copies struct {
		globals []global
		locals  [][]*local
		letters []letter
		queues  [][]uint32
	}
	globalIDs map[global]uint32
	responded cache[*response]
	edited    cache[uint32]
	out       *search.Out // whose Step is emit
	tracer    *worker     // for a property that needs a run

	// These are about the state that is being expanded.
	state, next []uint32
	global      *global
	nodes       []*local
	emit        func(label uint64, next []uint32)
	acts        []act  // what the step that is being emitted does to nodes
	letter      uint32 // and the letter that it takes off a link
	cut         string
	last        int     // the node that took the step to this state, or -1; see skips
	movers      nodeSet // with partial-order reduction, the nodes whose steps are taken
	entered     []uint32
	complaints  []complaint
	doubt       string // why a property cannot be trusted
	question    *question
	met         []bool // for each property: some state has given it something to judge
}

type act struct {
	*response
	*outcome
}

func (m *model) newWorker() *worker {
	w := &worker{model: m, globalIDs: map[global]uint32{}, question: newQuestion()}
	w.nodes, w.met = make([]*local, m.n), make([]bool, len(m.properties))
	w.copies.locals = make([][]*local, m.n)
	w.responded, w.edited = newCache[*response](), newCache[uint32]()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.workers = append(m.workers, w)
	return w
}

// item returns an item of a table, from the worker's copy of its slice.
func item[V any](m *model, mine, all *[]V, id uint32) *V {
	if int(id) >= len(*mine) {
		m.mu.Lock()
		*mine = *all
		m.mu.Unlock()
	}
	return &(*mine)[id]
}

func (w *worker) globalOf(id uint32) *global {
	return item(w.model, &w.copies.globals, &w.globals.items, id)
}

func (w *worker) letterOf(id uint32) *letter {
	return item(w.model, &w.copies.letters, &w.letters.items, id)
}

func (w *worker) queueOf(id uint32) []uint32 {
	if int(id) < len(w.copies.queues) {
		return w.copies.queues[id]
	}
	return *item(w.model, &w.copies.queues, &w.queues.items, id)
}

// load makes a state the current one.
func (w *worker) load(state []uint32) {
	w.state, w.cut, w.last, w.movers = state, "", -1, allNodes
	w.global = w.globalOf(state[0])
	for i, known := range w.copies.locals {
		if id := state[1+i]; int(id) < len(known) {
			w.nodes[i] = known[id]
		} else {
			w.nodes[i] = *item(w.model, &w.copies.locals[i], &w.locals[i].items, id)
		}
	}
}

func (w *worker) globalID(g global) uint32 {
	id, ok := w.globalIDs[g]
	if !ok {
		w.mu.Lock()
		defer w.mu.Unlock()
		id = w.globals.add(g, g)
		w.globalIDs[g] = id
	}
	return id
}

// responseTo returns what a node of the current state does. The kind may have the flag midway.
func (w *worker) responseTo(kind moveKind, node, from int, which uint32) *response {
	local := w.state[1+node]
	a, b := uint64(local)<<32|uint64(which), uint64(kind)<<24|uint64(node)<<12|uint64(from)
	if w.timed {
		b |= uint64(w.state[0]) << 32
	}
	slot := w.responded.slot(a, b)
	if slot.b != 0 {
		return slot.value
	}
	r := w.respond(stimulus{kind &^ midway, node, local, from, which, w.global.now, kind&midway != 0})
	if w.symmetry != nil {
		w.symmetry.verify(r)
	}
	w.responded.put(a, b, r)
	return r
}

const (
	adding = 1 + iota
	taking
)

// edit returns the queue that has a letter added, or the letter at a place taken out.
func (w *worker) edit(queue uint32, how uint64, what uint32) uint32 {
	a := uint64(queue)<<32 | uint64(what)
	slot := w.edited.slot(a, how)
	if slot.b != 0 {
		return slot.value
	}
	id := w.model.edit(queue, how, what)
	w.edited.put(a, how, id)
	return id
}

func (m *model) edit(queue uint32, how uint64, what uint32) uint32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	letters := m.queues.items[queue]
	if how == taking {
		return m.queue(slices.Concat(letters[:what], letters[what+1:]))
	}
	at := len(letters)
	if m.unordered { // the order is that of the contents, since the numbers depend on which core came first
		at, _ = slices.BinarySearchFunc(letters, m.letters.items[what], func(id uint32, b letter) int {
			a := m.letters.items[id]
			byContent := cmp.Compare(m.values.items[a.value], m.values.items[b.value])
			return cmp.Or(cmp.Compare(a.sent, b.sent), cmp.Compare(a.serial, b.serial), byContent)
		})
	}
	return m.queue(slices.Concat(letters[:at], []uint32{what}, letters[at:]))
}
