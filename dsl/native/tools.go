package native

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl/toolchain"
)

// keptRuntimes is how many runtimes the cache keeps. Each takes 25 MB.
const keptRuntimes = 3

// tools are the compiler, the linker, and the runtime compiled for plugins. They are called directly,
// because the go command takes longer to find that nothing has changed than they take to work.
type tools struct {
	key      string // stands for everything but the source that a plugin depends on
	toolDir  string
	cc       []string
	packages string // the folder of the runtime's archives
}

// shared holds the tools of this process, or the reason why the last attempt to prepare them failed.
var shared struct {
	preparing sync.Mutex

	mu      sync.Mutex
	tools   *tools
	problem error
}

// lastPrepared returns the result of the last attempt to prepare the tools. It does not wait for one in progress.
func lastPrepared() (*tools, error) {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	return shared.tools, shared.problem
}

// prepared returns the tools. It makes a new attempt to prepare them unless one has succeeded.
func prepared() (*tools, error) {
	shared.preparing.Lock()
	defer shared.preparing.Unlock()
	if t, _ := lastPrepared(); t != nil {
		return t, nil
	}
	t, err := prepare()
	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.tools, shared.problem = t, err
	return t, err
}

// Check prepares the toolchain, repairs what it keeps in the cache, and returns the reason why nothing can be
// compiled, or nil.
func Check() error {
	t, err := prepared()
	if err != nil {
		return err
	}
	return toolchain.Cached(t.packages, buildRuntime)
}

// prepare finds the tools, and builds the runtime if the cache has none. It runs at every start, so it leaves the
// check of the runtime's archives to [tools.build].
func prepare() (*tools, error) {
	if err := toolchain.CanLoadPlugins(); err != nil {
		return nil, err
	}
	goCommand, err := toolchain.Find()
	if err != nil {
		return nil, fmt.Errorf("%w; install %s", err, toolchain.Version())
	}
	dir, err := toolchain.CacheDir("runtimes")
	if err != nil {
		return nil, err
	}
	key := digest(runtime.Version(), runtime.GOOS, runtime.GOARCH, goCommand, os.Getenv("CC"),
		strings.Join(importable, " "),
		toolchain.Setting("-trimpath"), toolchain.Setting("GOAMD64"), toolchain.Setting("GOARM64"))
	t := &tools{key: key, packages: filepath.Join(dir, key)}
	hasTools := func(string) bool { return t.readEnv() == nil }
	if err := toolchain.CachedIf(t.packages, hasTools, toolchain.Summed(t.packages, buildRuntime)); err != nil {
		return nil, err
	}
	if err := t.readEnv(); err != nil {
		return nil, err
	}
	return t, nil
}

// readEnv reads where the tools were when the runtime was built, and checks that they are still there.
func (t *tools) readEnv() error {
	env, err := os.ReadFile(filepath.Join(t.packages, "env"))
	if err != nil {
		return err
	}
	toolDir, cc, _ := strings.Cut(string(env), "\n")
	t.toolDir, t.cc = toolDir, strings.Fields(cc)
	if _, err := os.Stat(filepath.Join(t.toolDir, "compile")); err != nil {
		return err
	}
	return toolchain.CheckCC(t.cc)
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))[:32]
}

// buildRuntime compiles the packages that a plugin may import, and copies them out of Go's own cache.
func buildRuntime(scratch, result string) error {
	defer toolchain.Trim(filepath.Dir(scratch), keptRuntimes-1)
	env, err := toolchain.Go(context.Background(), scratch, "env", "GOTOOLDIR", "CC")
	if err != nil {
		return err
	}
	_, cc, _ := strings.Cut(string(env), "\n")
	if err := toolchain.CheckCC(strings.Fields(cc)); err != nil {
		return err
	}
	main := `package main; import (_ "` + strings.Join(importable, `"; _ "`) + `")`
	err = errors.Join(
		os.WriteFile(filepath.Join(scratch, "main.go"), []byte(main), 0o644),
		os.Mkdir(result, 0o755),
		os.WriteFile(filepath.Join(result, "env"), env, 0o644),
	)
	if err != nil {
		return err
	}
	cmd, err := toolchain.Command(context.Background(), scratch, "list", "-buildmode=plugin", "-export", "-deps",
		"-f", "{{if .Standard}}{{.ImportPath}}={{.Export}}{{end}}", "main.go")
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	list, err := toolchain.Output(cmd)
	if err != nil {
		return err
	}
	var config strings.Builder
	for line := range strings.Lines(string(list)) {
		path, export, _ := strings.Cut(strings.TrimSpace(line), "=")
		if export == "" {
			continue
		}
		data, err := os.ReadFile(export)
		if err != nil {
			return err
		}
		name := strings.ReplaceAll(path, "/", "-") + ".a"
		if err := os.WriteFile(filepath.Join(result, name), data, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&config, "packagefile %s=%s\n", path, name)
	}
	return os.WriteFile(filepath.Join(result, "importcfg"), []byte(config.String()), 0o644)
}
