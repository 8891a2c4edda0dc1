package dsl

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
)

// runVariable makes the test binary run the Go file that it names, and nothing else.
const runVariable = "DSL_TEST_RUN"

func TestMain(m *testing.M) {
	if file := os.Getenv(runVariable); file != "" {
		os.Exit(runFile(file))
	}
	if file := os.Getenv(yaegiVariable); file != "" {
		os.Exit(runPlainYaegi(file))
	}
	os.Exit(m.Run())
}

// runFile runs the cells of a file, which lines of "// %%" separate. A file of several cells goes on after an error.
func runFile(file string) int {
	text, err := os.ReadFile(file)
	var s *Session
	if err == nil {
		s, err = New(Options{})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	hosting.Install(s.Host())
	os.Args = []string{file}
	cells := strings.Split(string(text), "\n// %%\n")
	for i, source := range cells {
		name := file
		if len(cells) > 1 {
			name = fmt.Sprintf("In[%d]", i+1)
		}
		if strings.Contains(source, "// interrupt") {
			go interruptWhenReady(s)
		}
		result, failure := s.Run(Cell{Name: name, Source: source})
		if result != nil {
			fmt.Println("=>", result["text/plain"])
		}
		if failure != nil {
			fmt.Printf("%s: %v\n", failure.Kind, failure)
			if len(cells) == 1 {
				return 1
			}
		}
	}
	return 0
}

// interruptWhenReady interrupts a little after the cell has called os.Setenv("READY", "1").
func interruptWhenReady(s *Session) {
	for os.Getenv("READY") == "" {
		time.Sleep(time.Millisecond)
	}
	_ = os.Unsetenv("READY")
	time.Sleep(150 * time.Millisecond)
	s.Interrupt()
}

// A mode is a way to run code, as settings of the environment.
type mode struct {
	name string
	env  []string
}

var (
	automatic   = mode{"automatic", []string{"GOPHERNB_TIER="}}
	interpreted = mode{"interpreted", []string{"GOPHERNB_TIER=interpreted"}}
	warm        = mode{"warm", []string{"GOPHERNB_TIER=warm"}}
	compiled    = mode{"compiled", []string{"GOPHERNB_TIER=compiled"}}
	midLoop     = mode{"loops", []string{"GOPHERNB_TIER=loops"}}
)

func (m mode) collectingOften() mode {
	return mode{m.name + "-GOGC=1", append([]string{"GOGC=1"}, m.env...)}
}

// runInProcess runs a file in a process of its own and returns all that it prints.
func runInProcess(t testing.TB, m mode, dir, file string) (string, error) {
	t.Helper()
	if strings.HasPrefix(m.name, compiled.name) || strings.HasPrefix(m.name, midLoop.name) {
		needCompiler(t)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, self)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), append(m.env, runVariable+"="+file)...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}
