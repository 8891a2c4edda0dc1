//go:build unix

package dsl

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl/toolchain"
)

func writeFile(t *testing.T, path, text string, perm fs.FileMode) string {
	if err := os.WriteFile(path, []byte(text), perm); err != nil {
		t.Fatal(err)
	}
	return path
}

// damage changes every file under a folder.
func damage(t *testing.T, dir string, change func(data []byte) []byte) {
	files := 0
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, ".sum") {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		files++
		return os.WriteFile(path, change(data), 0o644)
	})
	if err != nil || files == 0 {
		t.Fatalf("damaged %d files in %s: %v", files, dir, err)
	}
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	m := mode{compiled.name, append([]string{"GOPHERNB_CACHE=" + cache}, compiled.env...)}
	file := writeFile(t, filepath.Join(t.TempDir(), "cell"), "fmt.Println(slices.Max([]int{1, 2}))", 0o644)
	run := func(when string) {
		if got, err := runInProcess(t, m, "", file); err != nil || got != "2\n" {
			t.Fatalf("%s: %v\n%.1000s", when, err, got)
		}
	}
	run("with an empty cache")

	damage(t, cache, func(data []byte) []byte { return data[:len(data)/2] })
	run("with truncated files")

	// This spares the small files and the zip file's directory, so that the damage shows only after the start.
	damage(t, cache, func(data []byte) []byte {
		for i := 100; i < len(data)*9/10; i += 100 {
			data[i]++
		}
		return data
	})
	run("with changed bytes")
}

// TestKilledBuildIsTriedAgain has SIGINT end the go command and the C compiler, more often than one request tries.
func TestKilledBuildIsTriedAgain(t *testing.T) {
	t.Parallel()
	needCompiler(t)
	cc, err := toolchain.Go(t.Context(), "", "env", "CC")
	if err != nil {
		t.Fatal(err)
	}
	name := strings.Fields(string(cc))[0]
	if filepath.IsAbs(name) {
		t.Skip("the C compiler is not looked up on PATH")
	}
	dir := t.TempDir()
	for tool, pattern := range map[string]string{"go": "*-buildmode=plugin*", name: "*-shared*plugins*"} {
		path, err := exec.LookPath(tool)
		if err != nil {
			t.Fatal(err)
		}
		const script = `#!/bin/sh
			case "$*" in %s) echo >>"$0.calls"; [ $(wc -l <"$0.calls") -gt 4 ] || kill -s INT $$; esac
			exec '%s' "$@"`
		writeFile(t, filepath.Join(dir, tool), fmt.Sprintf(script, pattern, path), 0o755)
	}
	path := dir + string(os.PathListSeparator) + os.Getenv("PATH")
	m := mode{automatic.name, []string{"GOPHERNB_TIER=", "GOPHERNB_GO=", "GOPHERNB_CACHE=" + dir, "PATH=" + path}}
	// The loop ends once a function is machine code, which is when its caller in Go's own traceback is from a plugin.
	file := writeFile(t, filepath.Join(dir, "cell"), `
		var stack = make([]byte, 1<<10)
		func isCompiled() bool { return bytes.Contains(stack[:runtime.Stack(stack, false)], []byte("gophernb/hot/")) }
		for !isCompiled() {}
		fmt.Println("compiled")`, 0o644)
	if got, err := runInProcess(t, m, "", file); err != nil || !strings.HasSuffix(got, "compiled\n") {
		t.Errorf("%v\n%s", err, got)
	}
	for _, tool := range []string{"go", name} {
		if calls, _ := os.ReadFile(filepath.Join(dir, tool+".calls")); len(calls) < 5 {
			t.Errorf("%s was called %d times", tool, len(calls))
		}
	}
}
