package dsl

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophernb/gophernb/dsl/toolchain"
)

// GoKer is a set of blocking bugs from real projects, by Yuan, Li, Lu, Liu, Li and Xue, CGO 2021.
// The Go toolchain has 63 of them among its tests.
const gokerFolder = "src/runtime/testdata/testgoroutineleakprofile/goker"

// gokerHunter prints the problem that Explore finds by default, the problem that it finds if races are allowed
// where the first is a race, and how long both took. Only a blocking problem is the bug that the program is about.
const gokerHunter = `
func hunt(name string, f func()) {
	began := time.Now()
	first := Explore(f)
	last := first
	if first.Problem == goroutines.DataRace {
		last = Explore(f, goroutines.AllowRaces())
	}
	fmt.Printf("%s|%v|%v|%v|%.300s\n", name, first.Problem, last.Problem, time.Since(began), last.Reason)
}`

type gokerResult struct {
	line       string
	isBlocking bool
	elapsed    time.Duration
}

func TestGoKer(t *testing.T) {
	t.Parallel()
	for _, r := range huntGoKer(t) {
		// The toolchain's version of one program cannot block. Its bug needs LogWatcher.Close to be called during
		// followLogs, and both run only under the logger's lock.
		canBlock := !strings.HasPrefix(r.line, "moby27782.go")
		if r.isBlocking != canBlock {
			t.Error(r.line)
		}
	}
}

func BenchmarkGoKer(b *testing.B) {
	for b.Loop() {
		var times []time.Duration
		found := 0
		for _, r := range huntGoKer(b) {
			b.Log(r.line)
			times = append(times, r.elapsed)
			if r.isBlocking {
				found++
			}
		}
		slices.Sort(times)
		b.ReportMetric(float64(found), "found")
		b.ReportMetric(times[len(times)/2].Seconds(), "median-s")
		b.ReportMetric(times[len(times)-1].Seconds(), "longest-s")
	}
}

func huntGoKer(t testing.TB) (results []gokerResult) {
	root, err := toolchain.Go(t.Context(), "", "env", "GOROOT")
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), gokerFolder, "*[0-9].go"))
	if len(files) == 0 {
		t.Skip("this installation of Go has no test data")
	}
	cells := []string{gokerHunter}
	for _, file := range files {
		cells = append(cells, withoutHarness(t, file))
	}
	out := runCells(t, automatic, cells...)
	for line := range strings.Lines(out) {
		fields := strings.Split(line, "|")
		if len(fields) < 5 {
			t.Fatal(out)
		}
		elapsed, _ := time.ParseDuration(fields[3])
		isBlocking := slices.Contains([]string{"deadlock", "goroutine leak", "endless loop"}, fields[2])
		results = append(results, gokerResult{strings.TrimSpace(line), isBlocking, elapsed})
	}
	if len(results) != len(files) {
		t.Fatalf("%d results for %d programs", len(results), len(files))
	}
	return results
}

var repetition = regexp.MustCompile(`^for i := 0; i <=? \d+; i\+\+ `)

// withoutHarness returns a cell that hunts one bug. The harness takes a profile, and repeats the scenario
// in the hope that one of the copies meets the bug.
func withoutHarness(t testing.TB, path string) string {
	source := readFile(t, path)
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, 0)
	if err != nil {
		t.Fatal(err)
	}
	text := func(n ast.Node) string { return source[files.Position(n.Pos()).Offset:files.Position(n.End()).Offset] }
	var cell strings.Builder
	scenario := ""
	for _, declaration := range file.Decls {
		f, isFunc := declaration.(*ast.FuncDecl)
		switch {
		case isFunc && strings.Contains(text(f), "pprof.Lookup"):
			for _, statement := range f.Body.List {
				if !strings.Contains(text(statement), "prof.") {
					scenario += repetition.ReplaceAllString(text(statement), "for i := 1; i < 2; i++ ") + "\n"
				}
			}
		case !isFunc || f.Name.Name != "init" || f.Recv != nil:
			cell.WriteString(text(declaration) + "\n")
		}
	}
	fmt.Fprintf(&cell, "hunt(%q, func() {\n%s})", filepath.Base(path), scenario)
	return cell.String()
}
