package pipeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// randomProgram returns a program that ends. It uses few registers and addresses, so that hazards abound.
// It has loops, calls, branches on data, computed addresses, and faults on paths that are never taken.
func randomProgram(random *rand.Rand) Program {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	pick := func(names string) string { f := strings.Fields(names); return f[random.IntN(len(f))] }
	reg := func() string { return pick("t0 t0 t1 t1 t2 t3 zero") }
	labels := 0
	var block func(depth int, calls bool)
	block = func(depth int, calls bool) {
		for range 2 + random.IntN(8) {
			labels++
			switch l, kind := labels, random.IntN(12); {
			case kind < 3:
				line("%s %s, %s, %s", pick("add sub xor or slt sra mul mul div rem"), reg(), reg(), reg())
			case kind < 5:
				line("addi %s, %s, %d", reg(), reg(), random.IntN(20)-10)
			case kind < 7:
				line("%s %s, %d(%s)", pick("lw sw"), reg(), 4*random.IntN(2), pick("zero a0"))
			case kind == 7:
				line("andi a0, %s, 4", reg())
			case kind == 8 && depth < 2:
				line("%s %s, %s, l%d", pick("beq bne blt bgeu"), reg(), reg(), l)
				block(depth+1, calls)
				line("l%d:", l)
			case kind == 9 && depth < 2:
				line("li s%d, %d\nl%d:", depth, 1+random.IntN(4), l)
				block(depth+1, calls)
				line("addi s%d, s%[1]d, -1\nbnez s%[1]d, l%d", depth, l)
			case kind == 10 && calls:
				line("call f")
			case kind == 11:
				line("bge t1, t1, l%d\n%s t0, 1(t1)\nl%[1]d:", l, pick("lw sw jalr"))
			}
		}
	}
	line("j main\nf:")
	block(2, false)
	line("ret\nmain:")
	block(0, true)
	block(0, true)
	line("nop")
	return MustAssemble(text.String()).Set("t0", random.IntN(99)).Set("t1", -random.IntN(99)).Data("a0", 3, -5, 8)
}

// everyCPU returns each combination of the choices, with random sizes and times.
func everyCPU(random *rand.Rand) (cpus []CPU) {
	for flags := range 1 << 6 {
		has := func(bit int) bool { return flags>>bit&1 != 0 }
		for predictor := range NoPrediction + 1 {
			for _, width := range []int{1, 2 + random.IntN(7)} {
				c := CPU{
					NoForwarding: has(0), OutOfOrder: has(1), NoRenaming: has(2), SharedMemory: has(3),
					Predictor: predictor, Width: width,
					Window: random.IntN(20), MemoryPorts: random.IntN(3), Multipliers: random.IntN(3),
					MulCycles: random.IntN(4), DivCycles: random.IntN(4), LoadCycles: random.IntN(4),
				}
				if has(4) {
					c.Depth = 6 + random.IntN(6)
				}
				if has(5) {
					c.Targets = 1 + random.IntN(16)
				}
				cpus = append(cpus, c)
			}
		}
	}
	return cpus
}

func TestEveryCPUComputesWhatTheInterpreterDoes(t *testing.T) {
	var stalls [causes]int
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := randomProgram(random)
		want, ilp := p.Interpret(), p.ILP()
		for i, cpu := range everyCPU(random) {
			r := p.Run(cpu)
			if !r.Equal(want) || r.IPC() > min(ilp, float64(cpu.Width)) {
				t.Fatalf("seed %d: got %v, want %v\n%v\n%v", seed, r.State, want, p, r)
			}
			for cause, n := range r.Stalls {
				stalls[cause] += n
			}
			if i%25 == int(seed) {
				g := r.Diagram(random.IntN(r.Instructions), 20)
				for _, link := range g.Links {
					from, to := g.Cells[link.From], g.Cells[link.To]
					if to.Label != "EX" || from.Column+1 != to.Column || from.Row >= to.Row {
						t.Fatalf("seed %d: an arrow from %v to %v\n%v", seed, from, to, g)
					}
				}
			}
		}
	}
	for cause, n := range stalls {
		if n == 0 {
			t.Errorf("no %v was tested", Cause(cause))
		}
	}
}

// naiveCycles times the scalar pipeline as one does on paper: each instruction's EX follows from those before it.
func naiveCycles(p Program, cpu CPU) int {
	var ready [32]int
	ex, earliest := 0, cpu.Depth-2
	p.interpret(func(in *instruction, o outcome) {
		ex = max(ex+1, earliest, ready[in.rs1], ready[in.rs2])
		switch {
		case in.rd == 0:
		case cpu.NoForwarding:
			ready[in.rd] = ex + 3
		case in.class == load:
			ready[in.rd] = ex + 2
		default:
			ready[in.rd] = ex + 1
		}
		if in.class >= branch {
			earliest = ex + cpu.Depth - 2
		}
	})
	return ex + 2
}

func TestScalarTimesAgainstPaper(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := randomProgram(random)
		for i := range p.code { // a jump is decided early, which the paper method does not know
			if in := &p.code[i]; in.class == jump {
				in.class = indirect
			}
		}
		cpu := CPU{Depth: 5 + random.IntN(5), NoForwarding: seed%2 == 0, Predictor: NoPrediction}
		cpu.MulCycles, cpu.DivCycles = 1, 1
		r := p.Run(cpu)
		if want := naiveCycles(p, cpu); r.Cycles != want || want != formula(r) {
			t.Fatalf("seed %d: want %d cycles; stalls %v\n%v", seed, want, r.Stalls, r)
		}
	}
}

// formula is the textbook's time of a scalar pipeline: fill it, finish one instruction a cycle, and add the stalls.
func formula(r *Result) int {
	cycles := r.Instructions + r.CPU.Depth - 1
	for _, n := range r.Stalls[:InOrder] {
		cycles += n
	}
	return cycles
}

// This is the table in the lesson. Its program ends with a branch that most predictors get wrong.
func TestLessonTableFollowsTheFormula(t *testing.T) {
	p := program(`li t0, 100; outer: li t1, 5; inner: add a0, a0, t1; addi t1, t1, -1; bnez t1, inner
		addi t0, t0, -1; bnez t0, outer`)
	for cpu, want := range map[CPU]int{
		{Predictor: NoPrediction}:        3003,
		{}:                               2803,
		{Predictor: BackwardTaken}:       2504,
		{Predictor: OneBit}:              2605,
		{Predictor: TwoBit}:              2506,
		{Predictor: TwoBit, Targets: 16}: 2009,
	} {
		if r := p.Run(cpu); r.Cycles != want || formula(r) != want {
			t.Errorf("%v: %d cycles and stalls %v, want %d cycles", cpu, r.Cycles, r.Stalls, want)
		}
	}
}

func TestStallsAddUpOnEveryScalarCPU(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 2))
		p := randomProgram(random)
		last := len(p.code) - 1
		for _, cpu := range everyCPU(random) {
			if cpu.Width > 1 || cpu.OutOfOrder || cpu.NoRenaming {
				continue
			}
			// Two nops at the end absorb the extra cycles of a slow instruction.
			padded := p
			padded.code = append(slices.Clone(p.code), p.code[last])
			// Without its nop, the program may end with a branch.
			bare, quick := p, cpu
			bare.code = p.code[:last]
			quick.MulCycles, quick.DivCycles, quick.LoadCycles = 1, 1, 1
			for _, r := range []*Result{padded.Run(cpu), bare.Run(quick)} {
				if r.Cycles != formula(r) {
					t.Fatalf("seed %d: the stalls %v make %d cycles\n%v", seed, r.Stalls, formula(r), r)
				}
			}
		}
	}
}
