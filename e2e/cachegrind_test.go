//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func outputOf(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func buildPatterns(t testing.TB) string {
	program := filepath.Join(t.TempDir(), "patterns")
	outputOf(t, exec.Command("gcc", "-O2", "-o", program, "../bench/patterns.c"))
	return program
}

// cachegrind returns the events of a pattern's own function, and the time of the whole run.
func cachegrind(t testing.TB, program, pattern string, rounds int) (map[string]int, time.Duration) {
	start := time.Now()
	outputOf(t, exec.Command("valgrind", "--tool=cachegrind", "--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=16777216,16,64",
		"--cachegrind-out-file="+program+".out", program, pattern, strconv.Itoa(rounds)))
	elapsed := time.Since(start)
	profile, err := os.ReadFile(program + ".out")
	if err != nil {
		t.Fatal(err)
	}
	events, inside := map[string]int{}, false
	var names []string
	for line := range strings.Lines(string(profile)) {
		switch fields := strings.Fields(line); {
		case strings.HasPrefix(line, "events:"):
			names = fields[1:]
		case strings.HasPrefix(line, "fn="):
			inside = fields[0] == "fn="+pattern
		case inside && line[0] >= '0' && line[0] <= '9':
			for i, field := range fields[1:] {
				n, _ := strconv.Atoi(field) // "." is 0
				events[names[i]] += n
			}
		}
	}
	return events, elapsed
}

func TestL1MissesMatchCachegrind(t *testing.T) {
	program := buildPatterns(t)
	for name, run := range patterns {
		m, a, b := patternMachine(1)
		run(a, b)
		events, _ := cachegrind(t, program, name, 1)
		got, want := m.Report().Level(1).Misses, events["D1mr"]+events["D1mw"]
		t.Logf("%s: %d misses, and %d in cachegrind", name, got, want)
		if math.Abs(float64(got-want)) > 0.02*float64(want) {
			t.Errorf("%s differs by more than 2%%", name)
		}
	}
}

// BenchmarkCachegrind prints millions of accesses a second: cachegrind's without its start-up, and ours from Go and from a cell.
func BenchmarkCachegrind(b *testing.B) {
	program := buildPatterns(b)
	source, err := os.ReadFile("cache_patterns_test.go")
	if err != nil {
		b.Fatal(err)
	}
	_, cell, _ := strings.Cut(string(source), "// From the next line on")
	for _, name := range slices.Sorted(maps.Keys(patterns)) {
		b.Run(name, func(b *testing.B) {
			const rounds = 8
			idle, busy, accesses := time.Hour, time.Hour, 0
			for range 3 {
				_, none := cachegrind(b, program, name, 0)
				events, some := cachegrind(b, program, name, rounds)
				idle, busy, accesses = min(idle, none), min(busy, some), events["Dr"]+events["Dw"]
			}
			peer := float64(accesses) / 1e6 / (busy - idle).Seconds()

			script := filepath.Join(b.TempDir(), "patterns.gnb")
			text := fmt.Sprintf("//%s\nfmt.Println(patternRate(%q, 1), patternRate(%[2]q, 2))\n", cell, name)
			if err := os.WriteFile(script, []byte(text), 0o600); err != nil {
				b.Fatal(err)
			}
			run := exec.Command(binary, "run", script)
			run.Env = append(os.Environ(), "GOPHERNB_TIER=compiled")
			var cellOne, cellTwo float64
			if _, err := fmt.Sscan(outputOf(b, run), &cellOne, &cellTwo); err != nil {
				b.Fatal(err)
			}
			one, two := patternRate(name, 1), patternRate(name, 2)
			fmt.Printf("%-9s cachegrind %4.0f | one level: Go %4.0f (%.2f×), cell %4.0f (%.2f×) | two levels: Go %4.0f (%.2f×), cell %4.0f (%.2f×)\n",
				name, peer, one, one/peer, cellOne, cellOne/peer, two, two/peer, cellTwo, cellTwo/peer)
		})
	}
}
