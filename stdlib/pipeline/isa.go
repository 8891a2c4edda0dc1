package pipeline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// An instruction reads registers rs1 and rs2 and writes rd.
// An operand that it does not use is register 0, which is always zero.
type instruction struct {
	class        class
	operate      func(a, b int32) int32 // for a branch, 1 means taken
	rd, rs1, rs2 uint8
	immediate    int32 // added to the value of rs2; an offset; or a target
	text         string
	line, column int
}

// A class says what an instruction does, and which units it needs.
type class uint8

const (
	arithmetic class = iota
	multiply
	divide
	load
	store
	branch
	jump     // to a label
	indirect // to the address in a register
)

// An outcome is what an instruction works out from its operands, without the memory.
type outcome struct {
	value   int32 // for rd, or to store
	address int32 // of a load or store
	next    int32 // the instruction that follows
	taken   bool
}

func (in *instruction) execute(pc, a, b int32) outcome {
	switch in.class {
	case load, store:
		return outcome{value: b, address: a + in.immediate, next: pc + 4}
	case branch:
		if in.operate(a, b) == 0 {
			return outcome{next: pc + 4}
		}
		fallthrough
	case jump:
		return outcome{value: pc + 4, next: in.immediate, taken: true}
	case indirect:
		return outcome{value: pc + 4, next: (a + in.immediate) &^ 1, taken: true}
	}
	return outcome{value: in.operate(a, b+in.immediate), next: pc + 4}
}

func (in *instruction) usesMemory() bool { return in.class == load || in.class == store }

func (in *instruction) fault(format string, args ...any) {
	panic(&Error{in.line, in.column, in.text + ": " + fmt.Sprintf(format, args...)})
}

// A form is how a mnemonic is written. Its operands are a letter each:
//
//	d s t   rd, rs1, rs2      i   12 bits, signed   h   a shift    u   the upper 20 bits
//	m       offset(rs1)       w   a word or label   l   a label in the code
type form struct {
	operands string
	instruction
}

func truth(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

func add(a, b int32) int32      { return a + b }
func sub(a, b int32) int32      { return a - b }
func and(a, b int32) int32      { return a & b }
func or(a, b int32) int32       { return a | b }
func xor(a, b int32) int32      { return a ^ b }
func sll(a, b int32) int32      { return a << (b & 31) }
func srl(a, b int32) int32      { return int32(uint32(a) >> (b & 31)) }
func sra(a, b int32) int32      { return a >> (b & 31) }
func mul(a, b int32) int32      { return a * b }
func equal(a, b int32) int32    { return truth(a == b) }
func unequal(a, b int32) int32  { return truth(a != b) }
func less(a, b int32) int32     { return truth(a < b) }
func notLess(a, b int32) int32  { return truth(a >= b) }
func below(a, b int32) int32    { return truth(uint32(a) < uint32(b)) }
func notBelow(a, b int32) int32 { return truth(uint32(a) >= uint32(b)) }

// In RISC-V, division by zero is no fault.
func div(a, b int32) int32 {
	if b == 0 {
		return -1
	}
	return a / b
}

func rem(a, b int32) int32 {
	if b == 0 {
		return a
	}
	return a % b
}

const ra, sp = 1, 2

// forms returns the ways to write each mnemonic. Every pseudo-instruction is one instruction here, li and la too.
var forms = sync.OnceValue(func() map[string][]form {
	all := map[string][]form{}
	define := func(name, operands string, in instruction) { all[name] = append(all[name], form{operands, in}) }
	each := func(operands string, c class, operations map[string]func(a, b int32) int32) {
		for name, f := range operations {
			define(name, operands, instruction{class: c, operate: f})
		}
	}
	type table = map[string]func(a, b int32) int32
	each("dst", arithmetic, table{"add": add, "sub": sub, "and": and, "or": or, "xor": xor})
	each("dst", arithmetic, table{"sll": sll, "srl": srl, "sra": sra, "slt": less, "sltu": below})
	each("dsi", arithmetic, table{"addi": add, "andi": and, "ori": or, "xori": xor, "slti": less, "sltiu": below})
	each("dsh", arithmetic, table{"slli": sll, "srli": srl, "srai": sra})
	each("du", arithmetic, table{"lui": add})
	each("dw", arithmetic, table{"li": add, "la": add})
	each("ds", arithmetic, table{"mv": add, "seqz": equal, "snez": unequal})
	each("dt", arithmetic, table{"neg": sub})
	each("", arithmetic, table{"nop": add})
	each("dst", multiply, table{"mul": mul})
	each("dst", divide, table{"div": div, "rem": rem})
	each("stl", branch, table{"beq": equal, "bne": unequal, "blt": less, "bge": notLess})
	each("stl", branch, table{"bltu": below, "bgeu": notBelow})
	each("tsl", branch, table{"bgt": less, "ble": notLess, "bgtu": below, "bleu": notBelow})
	each("sl", branch, table{"beqz": equal, "bnez": unequal, "bltz": less, "bgez": notLess})
	each("tl", branch, table{"bgtz": less, "blez": notLess})
	define("not", "ds", instruction{operate: xor, immediate: -1})
	define("lw", "dm", instruction{class: load})
	define("sw", "tm", instruction{class: store})
	define("j", "l", instruction{class: jump})
	define("jal", "dl", instruction{class: jump})
	define("jal", "l", instruction{class: jump, rd: ra})
	define("call", "l", instruction{class: jump, rd: ra})
	define("jalr", "dm", instruction{class: indirect})
	define("jalr", "dsi", instruction{class: indirect})
	define("jalr", "s", instruction{class: indirect, rd: ra})
	define("jr", "s", instruction{class: indirect})
	define("ret", "", instruction{class: indirect, rs1: ra})
	return all
})

var registerNames = []string{
	"zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5",
	"a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
}

const registerHint = "the registers are x0 to x31, or zero, ra, sp, gp, tp, t0 to t6, s0 to s11 and a0 to a7"

func registerNumber(name string) (uint8, bool) {
	name = strings.ToLower(name)
	if name == "fp" {
		name = "s0"
	}
	if digits, ok := strings.CutPrefix(name, "x"); ok {
		n, err := strconv.ParseUint(digits, 10, 5)
		return uint8(n), err == nil
	}
	n := slices.Index(registerNames, name)
	return uint8(n), n >= 0
}

func mustRegister(name string) uint8 {
	r, ok := registerNumber(name)
	if !ok {
		fail("there is no register %q; %s", name, registerHint)
	}
	return r
}
