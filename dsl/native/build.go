package native

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"plugin"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

// How many entries each cache keeps. A plugin takes about 2 MB, and a runtime 25 MB.
const (
	keptPlugins  = 100
	keptRuntimes = 3
)

// tools are the compiler, the linker, and the runtime compiled for plugins. They are called directly,
// for the go command takes longer to find that nothing has changed than they take to work.
type tools struct {
	ready chan struct{} // closed when the other fields are set
	err   error

	key      string // stands for everything but the source that a plugin depends on
	toolDir  string
	cc       []string
	packages string // the folder of the runtime's archives

	mu     sync.Mutex
	loaded map[string]int // how often each text has been loaded, for each needs a copy with its own variables
}

var sharedTools = sync.OnceValue(func() *tools {
	t := &tools{ready: make(chan struct{}), loaded: map[string]int{}}
	go func() {
		defer close(t.ready)
		t.err = t.prepare()
	}()
	return t
})

func (t *tools) isReady() bool {
	select {
	case <-t.ready:
		return true
	default:
		return false
	}
}

// Check waits until the toolchain is prepared, and returns the reason for which nothing can be compiled, or nil.
func Check() error {
	t := sharedTools()
	<-t.ready
	return t.err
}

func (t *tools) prepare() error {
	switch {
	case runtime.GOOS == "windows":
		return errors.New("Go cannot load code on Windows; use WSL for the speed") //nolint:staticcheck // Go is a name
	case toolchain.Setting("CGO_ENABLED") == "0":
		return errors.New("this gophernb was built without cgo; install a C compiler and build it again")
	case toolchain.Setting("-race") == "true":
		return errors.New("this gophernb was built with -race")
	}
	goCommand, err := toolchain.Find()
	if err != nil {
		return fmt.Errorf("%w; install %s", err, toolchain.Version())
	}
	dir, err := toolchain.CacheDir("runtimes")
	if err != nil {
		return err
	}
	t.key = digest(runtime.Version(), runtime.GOOS, runtime.GOARCH, goCommand, os.Getenv("CC"), strings.Join(importable, " "),
		toolchain.Setting("-trimpath"), toolchain.Setting("GOAMD64"), toolchain.Setting("GOARM64"))
	t.packages = filepath.Join(dir, t.key)
	if err := toolchain.Cached(t.packages, buildRuntime); err != nil {
		return err
	}
	env, err := os.ReadFile(filepath.Join(t.packages, "env"))
	if err != nil {
		return err
	}
	toolDir, cc, _ := strings.Cut(string(env), "\n")
	t.toolDir, t.cc = toolDir, strings.Fields(cc)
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
	lines := strings.Split(string(env), "\n")
	if err := toolchain.CheckCC(strings.Fields(lines[1])); err != nil {
		return err
	}
	main := `package main; import (_ "` + strings.Join(importable, `"; _ "`) + `")`
	if err := errors.Join(os.WriteFile(filepath.Join(scratch, "main.go"), []byte(main), 0o644), os.Mkdir(result, 0o755),
		os.WriteFile(filepath.Join(result, "env"), []byte(lines[0]+"\n"+lines[1]), 0o644)); err != nil {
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
		if path, export, _ := strings.Cut(strings.TrimSpace(line), "="); export != "" {
			name := strings.ReplaceAll(path, "/", "-") + ".a"
			data, err := os.ReadFile(export)
			if err = errors.Join(err, os.WriteFile(filepath.Join(result, name), data, 0o644)); err != nil {
				return err
			}
			fmt.Fprintf(&config, "packagefile %s=%s\n", path, name)
		}
	}
	return os.WriteFile(filepath.Join(result, "importcfg"), []byte(config.String()), 0o644)
}

// load builds the unit's source unless the cache has it, links it to the host, and returns its entries.
func (t *tools) load(u *unit, source, profile string) ([]any, error) {
	dir, err := toolchain.CacheDir("plugins")
	if err != nil {
		return nil, err
	}
	id := digest(t.key, source)
	t.mu.Lock()
	t.loaded[id]++
	id += fmt.Sprint("_", t.loaded[id])
	t.mu.Unlock()
	u.Path = rt.CompiledPrefix + id
	path := filepath.Join(dir, id+".so")
	if err := toolchain.Cached(path, func(scratch, result string) error { return t.build(u.Path, source, profile, scratch, result) }); err != nil {
		return nil, fmt.Errorf("the build failed: %w", err)
	}
	go toolchain.Trim(dir, keptPlugins)
	p, err := plugin.Open(path)
	if err != nil {
		_ = os.Remove(path)
		return nil, err
	}
	k, errK := p.Lookup("K")
	flags, errFlags := p.Lookup("Flags")
	entries, errEntries := p.Lookup("Entries")
	if err := errors.Join(errK, errFlags, errEntries); err != nil {
		return nil, err
	}
	copy(unsafe.Slice((*unsafe.Pointer)(reflect.ValueOf(k).UnsafePointer()), len(u.constants)), u.constants)
	u.Flags = unsafe.Slice((*uint32)(reflect.ValueOf(flags).UnsafePointer()), len(u.Funcs)+1)
	return *entries.(*[]any), nil
}

func (t *tools) run(command string, args ...string) error {
	cmd := exec.Command(command, args...)
	cmd.Dir = t.packages
	cmd.Env = append(cmd.Environ(), "GOGC=400", "GOMEMLIMIT=off", "GOAMD64="+toolchain.Setting("GOAMD64"), "GOEXPERIMENT="+toolchain.Setting("GOEXPERIMENT"),
		"GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w: %.500s", filepath.Base(command), err, out)
	}
	return nil
}

func (t *tools) build(pkgPath, source, profile, scratch, result string) error {
	file, archive := filepath.Join(scratch, "main.go"), filepath.Join(scratch, "main.a")
	if err := os.WriteFile(file, []byte(source), 0o644); err != nil {
		return err
	}
	// With -l=4 the test of its flag does not keep a small function from being inlined.
	flags := []string{"-p", pkgPath, "-dynlink", "-l=4", "-dwarf=false", "-c=2", "-importcfg", "importcfg", "-pack", "-o", archive}
	if profile != "" {
		name := filepath.Join(scratch, "profile")
		if err := os.WriteFile(name, fmt.Appendf(nil, profile, pkgPath), 0o644); err != nil {
			return err
		}
		flags = append(flags, "-pgoprofile", name, "-d=pgoinlinecdfthreshold=100")
	}
	if err := t.run(filepath.Join(t.toolDir, "compile"), append(flags, file)...); err != nil {
		return err
	}
	link := func(flags ...string) error {
		return t.run(filepath.Join(t.toolDir, "link"), append(flags, "-buildmode=plugin", "-pluginpath", pkgPath, "-checklinkname=0", "-s", "-w",
			"-importcfg", "importcfg", "-o", result, archive)...)
	}
	nothing, err := exec.LookPath("true")
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" || err != nil {
		return link("-extld", strings.Join(t.cc, " "))
	}
	// Go's linker spends most of its time trying flags on the C linker, so it only writes the objects, and we link them.
	if err := link("-extld", nothing, "-tmpdir", scratch); err != nil {
		return err
	}
	objects, err := filepath.Glob(filepath.Join(scratch, "*.o"))
	if err != nil {
		return err
	}
	flags = []string{"-shared", "-s", "-pthread", "-Wl,-z,relro,-z,now,-z,nocopyreloc", "-o", result}
	return t.run(t.cc[0], append(append(t.cc[1:len(t.cc):len(t.cc)], flags...), objects...)...)
}
