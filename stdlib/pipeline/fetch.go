package pipeline

// front is the state of fetch and prediction.
type front struct {
	pc       int32
	counters []int8 // of each branch; above 0 means taken
	targets  []target
	starved  int // the cycles for which the next op has waited for the memory
}

type target struct {
	valid    bool
	from, to int32
}

// nowhere is the pc while fetch waits for a branch.
const nowhere = -1

// fetch fills the first stage. It stops after a branch that it follows.
func (m *machine) fetch(c *cycle) {
	first, room := decode-stage(m.Depth-4), m.Width
	if c.behind == first {
		room -= c.level
	}
	if room > 0 && m.program.isCode(m.pc) && m.SharedMemory && c.ports > 0 {
		m.starved++
		m.diagram.beforeFetch(m.Cycles, stall{Structural, "the shared memory"})
		return
	}
	if m.pc == nowhere {
		m.diagram.beforeFetch(m.Cycles, stall{Control, "the branch"})
	}
	for ; room > 0 && m.program.isCode(m.pc); room-- {
		in, o := &m.program.code[m.pc/4], m.op(m.newest)
		*o = op{instruction: in, pc: m.pc, stage: first, leaves: m.Cycles + 1, starved: m.starved}
		o.producers = [2]int{m.writers[in.rs1], m.writers[in.rs2]}
		m.starved = 0
		if in.rd != 0 {
			m.writers[in.rd] = m.newest
		}
		m.newest++
		m.predict(o)
		m.diagram.add(o, m.Cycles)
		m.pc = o.followed
		if m.pc != o.pc+4 {
			return
		}
	}
}

func (m *machine) predict(o *op) {
	o.followed, o.decided = o.pc+4, o.class < branch
	switch {
	case o.decided:
		return
	case m.Predictor == NoPrediction:
		o.guess, o.followed = o.class == jump, nowhere
		return
	case o.class != branch, m.Predictor == Taken:
		o.guess = true
	case m.Predictor == BackwardTaken:
		o.guess = o.immediate <= o.pc
	default:
		o.guess = m.counters[o.pc/4] > 0
	}
	if o.guess && m.Targets > 0 {
		if t := m.target(o); t.valid && t.from == o.pc {
			o.followed = t.to
		}
	}
}

func (m *machine) target(o *op) *target { return &m.targets[int(o.pc/4)%m.Targets] }

// redirect acts on what the last cycle has found out about branches: the target in ID, or the real direction in EX.
func (m *machine) redirect() {
	for n := m.oldest; n < m.newest; n++ {
		switch o := m.op(n); {
		case o.stage < decode:
			return
		case o.decided:
		case o.stage == execute:
			o.decided = true
			m.learn(o)
			m.follow(n, o.next, m.Depth-3)
		case o.guess && o.class != indirect:
			m.follow(n, o.immediate, m.Depth-4)
		}
	}
}

func (m *machine) learn(o *op) {
	counter := &m.counters[o.pc/4]
	switch m.Predictor {
	case OneBit:
		*counter = int8(truth(o.taken))
	case TwoBit:
		*counter = max(-1, min(2, *counter+2*int8(truth(o.taken))-1))
	}
	if o.taken && m.Targets > 0 {
		*m.target(o) = target{true, o.pc, o.next}
	}
}

// follow makes sure that fetch goes on at pc after an op. If it has gone elsewhere, all later ops are flushed.
func (m *machine) follow(number int, pc int32, penalty int) {
	o := m.op(number)
	if o.followed == pc {
		return
	}
	o.followed, o.penalty = pc, penalty
	m.pc, m.starved = pc, 0
	m.Flushed += m.newest - number - 1
	for ; m.newest > number+1; m.newest-- {
		if r := m.op(m.newest - 1).row; r != nil {
			r.flushed = true
		}
	}
	m.diagram.redirected(o)
	m.writers = [32]int{}
	for n := m.oldest; n < m.newest; n++ {
		if rd := m.op(n).rd; rd != 0 {
			m.writers[rd] = n
		}
	}
}
