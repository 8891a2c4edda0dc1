package dsl_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The file of an algorithm runs in a cell as it is, after a dot import of its package, and does what the library does.
func TestCopiesOfAlgorithms(t *testing.T) {
	const (
		ring   = `sim.Ring(3, 1, 4, 2).Run(COPY)`
		lock   = `mutex.Busy(2).Run(sim.Complete(3).Async(1, 4), COPY)`
		clocks = `clock.Measure(sim.Star(3).Async(2, 6).Clock(2, 40, 0).` +
			`Run(COPY(clock.Options{Rounds: 2}))).Corrections`
		bank   = `snapshot.Of(sim.Complete(3).Run(COPY(snapshot.Bank(100, 3), snapshot.At(3, 1)))).Table()`
		jobs   = `COPY(3, [][]int{{5, 3}, {2, 8}, {4}}, func(e sched.Event) { if e.Service { fmt.Println(e) } })`
		watch  = `detector.Judge(sim.Complete(4).Crash(3, 24).Until(200).Run(COPY(`
		system = `COPY(linalg.Poisson(3), []float64{1, 2, 3, 4, 5, 6, 7, 8, 9})`
		square = `fmt.Sprintf("%.9f", COPY(linalg.Random(5, 6, 1), linalg.Random(6, 7, 2)).RawMatrix().Data)`
		sorted = `func() []int { x := rand.New(rand.NewPCG(1, 2)).Perm(5000); COPY; return x }()`
		serve  = `sim.Complete(5).Crash(1, 3).Until(500).Run(COPY(consensus.Cluster{Servers: 4, Requests: 2}))`
	)
	pasted := map[string]bool{}
	for _, c := range []struct{ pkg, files, name, use string }{
		{"election", "timeslice", "TimeSlice", ring},
		{"election", "variablespeeds", "VariableSpeeds", ring},
		{"election", "variablespeeds eager", "VariableSpeedsEagerRelays", ring},
		{"election", "lcr", "LCR", ring},
		{"election", "ring", "RingElection", ring},
		{"election", "hs", "HS", ring},
		{"election", "peterson", "Peterson", ring},
		{"election", "franklin", "Franklin", ring},
		{"election", "itairodeh", "ItaiRodeh", ring},
		{"election", "bully", "Bully", `sim.Complete(4).Crash(4, 0).Run(COPY(2))`},
		{"mutex", "central", "Central", lock},
		{"mutex", "tokenring", "TokenRing", lock},
		{"mutex", "ricartagrawala", "RicartAgrawala", lock},
		{"mutex", "lamport", "Lamport", lock},
		{"mutex", "suzukikasami", "SuzukiKasami", lock},
		{"clock", "cristian", "Cristian", clocks},
		{"clock", "ntp", "NTP", clocks},
		{"clock", "berkeley", "Berkeley", clocks},
		{"snapshot", "chandylamport", "ChandyLamport", bank},
		{"detector", "central", "Central", watch + `10, 25)))`},
		{"detector", "oneway", "OneWayRing", watch + `10, 25)))`},
		{"detector", "twoway", "TwoWayRing", watch + `10, 25)))`},
		{"detector", "alltoall", "AllToAll", watch + `10, 25)))`},
		{"detector", "swim", "SWIM", watch + `OWN.SWIMFor(4))))`},
		{"consensus", "raft", "Raft", serve},
		{"consensus", "pbft pbft_normal pbft_checkpoint pbft_view", "PBFT", serve},
		{"consensus", "paxos", "Paxos", `sim.Complete(3).Crash(1, 2).Run(COPY(4, 0, 1, 1))`},
		{"linalg", "ladder", "MulTiled", square},
		{"linalg", "eliminate", "Eliminate", system},
		{"linalg", "jacobi", "Jacobi", system},
		{"linalg", "cg", "CG", system},
		{"linalg", "gmres", "GMRES", system},
		{"psort", "ladder", "TaskQuick", strings.Replace(sorted, "COPY", "COPY(x, 100)", 1)},
		{"psort", "ladder steps quick", "Quick", strings.Replace(sorted, "COPY", "COPY(x)", 1)},
		{"psort", "ladder steps merge", "Merge", strings.Replace(sorted, "COPY", "COPY(x)", 1)},
		{"sched", "queue serve", "Serve", jobs},
	} {
		var source string
		for i, file := range strings.Fields(c.files) {
			path := filepath.Join("..", "stdlib", c.pkg, file+".go")
			pasted[path] = true
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			text := string(data)
			if i > 0 { // a cell has one package clause
				text = strings.Replace(text, "package "+c.pkg, "", 1)
			}
			source += text
		}
		t.Run(c.pkg+"/"+c.name, func(t *testing.T) {
			d := newDesk(t, `import . "github.com/gophernb/gophernb/stdlib/`+c.pkg+`"`, source)
			run := func(qualifier string) string {
				use := strings.NewReplacer("COPY", qualifier+c.name, "OWN.", qualifier).Replace(c.use)
				return d.prints("fmt.Print(" + use + ")")
			}
			if got, want := run(""), run(c.pkg+"."); got != want {
				t.Errorf("the copy gives\n%s\nand the library\n%s", got, want)
			}
		})
	}
	// A new algorithm needs no row above. Its file is found by its comment, and must at least compile in a cell.
	paths, _ := filepath.Glob(filepath.Join("..", "stdlib", "*", "*.go"))
	for _, path := range paths {
		if data, _ := os.ReadFile(path); !pasted[path] && strings.Contains(string(data), "\n// Model:") {
			pkg := filepath.Base(filepath.Dir(path))
			t.Run(path, func(t *testing.T) {
				newDesk(t, `import . "github.com/gophernb/gophernb/stdlib/`+pkg+`"`, string(data))
			})
		}
	}
}
