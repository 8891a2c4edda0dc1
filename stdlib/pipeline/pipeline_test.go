package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// program takes semicolons for line ends.
func program(text string) Program { return MustAssemble(strings.ReplaceAll(text, ";", "\n")) }

func independent(n int) Program {
	var text string
	for i := range n {
		text += fmt.Sprintf("li x%d, %d;", 5+i%20, i)
	}
	return program(text)
}

func TestIndependentInstructions(t *testing.T) {
	for _, n := range []int{1, 2, 7, 100} {
		for cpu, want := range map[CPU]int{
			{}: n + 4, {NoForwarding: true}: n + 4, {OutOfOrder: true}: n + 4, {Depth: 14}: n + 13,
			{Width: 4}: (n+3)/4 + 4, {Width: 4, OutOfOrder: true}: (n+3)/4 + 4,
		} {
			if r := independent(n).Run(cpu); r.Cycles != want || r.ILP() != float64(n) {
				t.Errorf("%d instructions, %v: %s, want %d cycles", n, cpu, r.summary(), want)
			}
		}
	}
}

func TestHazards(t *testing.T) {
	const (
		pair  = "add t0, a0, a1; sub t1, t0, a1"
		use   = "lw t0, (a0); add t1, t0, t0"
		taken = "beqz zero, on; nop; nop; on: nop"
	)
	for _, c := range []struct {
		text   string
		cpu    CPU
		cause  Cause
		stalls int
	}{
		{pair, CPU{NoForwarding: true}, Data, 2},
		{pair, CPU{}, Data, 0},
		{"add t0, a0, a1; nop; sub t1, t0, a1", CPU{NoForwarding: true}, Data, 1},
		{"add zero, a0, a1; sub t1, zero, a1", CPU{NoForwarding: true}, Data, 0},
		{use, CPU{}, LoadUse, 1},
		{use, CPU{NoForwarding: true}, LoadUse, 2},
		{use, CPU{LoadCycles: 4}, LoadUse, 4},
		{"lw t0, (a0); nop; add t1, t0, t0", CPU{}, LoadUse, 0},
		{"lw t0, (a0); nop; nop; nop", CPU{SharedMemory: true}, Structural, 1},
		{"lw t0, (a0); nop; nop; nop", CPU{}, Structural, 0},
		{"mul t0, a0, a0; nop", CPU{}, Structural, 2},
		{taken, CPU{}, Control, 2},
		{taken, CPU{Depth: 10}, Control, 7},
		{taken, CPU{Depth: 20}, Control, 17},
		{taken, CPU{Predictor: Taken}, Control, 1},
		{"bnez zero, on; nop; on: nop", CPU{}, Control, 0},
		{"bnez zero, on; nop; on: nop", CPU{Predictor: NoPrediction}, Control, 2},
		{"j on; nop; on: nop", CPU{}, Control, 1},
		{"beqz zero, on; nop; on:", CPU{}, Control, 0},
	} {
		r := program(c.text).Run(c.cpu)
		if r.Stalls[c.cause] != c.stalls || r.Cycles != r.Instructions+r.CPU.Depth-1+c.stalls {
			t.Errorf("want %d for %v:\n%v", c.stalls, c.cause, r)
		}
	}
}

const nested = `
	li t0, 10
outer:	li t1, 5
inner:	addi t1, t1, -1
	bnez t1, inner
	addi t0, t0, -1
	bnez t0, outer
	nop`

func TestPredictors(t *testing.T) {
	// The inner branch is taken 4 times in 5, and the outer 9 times in 10.
	mispredictions := map[Predictor]int{
		NotTaken: 49, Taken: 11, BackwardTaken: 11, OneBit: 22, TwoBit: 13, NoPrediction: 0,
	}
	for predictor, want := range mispredictions {
		if r := program(nested).Run(CPU{Predictor: predictor}); r.Mispredictions != want || r.Branches != 60 {
			t.Errorf("%v: %d of %d wrong, want %d", predictor, r.Mispredictions, r.Branches, want)
		}
	}
	for targets, want := range map[int]int{0: 13*2 + 47, 16: 13 * 2, 1: 13*2 + 9 + 8} {
		r := program(nested).Run(CPU{Predictor: TwoBit, Targets: targets})
		if r.Stalls[Control] != want || r.Cycles != r.Instructions+4+want {
			t.Errorf("%d targets: %d cycles lost, want %d; %s", targets, r.Stalls[Control], want, r.summary())
		}
	}
}

func TestWrongPathChangesNothing(t *testing.T) {
	p := program("li a1, 1; div t0, a1, a1; bnez t0, end; sw a1, (zero); lw t1, -4(zero); li a1, 9; jr a1; end: nop")
	r := p.Run(CPU{OutOfOrder: true, Width: 2})
	rowOfStore := strings.Split(r.String(), "\n")[5]
	if !r.Equal(p.Interpret()) || r.Words(0, 1)[0] != 0 || !strings.Contains(rowOfStore, "MEM") {
		t.Errorf("the store should run, and leave no trace:\n%v", r)
	}
}

func TestOrderAndRenaming(t *testing.T) {
	p := program(strings.Repeat("lw t0, (a0); addi t0, t0, 1; add a1, a1, t0;", 20))
	cpu := CPU{Width: 2, LoadCycles: 5}
	inOrder := p.Run(cpu)
	cpu.OutOfOrder = true
	renamed := p.Run(cpu)
	cpu.NoRenaming = true
	named := p.Run(cpu)
	onlyRenamingIsFast := renamed.IPC() >= 1.3 && named.IPC() <= 0.6 && inOrder.IPC() <= 0.6
	if !onlyRenamingIsFast || named.Stalls[Name] == 0 || renamed.Stalls[Name] != 0 {
		t.Error(inOrder.IPC(), named.IPC(), renamed.IPC())
	}
	if got := p.ILP(); got != 60.0/22 {
		t.Errorf("the ILP is %v", got)
	}
	if got := program("li t0, 1; sw t0, (a0); lw t1, (a0); lw t2, 4(a0)").ILP(); got != 4.0/3 {
		t.Errorf("through memory the ILP is %v", got)
	}
}

func TestDiagram(t *testing.T) {
	r := program("lw t0, (a0); beqz t0, on; li t1, 1; on: li t2, 2").Run(CPU{})
	const want = `5 stages: 5 rows, 10 columns
cycle        1   2   3   4     5   6    7   8   9    10
lw t0, (a0)  IF  ID  EX  MEM   WB
beqz t0, on      IF  ID  load  EX  MEM  WB               waits 1 for t0; mispredicted: it is taken
li t1, 1             IF  .     ID                        flushed
li t2, 2                       IF                        flushed
li t2, 2                           IF   ID  EX  MEM  WB
3 instructions in 10 cycles, IPC 0.30, ideal ILP 1.50.`
	if r.String() != want {
		t.Errorf("got\n%v", r)
	}
	g := r.Diagram(0, 2)
	if len(g.Links) != 1 || g.Cells[g.Links[0].From].Label != "MEM" || g.Cells[g.Links[0].To].Label != "EX" {
		t.Errorf("the arrows are %v", g.Links)
	}
	if g := r.Diagram(4, 9); !slices.Equal(g.Columns, []string{"6", "7", "8", "9", "10"}) {
		t.Errorf("got\n%v", g)
	}
}

func TestVectorLanes(t *testing.T) {
	got := []int{AVX.Lanes(64), AVX2.Lanes(32), AVX512.Lanes(64), AVX512.Lanes(32)}
	if !slices.Equal(got, []int{4, 8, 8, 16}) {
		t.Error(got)
	}
}

func panicOf(f func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	f()
	return ""
}

func TestFaultsAreNamed(t *testing.T) {
	const endless = "line 2, column 5: j a: the program has not ended after the limit of 1000000 instructions"
	for want, p := range map[string]Program{
		endless:                   program("nop; a: j a"),
		"limit of 2 instructions": program("nop; nop; nop").Limit(2),
		"line 1, column 1: lw a0, 2(a0): there is no word at": program("lw a0, 2(a0)"),
		"no word at address 65536":                            program("sw a0, (sp)"),
		"no instruction at address 40":                        program("jr a0").Set("a0", 40),
	} {
		for _, run := range []func(){func() { p.Interpret() }, func() { p.Run(CPU{}) }} {
			if got := panicOf(run); !strings.Contains(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
	p := program("nop")
	for want, f := range map[string]func(){
		"Depth is 4":         func() { p.Run(CPU{Depth: 4}) },
		"numbers of 0 bits":  func() { AVX.Lanes(0) },
		"Width is -1":        func() { p.Run(CPU{Width: -1}) },
		"Predictor is 9":     func() { p.Run(CPU{Predictor: 9}) },
		`no register "r1"`:   func() { p.Set("r1", 1) },
		"do not fit":         func() { p.Data("a0", make([]int, MemorySize)...) },
		"no 1 words at addr": func() { p.Interpret().Words(2, 1) },
		"1 were fetched":     func() { p.Run(CPU{}).Diagram(1, 1) },
	} {
		if got := panicOf(f); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	p := program(strings.Replace(nested, "10", "2000", 1))
	for _, cpu := range []CPU{{}, {Width: 4, OutOfOrder: true, Predictor: TwoBit, Targets: 64, Depth: 14}} {
		b.Run(cpu.String(), func(b *testing.B) {
			n := 0
			for b.Loop() {
				n += p.Run(cpu).Instructions
			}
			b.ReportMetric(float64(n)/1e6/b.Elapsed().Seconds(), "Minstructions/s")
		})
	}
}
