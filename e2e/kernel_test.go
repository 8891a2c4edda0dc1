//go:build e2e

// Package e2e tests the built program against the real Jupyter and Chromium, found on PATH.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
	if prefix, err = os.MkdirTemp("", "gophernb-e2e"); err != nil {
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
