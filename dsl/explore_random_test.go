package dsl

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/internal/story"
)

var (
	randomPrograms = flag.Int("programs", 150, "how many random concurrent programs to try")
	firstProgram   = flag.Int("first-program", 0, "the seed of the first of them")
)

// Explore must find exactly the endings that the naive twin finds, and a data race exactly if the twin does.
func TestExploreAgreesWithItsTwin(t *testing.T) {
	t.Setenv("GOPHERNB_TIER", tierInterpreted)
	s := newTestSession(t)
	mustRun(t, s, "var logs [3]int\nvar program func()")
	for seed := *firstProgram; seed < *firstProgram+*randomPrograms; seed++ {
		p := randomProgram(seed)
		source := p.source()
		mustRun(t, s, "program = "+source)
		want := runTwin(p)

		got, found := endingsOf(s, story.Request{})
		if !found.IsComplete || !maps.Equal(got, want.endings) {
			t.Fatalf("seed %d: %s\nmissed %v\ninvented %v\n%s", seed, found.Reason,
				missingFrom(got, want.endings), missingFrom(want.endings, got), source)
		}

		found, _ = s.Host().Explore(s.lowerer.Value("program").Interface().(func()), story.Request{})
		isRight := map[story.Problem]bool{
			story.NoProblem: found.IsComplete && !want.hasRace && !want.canBlock,
			story.DataRace:  want.hasRace || p.observesWithoutOrdering(),
			story.Leak:      want.canBlock,
		}
		if !isRight[found.Problem] {
			t.Fatalf("seed %d: %s\nthe twin has a race: %v; it can block: %v\n%s",
				seed, found.Reason, want.hasRace, want.canBlock, source)
		}
	}
}

// The twin, and so Explore, must find every ending that Go itself produces.
func TestTwinCoversGo(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString(realHarness)
	allowed := map[string]bool{}
	for seed := *firstProgram; seed < *firstProgram+*randomPrograms; seed++ {
		p := randomProgram(seed)
		if want := runTwin(p); !want.canBlock {
			source := strings.NewReplacer("go func() {", "all.Go(func() {", "}() // go", "})",
				"; // step", "; jitter()", "{ } // spin", "{ jitter() }").Replace(p.source())
			fmt.Fprintf(&text, "func init() { programs[%d] = %s }\n", seed, source)
			for e := range want.endings {
				allowed[fmt.Sprintln(seed, e)] = true
			}
		}
	}
	file := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(file, []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), "go", "run", file).CombinedOutput()
	if err != nil || len(out) == 0 {
		t.Fatalf("%v\n%s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		if !allowed[line] {
			t.Errorf("Go produces this seed and ending, and the twin does not: %s", line)
		}
	}
}

const realHarness = `package main
import ("fmt"; "math/rand/v2"; "runtime"; "sync"; "sync/atomic"; "time")
var (logs [3]int; all sync.WaitGroup; programs = map[int]func(){})
func jitter() { for rand.N(2) == 0 { runtime.Gosched() } }
func main() {
	runtime.GOMAXPROCS(1) // so that the plain accesses happen in the order of the source
	for seed, program := range programs {
		seen := map[[3]int]bool{}
		for range 100 {
			logs = [3]int{}
			program()
			all.Wait()
			if !seen[logs] { fmt.Println(seed, logs) }
			seen[logs] = true
		}
	}
}
`

func missingFrom(have, want map[ending]bool) []ending {
	return slices.DeleteFunc(slices.Collect(maps.Keys(want)), func(e ending) bool { return have[e] })
}

// themes are the sets of operations that programs draw from, so that a program's goroutines meet.
var themes = [][]opKind{
	{opRead, opWrite, opLoad, opStore, opAdd, opSwapIf, opSpinUntil},
	{opRead, opWrite, opLock, opLock, opReadLock, opTryLock},
	{opSelect, opSelect, opSelect, opSelect, opClose, opLength},
	{opSelect, opSelect, opSelect, opRead, opWrite, opSleep},
	{opCondWait, opSignal, opBroadcast, opLock, opLoad, opStore},
	{opDone, opWait, opRead, opWrite, opSelect, opLock, opStore, opSpinUntil, opSleep},
}

type programMaker struct {
	*rand.Rand
	twinProgram
	theme      []opKind
	hasTimeout bool // Timers fire in their order, which the twin does not know, so there is at most one.
}

func randomProgram(seed int) twinProgram {
	g := programMaker{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), theme: themes[seed%len(themes)]}
	g.capacities = [2]int{g.IntN(2), g.IntN(3)}
	for i := range g.goroutines {
		for range 1 + g.IntN(3) {
			g.goroutines[i] = append(g.goroutines[i], g.ops(1)...)
		}
	}
	return g.twinProgram
}

// ops returns one operation, or a critical section that may have others nested to the given depth.
func (g *programMaker) ops(depth int) []op {
	o := op{kind: g.theme[g.IntN(len(g.theme))], object: g.IntN(3) / 2, value: 1 + g.IntN(2)}
	switch o.kind {
	case opLock, opReadLock, opTryLock:
		var inside []op
		if depth > 0 {
			inside = g.ops(depth - 1)
		}
		release := op{kind: opUnlock, object: o.object}
		if o.kind == opReadLock {
			release.kind = opReadUnlock
		}
		o.value = len(inside) + 1
		return slices.Concat([]op{o}, inside, []op{release})
	case opCondWait:
		return []op{{kind: opLock}, o, {kind: opUnlock}}
	case opDone:
		g.dones++
	case opSelect:
		for range 1 + g.IntN(3)/2 {
			o.cases = append(o.cases, twinCase{g.IntN(3) / 2, g.IntN(2) == 0})
		}
		o.hasDefault = g.IntN(5) == 0
		o.hasTimeout = !o.hasDefault && !g.hasTimeout && g.IntN(6) == 0
		g.hasTimeout = g.hasTimeout || o.hasTimeout
	}
	return []op{o}
}

// observesWithoutOrdering reports whether the program can learn of another goroutine's progress in a way that
// the memory model does not count, so that two accesses can race although they can never both come next.
func (p twinProgram) observesWithoutOrdering() bool {
	return slices.ContainsFunc(slices.Concat(p.goroutines[:]...), func(o op) bool { return o.kind == opTryLock })
}

// statements has the source of each kind of op. OBJ and VAL stand for its object and its value.
var statements = map[opKind]string{
	opRead: "see(plainOBJ + 1)", opWrite: "plainOBJ = VAL",
	opLoad: "see(int(atoms[OBJ].Load()) + 1)", opStore: "atoms[OBJ].Store(VAL)", opAdd: "atoms[OBJ].Add(1)",
	opSwapIf:    "if atoms[OBJ].CompareAndSwap(0, VAL) { see(2) } else { see(1) }",
	opSpinUntil: "for atoms[OBJ].Load() != VAL { } // spin\nsee(1)",
	opLock:      "locks[OBJ].Lock(); see(1)", opUnlock: "locks[OBJ].Unlock()",
	opReadLock: "locks[OBJ].RLock(); see(1)", opReadUnlock: "locks[OBJ].RUnlock()",
	opTryLock: "if !locks[OBJ].TryLock() { see(1) } else { see(2)",
	opClose:   "close(channels[OBJ])", opLength: "see(len(channels[OBJ]) + 1)",
	opDone: "wg.Done()", opWait: "wg.Wait(); see(1)",
	opCondWait: "cond.Wait(); see(1)", opSignal: "cond.Signal()", opBroadcast: "cond.Broadcast()",
	opSleep: "time.Sleep(time.Microsecond)",
}

// source returns the program as a function literal that leaves its ending in the variable logs.
func (p twinProgram) source() string {
	var text strings.Builder
	fmt.Fprintf(&text, `func() {
var (plain0, plain1 int; atoms [2]atomic.Int32; locks [2]sync.RWMutex; wg sync.WaitGroup)
channels, cond := [2]chan int{make(chan int, %d), make(chan int, %d)}, sync.NewCond(&locks[0])
wg.Add(%d)
_, _, _, _, _, _ = plain0, plain1, &atoms, channels, cond, time.Second
`, p.capacities[0], p.capacities[1], p.dones)
	for g, ops := range p.goroutines {
		fmt.Fprintf(&text, "go func() {\nsee := func(digit int) { logs[%d] = logs[%[1]d]*10 + digit }\n", g)
		text.WriteString("defer func() { if recover() != nil { see(8) }; see(9) }(); // step\n")
		closers := map[int]string{}
		for i, o := range ops {
			fill := strings.NewReplacer("OBJ", fmt.Sprint(o.object), "VAL", fmt.Sprint(o.value))
			statement := fill.Replace(statements[o.kind])
			switch o.kind {
			case opSelect:
				statement = o.selectSource(g)
			case opTryLock:
				closers[i+o.value] += " }"
			}
			text.WriteString(statement + closers[i] + "; // step\n")
		}
		text.WriteString("}() // go\n")
	}
	return text.String() + "}"
}

func (o op) selectSource(g int) string {
	text := "select {"
	for i, c := range o.cases {
		if c.sends {
			text += fmt.Sprintf(" case channels[%d] <- %d: see(%d);", c.channel, g+1, i+1)
		} else {
			text += fmt.Sprintf(" case v := <-channels[%d]: see(%d); see(v);", c.channel, i+1)
		}
	}
	if o.hasDefault {
		text += " default: see(7)"
	} else if o.hasTimeout {
		text += " case <-time.After(time.Microsecond): see(7)"
	}
	return text + " }"
}
