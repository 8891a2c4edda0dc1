package pipeline

import (
	"math/bits"
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A stage is where an instruction is. The stages of IF are the negative numbers.
type stage int8

const (
	decode stage = iota
	queued       // out of order only: between ID and EX
	execute
	access
	writeBack
)

// An op is an instruction in the pipeline.
type op struct {
	*instruction
	outcome // valid from EX on
	pc      int32
	stage   stage
	leaves  int // the first cycle in which it has finished its stage
	// producers holds the numbers of the ops whose results are its operands. That is the renaming.
	producers [2]int

	guess    bool  // taken
	followed int32 // where fetch went on after it
	decided  bool  // whether followed is known to be right
	penalty  int   // the cycles that fetch loses when followed has to be corrected
	starved  int   // the cycles for which its fetch waited for the shared memory

	enteredID, leftID int // the first cycle in ID, and the first after it

	stalls [causes]int32
	row    *row // in the diagram, or nil
}

// A machine runs a program. Ops are numbered in program order, and those from oldest up to newest are in flight.
type machine struct {
	CPU
	*Result
	ring           []op
	oldest, newest int
	writers        [32]int // the last op that writes each register
	front
	multipliers []int // the cycle from which each is free
	diagram     *recorder

	// The penalty and leftID of the op that retired last.
	lastPenalty, lastLeftID int
}

func newMachine(p Program, c CPU) *machine {
	c = c.complete()
	m := &machine{CPU: c, Result: &Result{State: p.start(), CPU: c, program: p}, oldest: 1, newest: 1}
	m.ring = make([]op, 1<<bits.Len(uint(c.Depth*c.Width+c.Window)))
	m.multipliers = make([]int, c.Multipliers)
	m.counters, m.targets = make([]int8, len(p.code)), make([]target, c.Targets)
	return m
}

func (m *machine) op(number int) *op { return &m.ring[number&(len(m.ring)-1)] }

func (m *machine) run() *Result {
	for m.step() {
	}
	return m.Result
}

// step simulates the next cycle, or reports that the program has ended.
func (m *machine) step() bool {
	m.redirect()
	for ; m.oldest < m.newest && m.op(m.oldest).stage == writeBack; m.oldest++ {
		m.retire(m.op(m.oldest))
	}
	if m.oldest == m.newest && m.pc == m.program.end() {
		return false
	}
	m.Cycles++
	if m.Cycles%1024 == 0 {
		interrupt.Check()
	}
	c := cycle{behind: writeBack}
	for n := m.oldest; n < m.newest; n++ {
		m.advance(n, &c)
	}
	m.fetch(&c)
	return true
}

// A cycle records what the older ops have taken in this cycle. Ops advance in order of age, the oldest first.
type cycle struct {
	behind       stage  // the earliest stage that an older op is in
	level        int    // how many older ops are in that stage
	window       int    // how many are past ID and before WB
	started      int    // how many have entered EX
	ports        int    // how many loads and stores have entered MEM
	storeUnknown bool   // an older store has not finished EX
	unread       uint32 // a bit for each register that an older op has yet to read
	unmade       uint32 // a bit for each register that an older op has yet to compute
}

// advance moves an op on if it can, and otherwise notes why not.
func (m *machine) advance(number int, c *cycle) {
	o := m.op(number)
	why := stall{cause: working}
	if m.Cycles >= o.leaves {
		next := o.stage + 1
		if next == queued {
			next = execute
		}
		wasInID := o.stage == decode
		why = m.obstacle(o, next, c)
		if why.cause == working {
			m.enter(o, next, c)
		} else {
			o.stalls[why.cause]++
			if wasInID && m.OutOfOrder && m.admits(c) {
				o.stage = queued
			}
		}
		if wasInID && o.stage != decode {
			o.leftID = m.Cycles
		}
	}
	if o.row != nil {
		m.diagram.mark(o, m.Cycles, why)
	}

	if o.stage < c.behind {
		c.behind, c.level = o.stage, 1
	} else if o.stage == c.behind {
		c.level++
	}
	if o.stage > decode && o.stage < writeBack {
		c.window++
	}
	if o.stage < execute {
		c.unread |= 1<<o.rs1 | 1<<o.rs2
	}
	if !m.computed(o) {
		c.unmade |= 1 << o.rd
		c.storeUnknown = c.storeUnknown || o.class == store
	}
}

// admits reports whether the next op may pass from ID into the window.
func (m *machine) admits(c *cycle) bool { return c.behind > decode && c.window < m.Window }

// computed reports whether an op's result has been worked out before this cycle.
func (m *machine) computed(o *op) bool {
	last := execute
	if o.class == load {
		last = access
	}
	return o.stage > last || o.stage == last && m.Cycles >= o.leaves
}

// obstacle says why an op cannot enter the next stage, if it cannot.
func (m *machine) obstacle(o *op, next stage, c *cycle) stall {
	inOrder := !m.OutOfOrder || next <= decode || next == writeBack
	stageIsFull := inOrder && c.behind == next && c.level == m.Width
	switch {
	case inOrder && c.behind < next, o.stage == decode && c.behind <= decode:
		return stall{cause: InOrder}
	case next == execute:
		return m.obstacleToExecute(o, c, stageIsFull)
	case next == access && o.class == load && c.storeUnknown:
		return stall{Data, "the address of an earlier store"}
	case next == access && o.usesMemory() && c.ports == m.MemoryPorts:
		return stall{Structural, "a memory port"}
	case stageIsFull:
		return stall{cause: InOrder}
	}
	return stall{cause: working}
}

// obstacleToExecute says why an op cannot enter EX, if it cannot.
func (m *machine) obstacleToExecute(o *op, c *cycle, stageIsFull bool) stall {
	if o.stage == decode && m.OutOfOrder && !m.admits(c) {
		return stall{Structural, "a place in the window"}
	}
	if why := m.operands(o, c); why.cause != working {
		return why
	}
	needsMultiplier := o.class == multiply || o.class == divide
	if needsMultiplier && slices.Min(m.multipliers) > m.Cycles {
		return stall{Structural, "a multiplier"}
	}
	if c.started == m.Width || stageIsFull {
		return stall{Structural, "room in EX"}
	}
	return stall{cause: working}
}

// operands says why an op's registers are not ready, if they are not.
func (m *machine) operands(o *op, c *cycle) stall {
	for i, n := range o.producers {
		if p := m.op(n); n >= m.oldest && (m.NoForwarding || !m.computed(p)) {
			name := registerNames[[2]uint8{o.rs1, o.rs2}[i]]
			if p.class == load {
				return stall{LoadUse, name}
			}
			return stall{Data, name}
		}
	}
	inUse := (c.unread|c.unmade)>>o.rd&1 != 0
	if m.OutOfOrder && m.NoRenaming && o.rd != 0 && inUse {
		return stall{Name, registerNames[o.rd]}
	}
	return stall{cause: working}
}

func (m *machine) enter(o *op, next stage, c *cycle) {
	cycles := 1
	switch {
	case next == decode:
		o.enteredID = m.Cycles
	case next == execute:
		c.started++
		o.outcome = o.execute(o.pc, m.operand(o, 0, o.rs1), m.operand(o, 1, o.rs2))
		if o.class == multiply || o.class == divide {
			cycles = m.MulCycles
			if o.class == divide {
				cycles = m.DivCycles
			}
			m.multipliers[slices.Index(m.multipliers, slices.Min(m.multipliers))] = m.Cycles + cycles
		}
	case next == access && o.usesMemory():
		c.ports++
		if o.class == load {
			o.value, cycles = m.load(o), m.LoadCycles
		}
	}
	o.stage, o.leaves = next, m.Cycles+cycles
}

// operand takes a value from the op that made it, or from the register if that op has retired.
func (m *machine) operand(o *op, i int, register uint8) int32 {
	if o.producers[i] < m.oldest {
		return m.registers[register]
	}
	p := m.op(o.producers[i])
	if o.row != nil && p.row != nil {
		o.row.forwarded, o.row.started = append(o.row.forwarded, p.row), m.Cycles
	}
	return p.value
}

// load takes a word from the last store before it that is still in flight, or else from the memory.
func (m *machine) load(o *op) (value int32) {
	if isWord(o.address) { // on a wrong path it may be anything
		value = m.memory[o.address/4]
	}
	for n := m.oldest; m.op(n) != o; n++ {
		if s := m.op(n); s.class == store && s.address == o.address {
			value = s.value
		}
	}
	return value
}

func (m *machine) retire(o *op) {
	m.commit(&m.program, o.instruction, o.outcome)
	for cause, n := range o.stalls {
		m.Stalls[cause] += int(n)
	}
	// Fetch may have been late with this op. That costs only the cycles for which ID then stood empty:
	// none while the op before was stalled there anyway, and none after the last op of the program.
	empty := max(0, o.enteredID-m.lastLeftID)
	control := min(empty, m.lastPenalty)
	m.Stalls[Control] += control
	m.Stalls[Structural] += min(empty-control, o.starved)
	m.lastPenalty, m.lastLeftID = o.penalty, o.leftID

	if o.class == branch {
		m.Branches++
		if o.guess != o.taken && m.Predictor != NoPrediction {
			m.Mispredictions++
		}
	}
}
