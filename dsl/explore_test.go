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
	fmt.Fprintf(&script, "%s\n// %%%%\n%s", archive.Comment, verdictPrinter)
	for _, file := range archive.Files {
		name, want, _ := strings.Cut(file.Name, ": ")
		options := ""
		if rest, ok := strings.CutPrefix(string(file.Data), "// options: "); ok {
			options, _, _ = strings.Cut(rest, "\n")
		}
		fmt.Fprintf(&script, "verdict(%q, %q, func() {\n%s}, %s)\n", name, want, file.Data, options)
	}
	script.WriteString(`fmt.Print("done")`)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "cases.go"), []byte(script.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	if out, err := runInProcess(t, m, dir, "cases.go"); err != nil || out != "done" {
		t.Errorf("%v\n%s", err, out)
	}
}
