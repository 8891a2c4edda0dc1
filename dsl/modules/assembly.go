package modules

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"plugin"
	"regexp"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/toolchain"
)

// A function without a body is written in assembly, or is another package's, linked by name. Only Go's own tools can
// supply it. So a batch gets one plugin, with a small package for each of its packages that has such functions. That
// has the assembly, and declares the functions and the variables that the assembly names. Their types are twins: types
// with the same layout that mention no other package. All the Go code stays outside the plugin, and uses its
// variables.

const linkDirective = "//go:linkname"

// keptPlugins is how many of these plugins the cache keeps. Each takes about 2 MB.
const keptPlugins = 30

func isAssembly(name string) bool { return filepath.Ext(name) == ".s" }

// ignoresAssembly reports whether a package has assembly that is not for this machine or these tags.
func (b *batch) ignoresAssembly() bool {
	return slices.ContainsFunc(b.order, func(p *loaded) bool {
		return slices.ContainsFunc(p.IgnoredOtherFiles, isAssembly)
	})
}

func (b *batch) hasMoreAssembly(other *batch) bool {
	return slices.ContainsFunc(b.order, func(p *loaded) bool {
		return other.listing[p.ImportPath] != nil && len(p.SFiles) > len(other.listing[p.ImportPath].SFiles)
	})
}

// link supplies the functions without a body. It leaves out assembly that calls Go, or fails on it if it needsAll.
func (b *batch) link(ctx context.Context, needsAll bool) error {
	files := map[string]string{}
	var linked []*loaded
	for _, p := range b.order {
		if p.Module == nil { // Go's own library would take over hooks of the runtime.
			continue
		}
		s := newStub(p)
		if err := s.addAssembly(needsAll); err != nil {
			return err
		}
		s.addLinknames()
		if len(s.symbols) > 0 {
			for name, text := range s.finish() {
				files[fmt.Sprintf("p%d/%s", len(linked), name)] = text
			}
			linked = append(linked, p)
		}
	}
	if len(linked) == 0 {
		return nil
	}
	symbols, err := loadPlugin(ctx, files, len(linked))
	for i, table := range symbols {
		for name, value := range table {
			linked[i].Supplied[name] = layout.DataOf(value)
		}
	}
	return err
}

// loadPlugin builds the packages p0, p1 and so on unless the cache has them, and returns the symbols of each.
func loadPlugin(ctx context.Context, files map[string]string, count int) ([]map[string]any, error) {
	if err := toolchain.CanLoadPlugins(); err != nil {
		return nil, err
	}
	dir, err := toolchain.CacheDir("assembly")
	if err != nil {
		return nil, err
	}
	goCommand, _ := toolchain.Find()
	name := digest(files, goCommand, toolchain.Setting("-trimpath"), toolchain.Setting("GOAMD64"))
	module := "gophernb.assembly/a" + name // Packages of two plugins must not share a path.
	var imports, tables strings.Builder
	for i := range count {
		fmt.Fprintf(&imports, "import p%d \"%s/p%[1]d\"\n", i, module)
		fmt.Fprintf(&tables, "p%d.Symbols_, ", i)
	}
	files["go.mod"] = "module " + module + "\ngo 1.26\n"
	files["main.go"] = fmt.Sprintf("package main\n%svar Symbols = []map[string]any{%s}\n", &imports, &tables)
	path := filepath.Join(dir, name+".so")
	if err := toolchain.Cached(path, func(scratch, result string) error {
		defer toolchain.Trim(dir, keptPlugins-1)
		return buildPlugin(ctx, files, scratch, result)
	}); err != nil {
		return nil, err
	}
	p, err := plugin.Open(path)
	if err != nil {
		return nil, err
	}
	symbols, err := p.Lookup("Symbols")
	if err != nil {
		return nil, err
	}
	return *symbols.(*[]map[string]any), nil
}

func buildPlugin(ctx context.Context, files map[string]string, scratch, result string) error {
	for name, text := range files {
		path := filepath.Join(scratch, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
		if err != nil {
			return err
		}
	}
	cmd, err := toolchain.Command(ctx, scratch,
		"build", "-buildmode=plugin", "-ldflags=-s -w -checklinkname=0", "-o", result)
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	_, err = toolchain.Output(cmd)
	return err
}

// A stub is the package in the plugin that stands for a loaded one.
type stub struct {
	*loaded
	files    map[string]string
	bodiless map[string]bool
	imports  map[string]bool
	decls    strings.Builder
	symbols  map[string]string // an expression for each name: a function, or the address of a variable
}

func newStub(p *loaded) *stub {
	s := &stub{loaded: p, files: map[string]string{}, bodiless: map[string]bool{}, imports: map[string]bool{},
		symbols: map[string]string{}}
	for _, file := range p.Files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body == nil && fn.Recv == nil {
				s.bodiless[fn.Name.Name] = true
			}
		}
	}
	return s
}

// assemblyName matches a name in assembly, after the path of its package if that is another one.
var assemblyName = regexp.MustCompile(`([\w∕]*)·(\w+)`)

// assemblyComment matches a comment in assembly.
var assemblyComment = regexp.MustCompile(`//.*`)

func (s *stub) addAssembly(needsAll bool) error {
	for _, file := range slices.Concat(s.SFiles, s.HFiles) {
		data, err := os.ReadFile(filepath.Join(s.Dir, file))
		if err != nil {
			return err
		}
		names := assemblyName.FindAllStringSubmatch(assemblyComment.ReplaceAllString(string(data), ""), -1)
		if slices.ContainsFunc(names, s.isInGo) {
			if needsAll {
				return fmt.Errorf("%s calls Go code", file)
			}
			continue
		}
		s.files[file] = string(data)
		for _, match := range names {
			if match[1] == "" {
				s.declare(match[2])
			} else {
				s.imports[strings.ReplaceAll(match[1], "∕", "/")] = true
			}
		}
	}
	s.declareForHeader(strings.Join(slices.Collect(maps.Values(s.files)), "\n"))
	return nil
}

// isInGo reports whether a match of assemblyName is a function that runs from source.
func (s *stub) isInGo(match []string) bool {
	_, isFunc := s.Pkg.Scope().Lookup(match[2]).(*types.Func)
	return match[1] == "" && isFunc && !s.bodiless[match[2]]
}

// declare declares the twin of a function or a variable, if the package has one with that name.
func (s *stub) declare(name string) {
	if s.symbols[name] != "" {
		return
	}
	switch obj := s.Pkg.Scope().Lookup(name).(type) {
	case *types.Func:
		signature := obj.Signature()
		fmt.Fprintf(&s.decls, "func %s(%s) (%s)\n", name, twins(signature.Params()), twins(signature.Results()))
		s.symbols[name] = name
	case *types.Var:
		fmt.Fprintf(&s.decls, "var %s %s\n", name, twin(obj.Type()))
		s.symbols[name] = "&" + name
	}
}

// declareForHeader declares the constants and the structs that the assembly takes from go_asm.h.
func (s *stub) declareForHeader(assembly string) {
	if !strings.Contains(assembly, "go_asm.h") {
		return
	}
	for _, name := range s.Pkg.Scope().Names() {
		switch obj := s.Pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			if obj.Val().Kind() == constant.Int && strings.Contains(assembly, "const_"+name) {
				fmt.Fprintf(&s.decls, "const %s = %s\n", name, obj.Val().ExactString())
			}
		case *types.TypeName:
			if strings.Contains(assembly, name+"_") {
				fmt.Fprintf(&s.decls, "type %s %s\n", name, twin(obj.Type()))
			}
		}
	}
}

// addLinknames declares the functions that are linked by name to those of Go's library.
func (s *stub) addLinknames() {
	for _, file := range s.Files {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				words := strings.Fields(comment.Text)
				if len(words) != 3 || words[0] != linkDirective || !s.bodiless[words[1]] {
					continue
				}
				if path, _, _ := strings.Cut(words[2], "."); host.Has(path) {
					s.imports[path] = true
					fmt.Fprintln(&s.decls, comment.Text)
					s.declare(words[1])
				}
			}
		}
	}
}

// finish returns the files of the package.
func (s *stub) finish() map[string]string {
	var text strings.Builder
	text.WriteString("package stub\nimport \"unsafe\"\n")
	for _, path := range slices.Sorted(maps.Keys(s.imports)) {
		fmt.Fprintf(&text, "import _ %q\n", path)
	}
	fmt.Fprintf(&text, "var _ unsafe.Pointer\n%svar Symbols_ = map[string]any{\n", &s.decls)
	for _, name := range slices.Sorted(maps.Keys(s.symbols)) {
		fmt.Fprintf(&text, "%q: %s,\n", name, s.symbols[name])
	}
	s.files["stub.go"] = text.String() + "}\n"
	return s.files
}

func twins(tuple *types.Tuple) string {
	var list []string
	for v := range tuple.Variables() {
		list = append(list, twin(v.Type()))
	}
	return strings.Join(list, ", ")
}

// twin spells a type that has the layout of t and the names of its fields.
func twin(t types.Type) string {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.String()
	case *types.Slice:
		return "[]byte"
	case *types.Interface:
		return "interface{}"
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), twin(t.Elem()))
	case *types.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, field.Name()+" "+twin(field.Type()))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	}
	return "unsafe.Pointer"
}
