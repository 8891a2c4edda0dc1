package standalone

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/gophernb/gophernb"
	"github.com/gophernb/gophernb/dsl/bundle"
	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/child"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

const ownModule = "github.com/gophernb/gophernb"

// Options say how to run a program.
type Options struct {
	Race bool
	Args []string
	// GoMod and GoSum, if set, are those of the modules that cells have imported.
	GoMod, GoSum []byte
	// Root is the folder of the module around the notebook, if GoMod comes from there.
	Root string
}

// Races is the error of a program in which the detector has found data races: a report of each, in lines.
type Races [][]string

func (r Races) Error() string {
	if len(r) == 1 {
		return "found a data race"
	}
	return fmt.Sprintf("found %d data races", len(r))
}

// Run builds the program and runs it in the current folder, with this process's output.
// The error of one that fails by itself is an [*exec.ExitError].
func (p *Program) Run(ctx context.Context, o Options) error {
	if len(p.warnings) > 0 {
		notice.Send(cell.Report(p.warnings).Error())
	}
	dir, err := os.MkdirTemp("", "gophernb")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary := filepath.Join(dir, "cell.exe")
	if err := p.build(ctx, dir, binary, o); err != nil {
		return err
	}
	cmd := exec.Command(binary, o.Args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// Goroutines that the cell has not waited for get a moment to race in.
	settings := fmt.Sprintf(`atexit_sleep_ms=100 %s log_path="%s"`, os.Getenv("GORACE"), filepath.Join(dir, "races"))
	cmd.Env = append(cmd.Environ(), "GORACE="+settings)
	if o.Race && runtime.GOMAXPROCS(0) == 1 { // Package par would have one worker, which cannot race.
		cmd.Env = append(cmd.Env, "GOMAXPROCS=2")
	}
	err = child.Run(ctx, cmd)
	if cmd.Process == nil {
		return err
	}
	log, _ := os.ReadFile(filepath.Join(dir, fmt.Sprint("races.", cmd.Process.Pid)))
	if races := p.races(string(log)); len(races) > 0 {
		return races
	} else if err != nil && len(log) > 0 { // the detector itself has failed
		return errors.New(strings.TrimSpace(string(log)))
	}
	return err
}

func (p *Program) build(ctx context.Context, dir, binary string, o Options) error {
	args, suffix := []string{"build"}, ".go"
	if p.isTest {
		args, suffix = []string{"test", "-c", "-vet=off"}, "_test.go"
	}
	if o.Race {
		args = append(args, "-race")
	}
	// From Go 1.27 on, the compiler puts the folder before the name of a cell.
	args = append(args, fmt.Sprintf(`-gcflags=.="-trimpath=%s"`, dir))
	args = append(args, "-mod=mod", "-ldflags=-s -w -checklinkname=0", "-o", binary)
	cmd, err := toolchain.Command(context.Background(), dir, args...)
	if err != nil {
		return fmt.Errorf("this needs Go: %w", err)
	}
	cmd.Env = append(cmd.Env, "GOTMPDIR="+dir)
	if o.Race && runtime.GOOS != "darwin" {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	}
	files, err := p.moduleFiles(o)
	if err != nil {
		return err
	}
	for i, f := range p.files {
		files[fmt.Sprintf("cell%05d%s", i, suffix)] = []byte(f.String())
	}
	if runtime.GOOS != "windows" {
		files["deadlocks.go"] = []byte(layout.DeadlockSource)
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := child.Run(ctx, cmd); err == nil || output.Len() == 0 {
		return err
	}
	message := strings.TrimSpace(regexp.MustCompile(`(?m)^(# |FAIL).*\n`).ReplaceAllString(output.String(), ""))
	if strings.Contains(message, "C compiler") {
		const need = "the race detector needs a C compiler, such as gcc or clang, on PATH or named by CC"
		return fmt.Errorf("%s: %s", need, message)
	}
	return fmt.Errorf("the go command cannot build this cell:\n%s", message)
}

// moduleFiles returns go.mod and go.sum.
func (p *Program) moduleFiles(o Options) (map[string][]byte, error) {
	needsModules := slices.ContainsFunc(p.files, func(f *file) bool {
		for spec := range f.imports {
			if first, _, _ := strings.Cut(spec[1], "/"); strings.Contains(first, ".") {
				return true
			}
		}
		return false
	})
	version := strings.TrimPrefix(toolchain.Version(), "go")
	if !needsModules && o.Root == "" {
		return map[string][]byte{"go.mod": []byte("module cell\ngo " + version + "\n")}, nil
	}
	if o.GoMod == nil {
		o.GoMod, _ = gophernb.Source.ReadFile("go.mod")
	}
	mod, err := modfile.Parse("go.mod", o.GoMod, nil)
	if err != nil {
		return nil, err
	}
	folders := map[string]string{} // of the modules that are on this disk
	for _, r := range mod.Replace {
		if r.New.Version == "" && !filepath.IsAbs(r.New.Path) {
			folders[r.Old.Path] = filepath.Join(o.Root, r.New.Path)
		}
	}
	if o.Root != "" && mod.Module != nil {
		folders[mod.Module.Mod.Path] = o.Root
	}
	folders[ownModule], err = sourceDir()
	if err != nil {
		return nil, err
	}
	for path, folder := range folders {
		_, major, _ := module.SplitPathVersion(path)
		anyVersion := module.ZeroPseudoVersion(module.PathMajorPrefix(major))
		err = errors.Join(err, mod.AddRequire(path, anyVersion), mod.AddReplace(path, "", folder, ""))
	}
	mod.DropToolchainStmt()
	if err := errors.Join(err, mod.AddModuleStmt("cell"), mod.AddGoStmt(version)); err != nil {
		return nil, err
	}
	mod.Cleanup()
	ownSum, _ := gophernb.Source.ReadFile("go.sum")
	return map[string][]byte{"go.mod": modfile.Format(mod.Syntax), "go.sum": slices.Concat(ownSum, o.GoSum)}, nil
}

// sourceDir returns a copy of gophernb's library at a path that stays the same, so that Go's build cache serves it.
func sourceDir() (string, error) {
	dir, err := toolchain.CacheDir("source")
	if err != nil {
		return "", err
	}
	version, err := bundle.Path()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, strings.TrimSuffix(filepath.Base(version), ".zip"))
	return path, toolchain.Cached(path, func(_, result string) error {
		toolchain.Trim(dir, 5)
		return os.CopyFS(result, gophernb.Source)
	})
}
