package pipeline

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// Each text runs with a1 = -7 and a2 = 2, and leaves its answer in a0.
var meanings = map[string]int{
	"add a0, a1, a2": -5, "sub a0, a1, a2": -9, "and a0, a1, a2": 0, "or a0, a1, a2": -5, "xor a0, a1, a1": 0,
	"sll a0, a1, a2": -28, "srl a0, a1, a2": 1<<30 - 2, "sra a0, a1, a2": -2, "sll a0, a2, a1": 1 << 26,
	"slt a0, a1, a2": 1, "sltu a0, a1, a2": 0, "slti a0, a1, -6": 1, "sltiu a0, a2, -1": 1,
	"addi x10, x11, 0x10": 9, "andi a0, a1, 15": 9, "ori a0, a2, 3": 3, "xori a0, a2, 3": 1,
	"slli a0, a2, 30": -1 << 31, "srli a0, a1, 31": 1, "srai a0, a1, 31": -1,
	"lui a0, 0xfffff": -4096, "li a0, 0xffffffff": -1,
	"mul a0, a1, a2": -14, "div a0, a1, a2": -3, "rem a0, a1, a2": -1, "div a0, a1, zero": -1, "rem a0, a1, zero": -7,
	"li t0, -1; slli t1, a2, 30; div a0, t1, t0": -1 << 31,
	"mv a0, a1": -7, "neg a0, a1": 7, "not a0, a1": 6, "seqz a0, a1": 0, "snez a0, a1": 1, "li zero, 4; MV A0, X0": 0,
	"sw a1, -4(sp); lw a0, -4(sp)":                          -7,
	".data; .space 6; v: .word 4, v; .text; la a0, v":       8,
	"la t0, v; lw a0, 4(t0); v: .word 4, w; w: .word 5":     8,
	"jal a0, on; nop; on:":                                  4,
	"call f; j end; f: li a0, 3; ret; end:":                 3,
	"la t0, on; jalr a0, 1(t0); li a0, 0; on:":              8,
	"la t0, on; jalr t0; nop; on: mv a0, ra":                8,
	"li a0, 1; ret; li a0, 2":                               1,
	"\ufeffé: li\u00a0a0,5 # five\r\n// and\raddi a0,a0,+1": 6,
}

func TestMeanings(t *testing.T) {
	run := func(text string) int { return program(text).Set("a1", -7).Set("a2", 2).Interpret().Register("a0") }
	for text, want := range meanings {
		if got := run(text); got != want {
			t.Errorf("%s gives %d, want %d", text, got, want)
		}
	}
	for name, want := range map[string][3]int{ // whether it falls through for less, equal and greater
		"beq": {1, 0, 1}, "bne": {0, 1, 0}, "blt": {0, 1, 1}, "bge": {1, 0, 0}, "bgt": {1, 1, 0}, "ble": {0, 0, 1},
	} {
		for i, operands := range []string{" a1, a2", " a1, a1", " a2, a1"} {
			const rest = ", on; li a0, 1; on:"
			if run(name+operands+rest) != want[i] || run(name+"z "+[]string{"a1", "zero", "a2"}[i]+rest) != want[i] {
				t.Errorf("%s or its z form is wrong for%s", name, operands)
			}
			if name != "beq" && name != "bne" && run(name+"u"+operands+rest) != want[2-i] {
				t.Errorf("%su is wrong for%s", name, operands)
			}
		}
	}
}

func TestDataLeavesTheProgramAsItIs(t *testing.T) {
	p := program("v: .word 1, 2, 3; lw t0, 4(a0); sw t0, (zero)")
	one, other := p.Data("a0", 5, 6), p.Data("a0", 7, 8)
	s := one.Run(CPU{})
	if !slices.Equal(s.Words(s.Address("v"), 5), []int{6, 2, 3, 5, 6}) ||
		other.Interpret().String() != "2 instructions, t0 = 8, a0 = 12" {
		t.Error(s.Words(0, 5), other.Interpret())
	}
	if got := program("a: nop; j a; b:").String(); got != "a:\n     0  nop\n     4  j a\nb:" {
		t.Errorf("%q", got)
	}
}

var mistakes = map[string]string{
	"nop\n  adx t0, t1, t2":  `line 2, column 3: there is no instruction "adx" (did you mean add?)`,
	"add t0, t1, t9":         `line 1, column 13: expected a register, but found "t9"`,
	"add t0, t1, 5":          `column 13: expected a register, but found "5"; use an instruction for numbers`,
	"lw t0, a0":              `column 8: expected an address, but found "a0"; write 0(a0)`,
	"lw $t0, 0($a0)":         "column 4: this is RISC-V",
	"add t0, t1  # why":      "column 11: add needs 3 operands, but has 2",
	"add t0 t1 t2":           `column 8: expected ",", but found "t1"`,
	"mv t0, t1, t2":          `column 10: expected the end of the line, but found ","`,
	"addi t0, t1, 2048":      `column 14: "2048" is out of range: it must be from -2048 to 2047`,
	"addi t0, t1, t2":        `column 14: expected a number, but found "t2"`,
	"addi t0, t1, −1":        "column 14: the character U+2212 '−' has no meaning here",
	"lw t0, 4(a0":            `column 12: expected ")", but found the end of the line`,
	"li a7, 10\necall":       `line 2, column 1: there is no instruction "ecall" here: a program ends`,
	"ld t0, 0(a0)":           "use lw",
	"loop: j lop":            `column 9: there is no label "lop" (did you mean loop?)`,
	"j 8":                    "column 3: expected a label",
	"é: nop\né: nop":         `line 2, column 1: the label "é" is defined twice`,
	"j v\nv: .word 1":        "column 3: \"v\" is a label of data",
	".space 65536\n.word 1":  "line 2, column 1: the data do not fit",
	"li x32, 1":              "column 4: expected a register",
	"li t0, 4294967296":      "column 8: \"4294967296\" is out of range",
	"# nothing":              "the program has no instructions",
	"\xff":                   "U+FFFD",
	"jalr t0, t1, 0, 0, 0,0": "column 10: expected an address",
}

func TestMistakesHaveTheirPlace(t *testing.T) {
	for text, want := range mistakes {
		if _, err := Assemble(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	_, err := Assemble(strings.Repeat("nop\n", MaxText))
	if err == nil || !strings.Contains(err.Error(), "the limit is") {
		t.Errorf("a huge text gives %v", err)
	}
}

// FuzzAssemble wants an error with a place, or else a program that does the same on a pipeline as in the interpreter.
func FuzzAssemble(f *testing.F) {
	for text := range meanings {
		f.Add(strings.ReplaceAll(text, ";", "\n"))
	}
	for text := range mistakes {
		f.Add(text)
	}
	f.Add(nested)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := Assemble(text)
		if e := (*Error)(nil); errors.As(err, &e) && e.Line > 0 && e.Column > 0 && e.Column <= len(text)+1 {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		p = p.Limit(300)
		var want, got State
		wantFault := panicOf(func() { want = p.Interpret() })
		fault := panicOf(func() {
			got = newMachine(p, CPU{Width: 2, OutOfOrder: true, Predictor: TwoBit, Targets: 2}).run().State
		})
		if fault != wantFault || strings.HasPrefix(fault, "runtime error") || !got.Equal(want) {
			t.Fatalf("got %v, %s; want %v, %s", got, fault, want, wantFault)
		}
	})
}

func TestCompareShowsTheStallsThatOccur(t *testing.T) {
	p := MustAssemble("li t0, 2\nloop: addi t0, t0, -1\nbnez t0, loop")
	got := p.Compare(CPU{}, CPU{NoForwarding: true, Predictor: TwoBit}).CSV()
	const want = "processor,cycles,IPC,data stalls,control stalls,mispredicted,flushed\n\"5 stages, not taken\","
	if !strings.HasPrefix(got, want) {
		t.Errorf("got %s", got)
	}
}
