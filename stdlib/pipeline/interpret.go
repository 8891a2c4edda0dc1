package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A State is the registers and the memory.
type State struct {
	// Instructions counts those that have been completed.
	Instructions int

	registers [32]int32
	memory    []int32
	labels    map[string]label
}

func (p *Program) start() State {
	s := State{registers: p.registers, memory: make([]int32, MemorySize/4), labels: p.labels}
	copy(s.memory, p.data)
	return s
}

// Register returns the value of a register, such as "a0" or "x10".
func (s State) Register(name string) int { return int(s.registers[mustRegister(name)]) }

// Address returns the address of a label.
func (s State) Address(name string) int {
	l, ok := s.labels[name]
	if !ok {
		fail("there is no label %q", name)
	}
	return int(l.address)
}

// Words returns n words of the memory, from an address on.
func (s State) Words(address, n int) []int {
	if address < 0 || address%4 != 0 || n < 0 || n > (MemorySize-address)/4 || address > MemorySize {
		fail("there are no %d words at address %d: words are at multiples of 4 below %d", n, address, MemorySize)
	}
	words := make([]int, n)
	for i := range words {
		words[i] = int(s.memory[address/4+i])
	}
	return words
}

// Equal reports whether two runs did as many instructions, and left the same registers and memory.
func (s State) Equal(t State) bool {
	return s.Instructions == t.Instructions && s.registers == t.registers && slices.Equal(s.memory, t.memory)
}

// String lists the registers that are not zero, except ra and sp.
func (s State) String() string {
	text := fmt.Sprint(s.Instructions, " instructions")
	for r := sp + 1; r < len(s.registers); r++ {
		if s.registers[r] != 0 {
			text += fmt.Sprintf(", %s = %d", registerNames[r], s.registers[r])
		}
	}
	return text
}

func isWord(address int32) bool { return uint32(address) < MemorySize && address%4 == 0 }

func (p *Program) isCode(pc int32) bool { return pc >= 0 && pc < p.end() && pc%4 == 0 }

// commit makes an instruction's outcome part of the state, or panics with its fault. A load's value is in the outcome.
func (s *State) commit(p *Program, in *instruction, o outcome) {
	s.Instructions++
	if s.Instructions%(1<<12) == 0 {
		interrupt.Check()
	}
	switch limit := cmp.Or(p.limit, DefaultLimit); {
	case s.Instructions > limit:
		in.fault("the program has not ended after the limit of %d instructions; its Limit method sets another", limit)
	case in.usesMemory() && !isWord(o.address):
		in.fault("there is no word at address %d: words are at multiples of 4 below %d", o.address, MemorySize)
	case o.next != p.end() && !p.isCode(o.next):
		in.fault("there is no instruction at address %d", o.next)
	case in.class == store:
		s.memory[o.address/4] = o.value
	case in.rd != 0:
		s.registers[in.rd] = o.value
	}
}

// Interpret runs the program one instruction after the other, with no pipeline.
func (p Program) Interpret() State { return p.interpret(func(*instruction, outcome) {}) }

func (p *Program) interpret(done func(*instruction, outcome)) State {
	s := p.start()
	for pc := int32(0); pc != p.end(); {
		in := &p.code[pc/4]
		o := in.execute(pc, s.registers[in.rs1], s.registers[in.rs2])
		if in.class == load && isWord(o.address) {
			o.value = s.memory[o.address/4]
		}
		s.commit(p, in, o)
		done(in, o)
		pc = o.next
	}
	return s
}

// ILP returns the program's ideal instruction-level parallelism: the number of instructions that it runs, divided by
// the longest chain of true dependences among them. That is the IPC of a processor with unlimited width and renaming,
// perfect prediction, and one cycle for every instruction.
func (p Program) ILP() float64 {
	var registers [32]int // the length of the chain behind each value
	memory, longest := make([]int, MemorySize/4), 1
	s := p.interpret(func(in *instruction, o outcome) {
		chain := 1 + max(registers[in.rs1], registers[in.rs2])
		switch in.class {
		case load:
			chain = max(chain, 1+memory[o.address/4])
		case store:
			memory[o.address/4] = chain
		}
		if in.rd != 0 {
			registers[in.rd] = chain
		}
		longest = max(longest, chain)
	})
	return float64(s.Instructions) / float64(longest)
}
