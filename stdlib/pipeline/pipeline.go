// Package pipeline runs a small subset of RISC-V on pipelined processors, cycle by cycle.
//
//	p := pipeline.MustAssemble(`
//		lw   t0, 0(a0)
//		addi t0, t0, 1
//	`)
//	p.Run(pipeline.CPU{})                           // the five-stage pipeline; the result draws its diagram
//	p.Run(pipeline.CPU{Width: 2, OutOfOrder: true}) // another
//	p.Interpret()                                   // no pipeline: what every processor must compute
//
// The processors really compute. Values are forwarded, wrong paths are fetched and run, and only an instruction
// that retires changes a register or the memory.
//
// Running panics with an [*Error] if the program goes wrong. If the [CPU] is impossible, the error names the field.
package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The limits of a program.
const (
	// MemorySize is the number of bytes of data. Instructions are in a memory of their own.
	MemorySize = 1 << 16
	// DefaultLimit is how many instructions may run, unless [Program.Limit] says otherwise.
	DefaultLimit = 1_000_000
	// MaxText is the most bytes of assembly text.
	MaxText = 1 << 20
)

// A Program is assembled code with its input. Its methods return a changed copy.
//
// It starts at its first instruction, and ends when it runs off its last, or returns there with ret.
// Registers start at 0, except sp, which is the end of the memory, and ra, which is the end of the code.
type Program struct {
	code      []instruction
	labels    map[string]label
	registers [32]int32
	data      []int32 // the start of the memory
	limit     int
}

type label struct {
	address int32
	data    bool
}

// An Error is a mistake in a program's text, or a fault of the instruction there. Lines and columns count from 1.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	return fmt.Sprintf("pipeline: line %d, column %d: %s", e.Line, e.Column, e.Message)
}

func fail(format string, args ...any) { panic(fmt.Errorf("pipeline: "+format, args...)) }

// MustAssemble is [Assemble], but panics with the error.
func MustAssemble(text string) Program {
	p, err := Assemble(text)
	if err != nil {
		panic(err)
	}
	return p
}

// Set returns p with a first value for a register.
func (p Program) Set(register string, value int) Program {
	r := mustRegister(register)
	if r == 0 {
		fail("%s is always 0", register)
	}
	p.registers[r] = mustWord(value)
	return p
}

// Data returns p with words added to its data, and with their address in a register.
func (p Program) Data(register string, words ...int) Program {
	if len(p.data)+len(words) > MemorySize/4 {
		fail("%d more words do not fit in the memory of %d bytes", len(words), MemorySize)
	}
	p = p.Set(register, 4*len(p.data))
	p.data = slices.Clip(p.data)
	for _, w := range words {
		p.data = append(p.data, mustWord(w))
	}
	return p
}

// Limit returns p with another bound on the number of instructions that run.
func (p Program) Limit(instructions int) Program {
	if instructions < 1 {
		fail("the limit is %d, but must be positive", instructions)
	}
	p.limit = instructions
	return p
}

// String lists the instructions with their addresses.
func (p Program) String() string {
	names := map[int32]string{}
	for _, name := range slices.Sorted(maps.Keys(p.labels)) {
		if l := p.labels[name]; !l.data {
			names[l.address] += name + ":\n"
		}
	}
	var text []byte
	for i, in := range p.code {
		text = fmt.Appendf(text, "%s%6d  %s\n", names[int32(4*i)], 4*i, in.text)
	}
	return strings.TrimSuffix(string(text)+names[p.end()], "\n")
}

// end is the address after the last instruction.
func (p *Program) end() int32 { return int32(4 * len(p.code)) }

func mustWord(value int) int32 {
	if !fitsWord(int64(value)) {
		fail("%d does not fit in 32 bits", value)
	}
	return int32(value)
}

// fitsWord takes signed and unsigned numbers.
func fitsWord(value int64) bool { return value >= -1<<31 && value < 1<<32 }
