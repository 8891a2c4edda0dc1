package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gophernb/gophernb/dsl/worker"
)

var download = flag.Bool("download", false, "also run the lesson that downloads a module")

func TestMain(m *testing.M) {
	worker.Main()
	testscript.Main(m, map[string]func(){"gophernb": main})
}

func TestScripts(t *testing.T) {
	shipped, err := filepath.Abs("../../notebooks/scripts")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SCRIPTS", shipped)
			// The real caches, so that no script builds type information afresh.
			for _, name := range []string{
				"HOME", "GOPHERNB_CACHE", "XDG_CACHE_HOME", "LocalAppData",
				"GOCACHE", "GOPATH", "GOMODCACHE", "GOFLAGS", "GOROOT",
			} {
				env.Setenv(name, os.Getenv(name))
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "await": await, "replace": replace,
		},
	})
}

// replace is "replace FILE OLD NEW".
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s has no %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o666))
}

// status is "status N ARGS...": it runs gophernb, which must exit with N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("gophernb", args[1:]...)); ok {
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// await is "await FILE": it waits for the file to exist.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for start := time.Now(); time.Since(start) < 5*time.Minute; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s did not appear", args[0])
}

// eachFile runs the files that match pattern, and hands their standard output to check.
func eachFile(t *testing.T, pattern string, flags []string, check func(t *testing.T, path, stdout string)) {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if strings.Contains(path, "hashicorp") && !*download {
				t.Skip("it needs a download; give -download")
			}
			t.Parallel()
			var stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), "gophernb", append([]string{"run", path}, flags...)...)
			cmd.Stderr = &stderr
			stdout, err := cmd.Output()
			if err != nil {
				t.Fatalf("%v\n%s%s", err, stdout, stderr.String())
			}
			check(t, path, string(stdout))
		})
	}
}

func TestAcceptance(t *testing.T) {
	eachFile(t, "testdata/acceptance/*.gnb", nil, func(t *testing.T, path, got string) {
		if want, err := os.ReadFile(strings.TrimSuffix(path, ".gnb") + ".out"); got != string(want) {
			t.Errorf("got:\n%s\nwant:\n%s%v", got, want, err)
		}
	})
}

// TestShippedNotebooks holds each notebook to its stored outputs. To store new ones: gophernb run NB -o NB.
func TestShippedNotebooks(t *testing.T) {
	eachFile(t, "../../notebooks/*.ipynb", []string{"--check"}, func(t *testing.T, _, stdout string) {
		if stdout != "" {
			t.Errorf("it passed, but reported:\n%s", stdout)
		}
	})
}
