package native

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"plugin"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

// keptPlugins is how many plugins the cache keeps. Each takes about 2 MB.
const keptPlugins = 100

// loads counts how often each text has been loaded, because each load needs a copy with variables of its own.
var loads = struct {
	sync.Mutex
	byID map[string]int
}{byID: map[string]int{}}

// pluginName returns the name for the next copy of the plugin with this source.
func (t *tools) pluginName(source string) string {
	id := digest(t.key, source)
	loads.Lock()
	defer loads.Unlock()
	loads.byID[id]++
	return fmt.Sprint(id, "_", loads.byID[id])
}

// load builds the unit's source unless the cache has it, links it to the host, and returns its entries.
func (t *tools) load(u *unit, text func() (source, profile string)) ([]any, error) {
	dir, err := toolchain.CacheDir("plugins")
	if err != nil {
		return nil, err
	}
	source, profile := text()
	name := t.pluginName(source)
	u.Path = rt.CompiledPrefix + name
	path := filepath.Join(dir, name+".so")
	build := func(scratch, result string) error { return t.build(u.Path, source, profile, scratch, result) }
	if err := toolchain.Cached(path, build); err != nil {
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
	scheduler, errScheduler := p.Lookup("Scheduler")
	if err := errors.Join(errK, errFlags, errEntries, errScheduler); err != nil {
		return nil, err
	}
	u.Scheduler = (*layout.Scheduler)(layout.DataOf(scheduler))
	slots := unsafe.Slice((*unsafe.Pointer)(reflect.ValueOf(k).UnsafePointer()), len(u.constants))
	copy(slots, u.constants)
	u.constants = slots
	u.Flags = unsafe.Slice((*uint32)(reflect.ValueOf(flags).UnsafePointer()), len(u.Funcs)+1)
	return *entries.(*[]any), nil
}

func (t *tools) run(command string, args ...string) error {
	cmd := exec.Command(command, args...)
	cmd.Dir = t.packages
	cmd.Env = append(cmd.Environ(), "GOGC=400", "GOMEMLIMIT=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH,
		"GOAMD64="+toolchain.Setting("GOAMD64"), "GOEXPERIMENT="+toolchain.Setting("GOEXPERIMENT"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w: %.500s", filepath.Base(command), err, out)
	}
	return nil
}

// build builds a plugin, and checks the runtime's archives meanwhile.
// If they are damaged the result cannot be trusted, so it repairs them and builds again.
func (t tools) build(pkgPath, source, profile, scratch, result string) error {
	compileAndLink := func() error {
		if err := t.readEnv(); err != nil {
			return err
		}
		archive := filepath.Join(scratch, "main.a")
		if err := t.compile(pkgPath, source, profile, scratch, archive); err != nil {
			return err
		}
		return t.link(pkgPath, archive, scratch, result)
	}
	wasIntact := make(chan bool, 1)
	go func() { wasIntact <- toolchain.IsIntact(t.packages) }()
	err := compileAndLink()
	if <-wasIntact {
		return err
	}
	if err := toolchain.Cached(t.packages, buildRuntime); err != nil {
		return err
	}
	return compileAndLink()
}

func (t *tools) compile(pkgPath, source, profile, scratch, archive string) error {
	file := filepath.Join(scratch, "main.go")
	if err := os.WriteFile(file, []byte(source), 0o644); err != nil {
		return err
	}
	flags := []string{
		"-p", pkgPath, "-dynlink", "-dwarf=false", "-c=2", "-importcfg", "importcfg", "-pack", "-o", archive,
		"-l=4", // With this, the test of its flag does not keep a small function from being inlined.
	}
	if profile != "" {
		name := filepath.Join(scratch, "profile")
		if err := os.WriteFile(name, fmt.Appendf(nil, profile, pkgPath), 0o644); err != nil {
			return err
		}
		flags = append(flags, "-pgoprofile", name, "-d=pgoinlinecdfthreshold=100")
	}
	return t.run(filepath.Join(t.toolDir, "compile"), append(flags, file)...)
}

func (t *tools) link(pkgPath, archive, scratch, result string) error {
	goLink := func(flags ...string) error {
		flags = append(flags, "-buildmode=plugin", "-pluginpath", pkgPath, "-checklinkname=0", "-s", "-w",
			"-importcfg", "importcfg", "-o", result, archive)
		return t.run(filepath.Join(t.toolDir, "link"), flags...)
	}
	nothing, err := exec.LookPath("true")
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" || err != nil {
		return goLink("-extld", strings.Join(t.cc, " "))
	}
	// Go's linker spends most of its time trying flags on the C linker.
	// So it only writes the object files here, and the C compiler links them.
	if err := goLink("-extld", nothing, "-tmpdir", scratch); err != nil {
		return err
	}
	objects, err := filepath.Glob(filepath.Join(scratch, "*.o"))
	if err != nil {
		return err
	}
	flags := []string{"-shared", "-s", "-pthread", "-Wl,-z,relro,-z,now,-z,nocopyreloc", "-o", result}
	return t.run(t.cc[0], slices.Concat(t.cc[1:], flags, objects)...)
}
