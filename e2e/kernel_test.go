//go:build e2e

// Package e2e tests the built program against the real Jupyter and Chromium, found on PATH.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// binary is the gophernb program under test. Its kernelspec is installed under prefix,
// where JUPYTER_PATH leads every Jupyter that a test starts.
var binary, prefix string

func TestMain(m *testing.M) {
	if err := install(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		_ = os.RemoveAll(prefix)
		os.Exit(1)
	}
	m.Run()
	_ = os.RemoveAll(prefix)
}

func install() (err error) {
	prefix, err = os.MkdirTemp("", "gophernb-e2e")
	if err != nil {
		return err
	}
	binary = filepath.Join(prefix, "bin", "gophernb")
	for _, args := range [][]string{
		{"go", "build", "-o", binary, "../cmd/gophernb"},
		{binary, "install", "--prefix", prefix},
	} {
		if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w\n%s", args, err, out)
		}
	}
	for name, dir := range map[string]string{
		"JUPYTER_PATH":        "share/jupyter",
		"JUPYTER_CONFIG_DIR":  "config",
		"JUPYTER_DATA_DIR":    "data",
		"JUPYTER_RUNTIME_DIR": "run",
	} {
		if err := os.Setenv(name, filepath.Join(prefix, dir)); err != nil {
			return err
		}
	}
	return nil
}

// outputOf runs a command, which has to succeed, and returns all that it printed.
func outputOf(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// mustRun runs a program, which has to succeed.
func mustRun(t testing.TB, name string, args ...string) {
	t.Helper()
	outputOf(t, exec.CommandContext(t.Context(), name, args...))
}

func readText(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
