package dsl

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	yaegi "github.com/traefik/yaegi/interp"
	"github.com/traefik/yaegi/stdlib"
	"golang.org/x/tools/txtar"

	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
)

// Each benchmark here runs a peer beside gophernb and reports the ratio of their times. Run them with -benchtime 1x.

// yaegiVariable makes the test binary run the Go file that it names with plain yaegi.
const yaegiVariable = "DSL_TEST_YAEGI"

func runPlainYaegi(file string) int {
	interpreter := yaegi.New(yaegi.Options{})
	err := interpreter.Use(stdlib.Symbols)
	if err == nil {
		_, err = interpreter.EvalPath(file)
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

// timed is a program that prints the result of work and its best time.
const timed = `package main
import ("fmt"; "time")
%s
func main() {
	best, result := time.Hour, 0
	for begin := time.Now(); time.Since(begin) < %d*time.Millisecond; {
		start := time.Now()
		result = work(%d)
		if took := time.Since(start); took < best {
			best = took
		}
	}
	fmt.Println(result, int64(best))
}
`

func writeProgram(b *testing.B, text string) string {
	file := filepath.Join(b.TempDir(), "main.go")
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		b.Fatal(err)
	}
	return file
}

// comparePrograms times the programs of each set in testdata/speed, at the given size, in a mode and with a peer.
func comparePrograms(b *testing.B, m mode, milliseconds, size int, peer func(file string) *exec.Cmd) {
	for _, set := range []string{"untuned", "tuned"} {
		archive, err := txtar.ParseFile("testdata/speed/" + set + ".txtar")
		if err != nil {
			b.Fatal(err)
		}
		b.Run(set, func(b *testing.B) { compareSet(b, archive.Files, m, milliseconds, size, peer) })
	}
}

func compareSet(b *testing.B, programs []txtar.File, m mode, milliseconds, size int, peer func(string) *exec.Cmd) {
	var ratios []float64
	for _, program := range programs {
		b.Run(program.Name, func(b *testing.B) {
			file := writeProgram(b, fmt.Sprintf(timed, program.Data, milliseconds, size))
			var results [2]int
			var times [2]float64
			theirs, _ := peer(file).CombinedOutput()
			if _, err := fmt.Sscan(string(theirs), &results[0], &times[0]); err != nil {
				b.Skipf("the peer cannot run it: %.200s", theirs)
			}
			ours, _ := runInProcess(b, m, "", file)
			if _, err := fmt.Sscan(ours, &results[1], &times[1]); err != nil {
				b.Fatal(ours)
			}
			if results[0] != results[1] && m.name == interpreted.name {
				b.Logf("plain yaegi gives %d, not %d", results[0], results[1])
			} else if results[0] != results[1] {
				b.Errorf("the result is %d, and the peer's %d", results[1], results[0])
			}
			ratios = append(ratios, times[1]/times[0])
			b.ReportMetric(times[1], "ns/op")
			b.ReportMetric(times[1]/times[0], "x-peer")
		})
	}
	b.Run("all", func(b *testing.B) {
		logs := 0.0
		for _, ratio := range ratios {
			logs += math.Log(ratio)
		}
		b.ReportMetric(math.Exp(logs/float64(len(ratios))), "x-peer-geomean")
		b.ReportMetric(slices.Max(append(ratios, 0)), "x-peer-worst")
	})
}

func goRun(file string) *exec.Cmd { return exec.Command("go", "run", file) }

// BenchmarkSteadyState compares hot code with the same program compiled by Go.
func BenchmarkSteadyState(b *testing.B) {
	needCompiler(b)
	comparePrograms(b, automatic, 1500, 1000, goRun)
}

// BenchmarkInterpreted compares the interpreter with plain yaegi on the source.
func BenchmarkInterpreted(b *testing.B) {
	comparePrograms(b, interpreted, 700, 10, func(file string) *exec.Cmd {
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(cmd.Environ(), yaegiVariable+"="+file)
		return cmd
	})
}

func mustRun(b testing.TB, s *Session, source string) time.Duration {
	start := time.Now()
	if _, err := s.Run(Cell{Name: "In[1]", Source: source}); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}

func newTestSession(b testing.TB) *Session {
	s, err := New(Options{})
	if err != nil {
		b.Fatal(err)
	}
	hostingtest.Install(b, s.Host())
	return s
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}

// BenchmarkFreshCell compares a cell that no cache has seen, build included, with go run;
// and the same cell run again with the time that the compiled program takes.
func BenchmarkFreshCell(b *testing.B) {
	needCompiler(b)
	for name, decls := range map[string]string{
		"fib35": `func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }
			func work() int { return fib(35) + SALT }`,
		"matmul512": `func matmul(n int) int {
				a, b, c := make([]float64, n*n), make([]float64, n*n), make([]float64, n*n)
				for i := 0; i < n*n; i++ { a[i], b[i] = float64(i%7), float64(i%5) }
				for i := 0; i < n; i++ { for j := 0; j < n; j++ {
					s := 0.0
					for k := 0; k < n; k++ { s += a[i*n+k] * b[k*n+j] }
					c[i*n+j] = s
				} }
				t := 0.0
				for i := 0; i < n*n; i++ { t += c[i] }
				return int(t)
			}
			func work() int { return matmul(512) + SALT }`,
	} {
		b.Run(name, func(b *testing.B) {
			var fresh, again, goTotal, goWork []time.Duration
			for range 7 {
				s, source := newTestSession(b), strings.ReplaceAll(decls, "SALT", fmt.Sprint(time.Now().UnixNano()))
				fresh = append(fresh, mustRun(b, s, source+"\nwork()"))
				again = append(again, mustRun(b, s, source+"\nwork()"))
				cmd := goRun(writeProgram(b, `package main; import ("fmt"; "time"); `+source+
					"\nfunc main() { start := time.Now(); n := work(); fmt.Println(int64(time.Since(start)), n) }"))
				start := time.Now()
				out, err := cmd.Output()
				goTotal, goWork = append(goTotal, time.Since(start)), append(goWork, 0)
				if _, scanErr := fmt.Sscan(string(out), &goWork[len(goWork)-1]); err != nil || scanErr != nil {
					b.Fatal(err, scanErr)
				}
			}
			b.ReportMetric(median(fresh)*1e9, "ns/op")
			b.ReportMetric(median(fresh)/median(goTotal), "x-go-run")
			b.ReportMetric(median(again)/median(goWork), "again-x-compiled")
		})
	}
}

// BenchmarkRedefinition edits a type, a method, a function and a variable 5,000 times.
func BenchmarkRedefinition(b *testing.B) {
	s := newTestSession(b)
	inUse := func() float64 {
		var size, resident int
		statm, _ := os.ReadFile("/proc/self/statm")
		if _, err := fmt.Sscan(string(statm), &size, &resident); err != nil {
			b.Skip("cannot measure resident memory here")
		}
		return float64(resident*os.Getpagesize()) / 1e6
	}
	mustRun(b, s, "type T struct{ a0 int }\nfunc f(t T) int { return 0 }\nfunc caller() int { return f(T{}) }")
	before := inUse()
	var times []time.Duration
	for i := range 5000 {
		times = append(times, mustRun(b, s, fmt.Sprintf(`type T struct{ a%d int }
			func (t T) String() string { return fmt.Sprint(t.a%[1]d + %[1]d) }
			func f(t T) int { return len(fmt.Sprint(t)) + %[1]d }
			x := caller()`, i)))
	}
	b.ReportMetric(median(times)*1e9, "ns/op")
	b.ReportMetric(median(times[4500:])/median(times[:500]), "last/first")
	b.ReportMetric(inUse()-before, "MB-added")
}

// BenchmarkOwnProtocol runs a student's LCR on the ring that bench/lcr_ns3.cpp simulates.
func BenchmarkOwnProtocol(b *testing.B) {
	needCompiler(b)
	script, err := os.ReadFile("../cmd/gophernb/testdata/acceptance/own-protocol.gnb")
	if err != nil {
		b.Fatal(err)
	}
	decls, _, _ := strings.Cut(string(script), "run :=")
	s := newTestSession(b)
	mustRun(b, s, decls)
	const n, messages = 2000, 2000*2001/2 + 2000
	for _, delays := range []struct{ name, option string }{{"unit", ""}, {"random", ".Async(1, 64)"}} {
		b.Run(delays.name, func(b *testing.B) {
			var times []time.Duration
			const cell = "if sim.DescendingRing(%d)%s.Run(mine).Messages != %d { panic(0) }"
			for range 9 {
				times = append(times, mustRun(b, s, fmt.Sprintf(cell, n, delays.option, messages)))
			}
			b.ReportMetric(messages/median(times)/1e6, "Mmsg/s")
			b.ReportMetric(messages/times[0].Seconds()/1e6, "first-Mmsg/s")
		})
	}
}
