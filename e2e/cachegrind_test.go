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

func buildPatterns(t testing.TB) string {
	program := filepath.Join(t.TempDir(), "patterns")
	outputOf(t, exec.Command("gcc", "-O2", "-o", program, "../bench/patterns.c"))
	return program
}

// cachegrind returns the events of a pattern's own function, and the time of the whole run.
func cachegrind(t testing.TB, program, pattern string, rounds int) (map[string]int, time.Duration) {
	start := time.Now()
	outputOf(t, exec.Command("valgrind", "--tool=cachegrind", "--cache-sim=yes",
		"--I1=32768,8,64", "--D1=32768,8,64", "--LL=16777216,16,64",
		"--cachegrind-out-file="+program+".out", program, pattern, strconv.Itoa(rounds)))
	elapsed := time.Since(start)
	events, inside := map[string]int{}, false
	var names []string
	for line := range strings.Lines(readText(t, program+".out")) {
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

// BenchmarkCachegrind prints millions of accesses a second: cachegrind's without its start-up,
// and ours from Go and from a cell.
func BenchmarkCachegrind(b *testing.B) {
	program := buildPatterns(b)
	_, cell, _ := strings.Cut(readText(b, "cache_patterns_test.go"), "// From the next line on")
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
			writeFile(b, script, text)
			run := exec.Command(binary, "run", script)
			run.Env = append(os.Environ(), "GOPHERNB_TIER=compiled")
			var cellOne, cellTwo float64
			if _, err := fmt.Sscan(outputOf(b, run), &cellOne, &cellTwo); err != nil {
				b.Fatal(err)
			}
			beside := func(compiled, inCell float64) string {
				return fmt.Sprintf("Go %4.0f (%.2f×), cell %4.0f (%.2f×)", compiled, compiled/peer, inCell, inCell/peer)
			}
			fmt.Printf("%-9s cachegrind %4.0f | one level: %s | two levels: %s\n",
				name, peer, beside(patternRate(name, 1), cellOne), beside(patternRate(name, 2), cellTwo))
		})
	}
}
