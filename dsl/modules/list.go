package modules

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/gophernb/gophernb/dsl/toolchain"
)

// The build tags with which packages are listed. The tag safe turns off tricks that depend on the runtime's insides.
// The other two ask for portable Go in place of assembly.
const (
	fastTags     = "safe"
	portableTags = "safe,purego,noasm"
)

// keptAnswers is how many answers of the go command the cache keeps.
const keptAnswers = 300

// listed is what go list says of a package.
type listed struct {
	ImportPath, Dir                   string
	GoFiles, EmbedFiles               []string
	SFiles, HFiles, IgnoredOtherFiles []string
	Imports                           []string
	ImportMap                         map[string]string
	Module                            *module
	Error                             *struct{ Err string }
}

const listedFields = "ImportPath,Dir,GoFiles,EmbedFiles,SFiles,HFiles,IgnoredOtherFiles,Imports,ImportMap,Module,Error"

type module struct {
	Path, Version, GoVersion string
	Main                     bool
	Replace                  *module
}

// isLocal reports whether m is in a folder of the user's, and not in the module cache.
func (m *module) isLocal() bool {
	return m != nil && (m.Main || m.Replace != nil && m.Replace.Version == "")
}

// problem returns the reason why the package cannot be loaded, or nil.
func (p *listed) problem() error {
	switch {
	case p.Error == nil:
		return nil
	case strings.Contains(p.Error.Err, "provid") && !strings.Contains(p.Error.Err, "go.sum"):
		return fmt.Errorf("no module in use has it; name a version, as in import %q", p.ImportPath+"@v1.2.3")
	case strings.Contains(p.Error.Err, "is not in std"):
		return fmt.Errorf("neither the standard library nor a module around the notebook has %s", p.ImportPath)
	}
	return errors.New(p.Error.Err)
}

// isSettled reports whether go list would say the same of the package again.
func (p *listed) isSettled() bool {
	_, err := os.Stat(p.Dir)
	return err == nil && p.Error == nil && !p.Module.isLocal()
}

// modFiles are the texts of go.mod and go.sum.
type modFiles struct{ Mod, Sum []byte }

// readModule copies the go.mod around the notebook, if there is one. If the user has changed it since the last time,
// the versions that cells have asked for are pinned again.
func (l *Loader) readModule(ctx context.Context) error {
	if l.Mod == nil {
		l.root = findRoot()
	}
	files := modFiles{Mod: []byte("module notebook\n\ngo " + strings.TrimPrefix(toolchain.Version(), "go") + "\n")}
	if l.root != "" {
		mod, err := os.ReadFile(filepath.Join(l.root, "go.mod"))
		if err != nil {
			return err
		}
		sum, _ := os.ReadFile(filepath.Join(l.root, "go.sum"))
		files = modFiles{mod, sum}
	}
	if l.Mod != nil && bytes.Equal(files.Mod, l.original.Mod) && bytes.Equal(files.Sum, l.original.Sum) {
		return nil
	}
	l.modFiles = files
	for _, spec := range l.pins {
		if err := l.get(ctx, spec); err != nil {
			return err
		}
	}
	l.original = files
	return nil
}

func findRoot() string {
	dir, _ := os.Getwd()
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return ""
}

// get adds PATH@VERSION to the copy of go.mod.
func (l *Loader) get(ctx context.Context, spec string) error {
	_, version, _ := strings.Cut(spec, "@")
	isExact := semver.Canonical(version) == strings.TrimSuffix(version, "+incompatible")
	isSettled := func(modFiles) bool { return isExact && !bytes.Contains(l.Mod, []byte("replace")) }
	files, err := remembered(l.question("get", spec), isSettled, func() (modFiles, error) {
		_, files, err := l.goCommand(ctx, "get", spec)
		return files, err
	})
	if err == nil {
		l.modFiles = files
	}
	return err
}

// list describes the packages and all that they need.
func (l *Loader) list(ctx context.Context, paths []string, tags string) ([]*listed, error) {
	args := append([]string{"-mod=readonly", "-e", "-deps", "-tags=" + tags, "-json=" + listedFields}, paths...)
	isSettled := func(all []*listed) bool {
		return !slices.ContainsFunc(all, func(p *listed) bool { return !p.isSettled() })
	}
	return remembered(l.question(args...), isSettled, func() (all []*listed, err error) {
		out, _, err := l.goCommand(ctx, "list", args...)
		for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
			all = append(all, new(listed))
			err = decoder.Decode(all[len(all)-1])
		}
		return all, err
	})
}

// question returns a key for all that the answer of a go command depends on.
func (l *Loader) question(args ...string) string {
	return digest(l.Mod, l.Sum, l.root, args, os.Getenv("GOMODCACHE"), os.Getenv("GOPATH"))
}

// digest hashes the parts, along with the version of Go and the kind of machine.
func digest(parts ...any) string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%s %s %s %q", runtime.Version(), runtime.GOOS, runtime.GOARCH, parts)
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// remembered returns the answer that the cache has under the key, or else asks.
// Only an answer that is settled goes into the cache, or is taken from it.
func remembered[T any](key string, isSettled func(T) bool, ask func() (T, error)) (T, error) {
	dir, err := toolchain.CacheDir("modules")
	if err != nil {
		return ask()
	}
	path := filepath.Join(dir, key+".json")
	var kept T
	data, _ := os.ReadFile(path)
	if toolchain.IsIntact(path) && json.Unmarshal(data, &kept) == nil && isSettled(kept) {
		return kept, nil
	}
	answer, err := ask()
	if err == nil && isSettled(answer) {
		_ = os.Remove(path)
		_ = toolchain.Cached(path, func(_, result string) error { // Without the entry, the next import asks again.
			data, err := json.Marshal(answer)
			return errors.Join(err, os.WriteFile(result, data, 0o600))
		})
		toolchain.Trim(dir, keptAnswers)
	}
	return answer, err
}

// goCommand runs a go command on the copy of go.mod, and returns its output and the files as it leaves them.
func (l *Loader) goCommand(ctx context.Context, verb string, args ...string) (out []byte, after modFiles, err error) {
	scratch, err := os.MkdirTemp("", "gophernb-module")
	if err != nil {
		return nil, after, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	modPath, sumPath := filepath.Join(scratch, "go.mod"), filepath.Join(scratch, "go.sum")
	if err := errors.Join(os.WriteFile(modPath, l.Mod, 0o644), os.WriteFile(sumPath, l.Sum, 0o644)); err != nil {
		return nil, after, err
	}
	cmd, err := toolchain.Command(ctx, cmp.Or(l.root, scratch), append([]string{verb, "-modfile", modPath}, args...)...)
	if err != nil {
		return nil, after, err
	}
	cmd.Env = append(cmd.Env, "CGO_ENABLED=0", "GIT_TERMINAL_PROMPT=0")
	out, err = toolchain.Output(cmd)
	after.Mod, _ = os.ReadFile(modPath)
	after.Sum, _ = os.ReadFile(sumPath)
	return out, after, err
}
