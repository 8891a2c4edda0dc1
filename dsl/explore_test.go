package dsl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// Each file of the archives in testdata/explore is named "WHAT: VERDICT", and holds the body of a function.
// A first line "// options: …" gives the options. The archive's comment is a cell that comes first.
func TestExploreVerdicts(t *testing.T) {
	archives, _ := filepath.Glob("testdata/explore/*.txtar")
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range []mode{interpreted, compiled} {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+m.name, func(t *testing.T) {
				t.Parallel()
				checkVerdicts(t, archive, m)
			})
		}
	}
}

const verdictPrinter = `
func verdict(name, want string, f func(), options ...check.Option) {
	r := Explore(f, options...)
	got := r.Verdict.String()
	if r.Verdict == check.Violated {
		got = r.Problem.String()
		if again := Explore(f, append(options, check.Replay(r.Schedule))...); again.Reason != r.Reason {
			fmt.Printf("%s: the replay gives %v\n", name, again)
		}
	}
	if got != want {
		fmt.Printf("%s: want %s, got %v\n", name, want, r)
	}
}
`

func checkVerdicts(t *testing.T, archive *txtar.Archive, m mode) {
	var script strings.Builder
	script.WriteString(verdictPrinter)
	for _, file := range archive.Files {
		name, want, _ := strings.Cut(file.Name, ": ")
		options := ""
		if rest, ok := strings.CutPrefix(string(file.Data), "// options: "); ok {
			options, _, _ = strings.Cut(rest, "\n")
		}
		fmt.Fprintf(&script, "verdict(%q, %q, func() {\n%s}, %s)\n", name, want, file.Data, options)
	}
	script.WriteString(`fmt.Print("done")`)
	if out := runCells(t, m, string(archive.Comment), script.String()); out != "done" {
		t.Error(out)
	}
}

// runCells runs the cells in a process of their own, and returns all that they print.
func runCells(t testing.TB, m mode, cells ...string) string {
	dir := t.TempDir()
	text := strings.Join(cells, "\n// %%\n")
	if err := os.WriteFile(filepath.Join(dir, "cells.go"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	out, err := runInProcess(t, m, dir, "cells.go")
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}

func readFile(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// The programs that students write are correct, so Explore must raise no alarm.
func TestExploreRaisesNoFalseAlarm(t *testing.T) {
	files, _ := filepath.Glob("testdata/programs/*.go")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			program := strings.Replace(readFile(t, file), "func main()", "func program()", 1)
			out := runCells(t, interpreted, program, "fmt.Print(Explore(program, check.MaxStates(50_000)))")
			t.Logf("%.300s", out)
			if !strings.HasPrefix(out, "holds") && !strings.HasPrefix(out, "unknown") {
				t.Fail()
			}
		})
	}
}

func TestInterruptedSearchLeavesNoTrace(t *testing.T) {
	t.Parallel()
	const crowd = `var mu sync.Mutex
count, before := 0, runtime.NumGoroutine()
func crowd() {
	for range 50 {
		go func() {
			mu.Lock()
			defer mu.Unlock()
			defer func() { count-- }()
			count += 2
		}()
	}
}`
	out := runCells(t, automatic, crowd,
		"os.Setenv(\"READY\", \"1\") // interrupt\nExplore(crowd, check.MaxStates(1<<40))",
		"fmt.Print(count, mu.TryLock(), runtime.NumGoroutine() < before+10, Explore(func() {}).Verdict)")
	if !strings.HasPrefix(out, "Interrupted") || !strings.HasSuffix(out, "0 true true holds") {
		t.Error(out)
	}
}

// A failure ends the run, so what the others have printed by then is part of the outcome.
func TestOutcomesOfFailingRuns(t *testing.T) {
	t.Parallel()
	const program = `for _, fail := range []func(){func() { panic(0) }, func() { Expect(false) }} {
	endings := goroutines.Outcomes(func() {
		go func() { fmt.Print("a"); fmt.Print("b") }()
		go fmt.Print("c")
		fail()
	})
	for _, outcome := range endings.List {
		fmt.Printf("%q ", outcome.Output)
	}
	fmt.Println(endings.Complete)
}`
	want := strings.Repeat(`"" "a" "c" "ab" "ac" "ca" "abc" "acb" "cab" true`+"\n", 2)
	if out := runCells(t, interpreted, program); out != want {
		t.Errorf("got\n%swant\n%s", out, want)
	}
}

// The bytes of a pointer and the order of a map differ from run to run. A report must still name the same accesses.
func TestRaceInALibraryIsAlwaysToldAlike(t *testing.T) {
	t.Parallel()
	const program = `reasons := map[string]bool{}
for range 200 {
	reasons[Explore(func() {
		var text bytes.Buffer
		text.WriteString(strings.Repeat("x", 100))
		text.WriteString(strings.Repeat("x", 100))
		go text.WriteString("a")
		text.WriteString("b")
	}).Reason] = true
	reasons[Explore(func() {
		rows := map[int][]int{1: {1}, 2: {2}, 3: {3}}
		row := rows[2]
		go func() { row[0] = 0 }()
		fmt.Println(rows)
	}).Reason] = true
}
for _, reason := range slices.Sorted(maps.Keys(reasons)) {
	fmt.Println(strings.TrimSuffix(reason, ", and nothing orders the two"))
}`
	const want = `main reads an operand of package fmt at cells.go:14 and func at line 13 writes row[0] at cells.go:13
main writes text at cells.go:8 and text.WriteString reads text at cells.go:7
`
	if out := runCells(t, interpreted, program); out != want {
		t.Error(out)
	}
}
