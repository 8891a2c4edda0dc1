package dsl

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gophernb/gophernb/dsl/native"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

var (
	everyMode  = flag.Bool("every-mode", false, "run every conformance test in every mode, not a sample")
	goFolders  = flag.String("folders", ". ken chan typeparam", "the folders of GOROOT/test to take tests from")
	sampleFlag = flag.String("sample", "", "the seed of the sample of modes; by default the commit")
)

func needCompiler(t testing.TB) {
	if err := native.Check(); err != nil {
		t.Skip(err)
	}
}

// sampleSeed chooses the sample. It differs from commit to commit, so that over time every test runs in every mode.
// Outside a Git repository the test binary stands for the commit.
var sampleSeed = sync.OnceValue(func() string {
	if *sampleFlag != "" {
		return *sampleFlag
	}
	if commit, err := exec.Command("git", "rev-parse", "--short=12", "HEAD").Output(); err == nil {
		return strings.TrimSpace(string(commit))
	}
	self, _ := os.Executable()
	binary, _ := os.ReadFile(self)
	return fmt.Sprintf("%.6x", sha256.Sum256(binary))
})

// isInSample is true for one in 16 names.
func isInSample(seed, name string) bool { return sha256.Sum256([]byte(seed + " " + name))[0]%16 == 0 }

func TestSampleRotates(t *testing.T) {
	const names, seeds = 100, 200
	for name := range names {
		chosen := 0
		for seed := range seeds {
			if isInSample(fmt.Sprint(seed), fmt.Sprint(name)) {
				chosen++
			}
		}
		if chosen == 0 || chosen > seeds/4 {
			t.Errorf("name %d is in %d of %d samples", name, chosen, seeds)
		}
	}
}

// inModes runs a test in the first mode and, with -every-mode or for a sample of the tests, in each other.
func inModes(t *testing.T, name string, first mode, test func(*testing.T, mode)) {
	modes := []mode{
		automatic, interpreted, warm, compiled, midLoop,
		warm.collectingOften(), compiled.collectingOften(), midLoop.collectingOften(),
	}
	for _, m := range modes {
		if m.name != first.name && !*everyMode && !isInSample(sampleSeed(), name+"/"+m.name) {
			continue
		}
		t.Run(name+"/"+m.name, func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() {
					const repeat = "To repeat this at any commit: go test ./dsl -run '%s$' -folders '%s' -every-mode"
					t.Logf(repeat, regexp.QuoteMeta(t.Name()), *goFolders)
					t.Logf("To repeat the whole sample: go test ./dsl -sample %s", sampleSeed())
				}
			})
			test(t, m)
		})
	}
}

func expectOutput(t *testing.T, m mode, file string) {
	want, _ := os.ReadFile(strings.TrimSuffix(file, ".go") + ".out")
	if got, err := runInProcess(t, m, filepath.Dir(file), filepath.Base(file)); err != nil || got != string(want) {
		t.Errorf("%v\ngot:\n%.2000s\nwant:\n%.2000s", err, got, want)
	}
}

// TestPrograms runs programs of the kind that students write.
func TestPrograms(t *testing.T) {
	files, _ := filepath.Glob("testdata/programs/*.go")
	if len(files) == 0 {
		t.Fatal("no programs")
	}
	for _, file := range files {
		inModes(t, filepath.Base(file), interpreted, func(t *testing.T, m mode) { expectOutput(t, m, file) })
	}
}

// Why some of Go's own tests do not pass. The first kind never does; the others need machine code.
var (
	cannotPass = map[string]string{
		"devirtualization_nil_panics.go": "refused: runtime.Callers",
		"inline_literal.go":              "refused: runtime.FuncForPC",
		"heapsampling.go":                "looks for its functions in the memory profile",
		"nilptr.go":                      "needs its variables at low addresses",
		"stackobj.go":                    "needs a variable to be collected at one exact point",
		"stackobj3.go":                   "needs a variable to be collected at one exact point",
		"typeparam/chans.go":             "needs a variable to be collected at one exact point",
		"closure.go":                     "counts allocations",
		"typeparam/nested.go":            "prints the numbers that the compiler gives to local types",
	}
	needsMachineCode = map[string]string{
		"peano.go":  "recurses deeper than the interpreter can",
		"divmod.go": "takes minutes when interpreted",
	}
)

// TestGoToolchain runs the toolchain's own single-file "// run" tests.
func TestGoToolchain(t *testing.T) {
	root, err := toolchain.Go(t.Context(), "", "env", "GOROOT")
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(strings.TrimSpace(string(root)), "test")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("this toolchain comes without its tests")
	}
	total := 0
	for folder := range strings.FieldsSeq(*goFolders) {
		files, _ := filepath.Glob(filepath.Join(dir, folder, "*.go"))
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return !isRunTest(file) }) {
			total++
			name := filepath.ToSlash(filepath.Join(folder, filepath.Base(file)))
			inModes(t, name, automatic, func(t *testing.T, m mode) {
				expectOutput(t, modeFor(t, name, m), file)
			})
		}
	}
	t.Logf("%d tests", total)
	if total == 0 {
		t.Error("found no tests")
	}
}

// modeFor returns the mode in which to run one of Go's own tests in place of m, or skips the test.
func modeFor(t *testing.T, name string, m mode) mode {
	if reason := cannotPass[name]; reason != "" {
		t.Skip(reason)
	}
	isCompiled := strings.HasPrefix(m.name, compiled.name)
	if reason := needsMachineCode[name]; reason != "" {
		if m.name != automatic.name && !isCompiled {
			t.Skip(reason)
		}
		needCompiler(t)
	}
	switch {
	case name == "uintptrescapes3.go" && isCompiled:
		t.Skip("needs the directive go:uintptrescapes")
	case name == "copy.go" && m.name == warm.collectingOften().name:
		t.Skip("takes minutes")
	case name == "chan/select2.go" || name == "gc2.go":
		// These measure the heap, which the ballast, a build in the background and a late text would change.
		if m.name == automatic.name || strings.HasPrefix(m.name, warm.name) {
			m = interpreted
		}
		m.env = append([]string{"GOGC=100"}, m.env...)
	}
	return m
}

func isRunTest(file string) bool {
	text, _ := os.ReadFile(file)
	if !strings.HasPrefix(string(text), "// run\n") {
		return false
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), file, text, parser.ImportsOnly)
	if err != nil {
		return false
	}
	for _, spec := range syntax.Imports {
		if slices.Contains([]string{`"os/exec"`, `"syscall"`, `"net"`, `"C"`}, spec.Path.Value) {
			return false
		}
	}
	return true
}
