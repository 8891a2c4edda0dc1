package check

import (
	"encoding/binary"
	"reflect"
	"slices"
	"sync"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/check/internal/capture"
	"github.com/gophernb/gophernb/stdlib/internal/backstage"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// maxLinks keeps a state small enough to store.
const maxLinks = 4096

// A model is a protocol in a scenario, as a graph. A state is the number of a [global], then that of each node's
// [local], then that of each link's queue. Things get their numbers as they are first met.
type model struct {
	rules
	search   search.Settings
	stage    stage
	protocol sim.Protocol
	watch    hosting.Watch // nil if the host cannot see the protocol's code
	name     string
	n        int
	initial  []uint32
	starters []int // the nodes that wake before anything else happens
	needs    need
	// undecided has what Termination says of each node.
	undecided []string
	hasFaults bool
	midway    bool // a node can crash in the middle of a handler

	// These narrow the search, and are cleared before a schedule is explained.
	isBounded  bool
	symmetry   *symmetry
	addressees [][]nodeSet     // by node and local, with partial-order reduction
	passers    map[[2]int]bool // likewise
	isInPrefix bool            // the steps of From are being taken, in which no goal counts
	before     [][]uint32      // the states of From, up to the one before the search begins

	// mu guards all below, and is held during each call of a user's code.
	mu        sync.Mutex
	codec     *capture.Codec[sim.Timer]
	globals   table[global, global]
	locals    []table[string, *local]
	values    table[string, string] // messages, decisions and records, encoded; 0 is nil
	letters   table[letter, letter]
	queues    table[string, []uint32] // lists of letters; 0 is the empty one
	pasts     table[string, struct{}]
	histories table[record, record]
	responses table[stimulus, *response]
	equal     map[[2]uint32]bool // which values mean the same
	views     map[uint32]any     // the values that properties have seen
	workers   []*worker
	bytes     int
	scratch   [2][]byte
}

// A stage is a scenario that has been laid open, with the means to run one handler in it.
type stage struct {
	backstage.Plan
	handlers
}

// handlers has the methods that [backstage.Open] describes.
type handlers interface {
	Timer(number int) sim.Timer
	Call(node, now int, d backstage.Driver[sim.Timer, sim.Kind], handler func(*sim.Ctx)) (awake bool)
	Inner(node int, rerun sim.Node) sim.Node
	Result(trace []sim.Event, end int, nodes []sim.Node) *sim.Result
}

// A global is the part of a state that belongs to no node and no link.
type global struct {
	budget
	starters int // how many have yet to start
	now      int
	split    nodeSet // one side of the partition, if there is one
	owed     uint64  // the groups of the properties whose effect has yet to come
	history  uint32
	failure  failure
}

// A failure is a step that went wrong. Nothing follows it.
type failure struct {
	property string // what it breaks; "" if it only keeps the search from going on
	text     string
	node     int
}

// A memory is the whole state of one node: its fields, its stable storage, its timers and its status.
type memory struct {
	node    sim.Node
	storage map[any]any
	timers  []timer // one for each entry of the agenda
	status
}

type timer struct {
	handle sim.Timer
	value  any
}

// A status is the part of a memory that the search reads.
type status struct {
	agenda     []entry
	label      string
	decision   uint32
	restarts   int
	down, done bool
	doomed     bool // the scenario crashes it at some time
	// These are kept only for a property that needs them.
	decided, records []uint32
	past, sent       uint32
}

// An entry is a wake-up or a timer.
type entry struct {
	kind moveKind
	due  int // 0 if there is no clock
}

// A local is a memory in the encoded form in which the model stores it.
type local struct {
	status
	encoded string
	view    *memory // what properties see; nil until one asks
}

// A letter is a message on a link.
type letter struct {
	value  uint32
	serial uint32 // only where the past is kept
	sent   int    // 0 if there is no clock
}

// A table numbers things. Its items never change, so a copy of the slice can be read with no lock.
type table[K comparable, V any] struct {
	ids   map[K]uint32
	items []V
}

func (t *table[K, V]) add(key K, item V) uint32 {
	if t.ids == nil {
		t.ids = map[K]uint32{}
	}
	id, ok := t.ids[key]
	if !ok {
		id = uint32(len(t.items))
		t.ids[key], t.items = id, append(t.items, item)
	}
	return id
}

func newModel(s sim.Scenario, p sim.Protocol, options []Option) *model {
	plan, opened := backstage.Open(s, maxLinks)
	m := &model{stage: stage{plan, opened.(handlers)}, protocol: p, views: map[uint32]any{}}
	m.search = search.Configure(&m.rules, options)
	if p == nil {
		fail("the protocol is nil")
	}
	m.admit()
	m.n, m.equal = len(m.stage.IDs), map[[2]uint32]bool{}
	_, isAtomic := backstage.Crashes(s)
	hasCrashes := m.budget.crashes > 0 || len(slices.Concat(m.stage.Crashes...)) > 0
	m.hasFaults, m.midway = hasCrashes || m.budget.partitions > 0, hasCrashes && !isAtomic
	m.codec = capture.New(m.stage.Timer, reflect.TypeFor[*sim.Ctx]())
	m.locals = make([]table[string, *local], m.n)
	m.queue(nil)
	_, _ = m.value(nil, capture.Copy) // nil can be captured
	groups := 0
	for _, p := range m.properties {
		m.needs |= p.needs
		if p.isLiveness() || p.when == within {
			m.needs |= needSteps
		}
		if p.when == leadsTo {
			groups++
			p.group = groups
			m.needs |= needOwed
		}
		if groups == 64 {
			fail("a search can have at most 63 properties of the kinds AtSomeTime and LeadsTo")
		}
		if p.prepare != nil {
			p.prepare(m)
		}
	}
	return m
}

// populate makes the initial state, and returns its nodes.
func (m *model) populate() []any {
	nodes, problem := m.makeNodes(max(2, m.n)) // what nodes share shows only where there are two
	m.name = sim.Protocol(func() sim.Node { return nodes[0].(sim.Node) }).Name()
	if m.rerun {
		m.protocol = backstage.Rerun(m.protocol).(sim.Protocol)
		for i := range nodes {
			nodes[i] = m.protocol()
		}
	}
	m.codec.Pin(nodes...)
	m.initial = make([]uint32, 1+m.n+len(m.stage.Links))
	g := global{budget: m.budget, failure: problem}
	for _, p := range m.properties {
		if p.when == leadsTo && p.cause == nil {
			g.owed |= 1 << p.group
		}
	}
	for i := range m.n {
		mem := &memory{node: nodes[i].(sim.Node)}
		mem.down = slices.Contains(m.stage.Crashes[i], 0)
		mem.doomed = slices.ContainsFunc(m.stage.Crashes[i], func(at int) bool { return at > 0 })
		if wakes := m.stage.WakeUps[i]; !mem.down {
			for _, at := range wakes {
				mem.agenda = append(mem.agenda, entry{wake, m.when(at)})
				mem.timers = append(mem.timers, timer{})
			}
			if len(wakes) > 0 && wakes[0] == 0 && !m.lateStarts {
				m.starters = append(m.starters, i)
			}
		}
		encoded, err := m.codec.Encode(nil, mem, capture.Exact)
		if err != nil {
			if g.failure.text == "" {
				g.failure = m.uncapturable(i, "state", err)
			}
			mem.node = nil
			encoded, _ = m.codec.Encode(nil, mem, capture.Exact)
		}
		m.initial[1+i] = m.local(i, encoded, mem.status)
	}
	g.starters = len(m.starters)
	m.initial[0] = m.globals.add(g, g)
	return nodes
}

// when returns a time as states hold it.
func (m *model) when(time int) int {
	if m.timed {
		return time
	}
	return 0
}

func (m *model) local(node int, encoded []byte, s status) uint32 {
	t := &m.locals[node]
	if id, ok := t.ids[string(encoded)]; ok {
		return id
	}
	l := &local{status: s, encoded: string(encoded)}
	m.bytes += 280 + 2*len(encoded)
	return t.add(l.encoded, l)
}

func (m *model) value(v any, mode capture.Mode) (uint32, error) {
	encoded, err := m.codec.Encode(m.scratch[0][:0], v, mode)
	m.scratch[0] = encoded
	if id, ok := m.values.ids[string(encoded)]; ok || err != nil {
		return id, err
	}
	key := string(encoded)
	m.bytes += 80 + len(key)
	return m.values.add(key, key), nil
}

// decode returns a new copy of a value.
func (m *model) decode(value uint32) any {
	return m.codec.Decode(m.values.items[value], capture.Style{})
}

func (m *model) restore(l *local, style capture.Style) *memory {
	return m.codec.Decode(l.encoded, style).(*memory)
}

// memoryOf returns a copy of a local that is shared, and only to be read.
func (m *model) memoryOf(l *local) *memory {
	if l.view == nil {
		l.view = m.restore(l, capture.Style{})
		m.bytes += 200 + len(l.encoded)
	}
	return l.view
}

// nodeOf returns the protocol's own node in a memory.
func (m *model) nodeOf(node int, mem *memory) sim.Node {
	if m.rerun {
		return m.stage.Inner(node, mem.node)
	}
	return mem.node
}

// view returns a copy of a value that is shared, and only to be read.
func (m *model) view(value uint32) any {
	v, ok := m.views[value]
	if !ok {
		v = m.decode(value)
		m.views[value] = v
	}
	return v
}

// shown returns the number of a timer's value, or of its type's name if only the node's memory can hold the value.
func (m *model) shown(value any) uint32 {
	id, err := m.value(value, capture.Copy)
	if err != nil {
		id, _ = m.value(sim.TypeName(value), capture.Copy)
	}
	return id
}

// index returns the place of a node in the scenario.
func (m *model) index(id int) int {
	i := slices.Index(m.stage.IDs, id)
	if i < 0 {
		fail("the scenario has no node %d", id)
	}
	return i
}

func (m *model) queue(letters []uint32) uint32 {
	key := m.scratch[0][:0]
	for _, l := range letters {
		key = binary.AppendUvarint(key, uint64(l))
	}
	m.scratch[0] = key
	if id, ok := m.queues.ids[string(key)]; ok {
		return id
	}
	m.bytes += 90 + len(key) + 4*cap(letters)
	return m.queues.add(string(key), letters)
}

// memory estimates the bytes that the tables hold.
func (m *model) memory() int {
	return m.bytes + 200*len(m.globals.items) + 64*(len(m.letters.items)+len(m.histories.items))
}
