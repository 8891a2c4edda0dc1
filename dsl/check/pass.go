package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl/typekey"
)

// A pass is one run of go/types over the cell and the declarations that follow it.
type pass struct {
	*Unit
	errors   []types.Error
	unused   []types.Error                // see [isUnused]
	declared map[string]bool              // the names in the package's own scope
	bindings map[*ast.File][]types.Object // what goes in the scope of each file
	// seenByDecls has the names that declarations mention, each with its object unless that is the package's own.
	seenByDecls map[string]types.Object
}

// NewInfo returns an Info that records all that package ssa needs.
func NewInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Scopes:       map[ast.Node]*types.Scope{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
}

func newPass(path string) *pass {
	return &pass{
		Unit:        &Unit{Pkg: types.NewPackage(path, "main"), Info: NewInfo()},
		declared:    map[string]bool{},
		bindings:    map[*ast.File][]types.Object{},
		seenByDecls: map[string]types.Object{},
	}
}

func (k *checker) newPass() *pass {
	p := newPass(typekey.SessionPath)
	variables := maps.Clone(k.early)
	var followed []*Decl
	for _, name := range slices.Sorted(maps.Keys(k.followed)) {
		switch d := k.followed[name]; {
		case k.isDropped(d) || variables[name] != nil:
		case d.Kind == Var:
			variables[name] = d.varType
		default:
			followed, p.declared[name] = append(followed, d), true
		}
	}
	for name, d := range k.own {
		p.declared[name] = d.Kind != Import
	}
	for name := range variables {
		p.declared[name] = true
	}

	k.addFile(p, k.cell.Decls, nil, false)
	if k.cell.Body != nil {
		k.addFile(p, []ast.Decl{k.cell.Body}, nil, true)
	}
	for _, d := range followed {
		syntax := d.Syntax
		if d.Problem != "" {
			syntax = withStaleBody(syntax.(*ast.FuncDecl), d.Problem)
		}
		k.addFile(p, []ast.Decl{syntax}, d, false)
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		s := speller{pkg: p.Pkg, byName: true, latest: k.latest}
		decl := varDecl(ast.NewIdent(name), s.spell(variables[name]), nil)
		k.addFile(p, []ast.Decl{decl}, &Decl{outside: s.aliases()}, true)
	}
	k.swapKeys()
	defer k.swapKeys()
	p.run(k.files.Fset)
	return p
}

// addFile adds the cell's declarations to the pass, or an earlier declaration if that is not nil.
// Statements says that the file holds no code that outlasts the cell.
func (k *checker) addFile(p *pass, decls []ast.Decl, earlier *Decl, statements bool) {
	file := &ast.File{Name: ast.NewIdent("main"), Decls: decls}
	p.Files = append(p.Files, file)
	heads := map[string][]ast.Node{}
	for _, decl := range decls {
		eachName(decl, func(id *ast.Ident, node ast.Node) {
			if list := heads[id.Name]; node != nil || list == nil {
				heads[id.Name] = append(list, node)
			}
		})
	}
	for name, nodes := range heads {
		obj := k.resolve(p, name, nodes, earlier, statements)
		if obj != nil {
			p.bindings[file] = append(p.bindings[file], obj)
		}
		if !statements && (earlier == nil || earlier.uses[name]) {
			p.seenByDecls[name] = obj
		}
	}
}

// run checks the files. Earlier declarations must go into the files' scopes, which go/types makes itself.
// It makes them before it asks for any import, so run adds a last file with an import, and [pass.Import] fills them.
func (p *pass) run(fset *token.FileSet) {
	path := &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(Hooks.Path())}
	decl := &ast.GenDecl{Tok: token.IMPORT, Specs: []ast.Spec{&ast.ImportSpec{Name: ast.NewIdent("_"), Path: path}}}
	last := &ast.File{Name: ast.NewIdent("main"), Decls: []ast.Decl{decl}}
	ignoring := false
	config := types.Config{Importer: p, Sizes: sizes, Error: func(err error) {
		e := err.(types.Error)
		if isUnused(e) {
			p.unused = append(p.unused, e)
		}
		if !isContinuation(e) {
			// A cell may declare a name again, although the earlier declaration is in the scope of one of the files.
			ignoring = isUnused(e) || redeclaresImport.MatchString(e.Msg)
		}
		if !ignoring {
			p.errors = append(p.errors, e)
		}
	}}
	_ = types.NewChecker(&config, fset, p.Pkg, p.Info).Files(append(slices.Clip(p.Files), last))
	p.Pkg.SetImports(nil)
}

var (
	sizes            = types.SizesFor("gc", runtime.GOARCH)
	redeclaresImport = regexp.MustCompile(`^\S+ already declared through `)
)

// isContinuation reports whether e only adds a position to the error before it.
func isContinuation(e types.Error) bool { return strings.HasPrefix(e.Msg, "\t") }

// Import implements [types.Importer], for the sake of [pass.run].
func (p *pass) Import(string) (*types.Package, error) {
	for file, objects := range p.bindings {
		for _, obj := range objects {
			if name, ok := obj.(*types.PkgName); ok {
				obj = types.NewPkgName(0, p.Pkg, name.Name(), name.Imported())
			}
			p.Info.Scopes[file].Insert(obj)
		}
	}
	return Hooks, nil
}

func varDecl(name *ast.Ident, typ, value ast.Expr) *ast.GenDecl {
	spec := &ast.ValueSpec{Names: []*ast.Ident{name}, Type: typ}
	if value != nil {
		spec.Values = []ast.Expr{value}
	}
	return &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{spec}}
}

// Instantiate returns a package whose variable V is initialized to an instance of a generic function.
// Package ssa builds an instance only for code that mentions it.
func Instantiate(fset *token.FileSet, fn *types.Func, args []types.Type) (*Unit, error) {
	p := newPass("instance")
	s := speller{pkg: p.Pkg}
	instance := &ast.IndexListExpr{X: ast.NewIdent(fn.Name())}
	for _, arg := range args {
		instance.Indices = append(instance.Indices, s.spell(arg))
	}
	file := &ast.File{Name: ast.NewIdent("main"), Decls: []ast.Decl{varDecl(ast.NewIdent("V"), nil, instance)}}
	p.Files, p.bindings[file] = []*ast.File{file}, append(s.leaves, fn)
	p.run(fset)
	if len(p.errors) > 0 {
		return nil, p.errors[0]
	}
	return p.Unit, nil
}

// Package checks a whole package from source. A function may lack its body.
func Package(
	fset *token.FileSet, path string, files []*ast.File, importer types.Importer, goVersion string,
) (*Unit, error) {
	var first error
	config := types.Config{Importer: importer, GoVersion: goVersion, Sizes: sizes, Error: func(err error) {
		if first == nil && !strings.Contains(err.Error(), "missing function body") {
			first = err
		}
	}}
	u := &Unit{Files: files, Info: NewInfo()}
	u.Pkg, _ = config.Check(path, fset, files, u.Info)
	return u, first
}
