package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/typekey"
	"github.com/gophernb/gophernb/internal/phrase"
)

// wellKnown lists the packages of other modules that books and tutorials use as if they were standard.
var wellKnown = []string{
	"golang.org/x/exp/constraints",
	"golang.org/x/sync/errgroup",
	"golang.org/x/sync/semaphore",
	"golang.org/x/sync/singleflight",
	"golang.org/x/time/rate",
	"github.com/google/uuid",
	"github.com/stretchr/testify/assert",
	"github.com/stretchr/testify/require",
}

// advice returns what to add to an error about the undefined name at pos.
func (k *checker) advice(p *pass, pos token.Pos, problemOf wording) string {
	for _, file := range p.Files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.SelectorExpr:
				if node.Sel.Pos() == pos {
					return k.memberAdvice(p, node, problemOf)
				}
				if id, ok := node.X.(*ast.Ident); ok && id.Pos() == pos {
					return k.packageAdvice(p, id, node)
				}
			case *ast.Ident:
				if node.Pos() == pos && !strings.HasPrefix(node.Name, "·") {
					return phrase.DidYouMean(node.Name, k.namesAt(p, pos))
				}
			}
		}
	}
	return ""
}

// packageAdvice is the advice for the undefined x in "x.Member", which may be meant as a package.
// A package with a similar name is suggested only if it has that member.
func (k *checker) packageAdvice(p *pass, id *ast.Ident, selector *ast.SelectorExpr) string {
	const advice = "; if you mean the package, add: import %q"
	for _, linked := range host.Paths() {
		if path.Base(linked) == id.Name && k.hasMember(linked, selector.Sel.Name) {
			return fmt.Sprintf(advice, linked)
		}
	}
	for _, other := range wellKnown {
		if path.Base(other) == id.Name && selector.Sel.IsExported() {
			return fmt.Sprintf(advice, other+"@latest")
		}
	}
	isBuiltin := func(name string) bool { return types.Universe.Lookup(name) != nil && k.decls[name] == nil }
	candidates := slices.DeleteFunc(k.namesAt(p, id.Pos()), isBuiltin)
	for name := range Automatic() {
		isClose := phrase.Closest(id.Name, []string{name}) != ""
		if isClose && k.isPackageOf(name, selector) {
			candidates = append(candidates, name)
		}
	}
	return phrase.DidYouMean(id.Name, candidates)
}

func (k *checker) hasMember(importPath, member string) bool {
	pkg, err := k.importer.Import(importPath)
	return err == nil && pkg.Scope().Lookup(member) != nil
}

// isPackageOf reports whether name is a package that imports itself and has the selector's member.
func (k *checker) isPackageOf(name string, selector *ast.SelectorExpr) bool {
	heads := []ast.Node{selector}
	pkg := k.library(name, heads)
	return pkg != nil && fits(pkg, heads)
}

// memberAdvice is the advice for an undefined field, method or member of a package.
func (k *checker) memberAdvice(p *pass, selector *ast.SelectorExpr, problemOf wording) string {
	if id, ok := selector.X.(*ast.Ident); ok {
		if d := k.decls[id.Name]; d != nil && d.Kind != Import && k.isPackageOf(id.Name, selector) {
			return fmt.Sprintf("; %s was declared in %s, and an import gets the package back", id.Name, d.Cell)
		}
	}
	named, isNamed := types.Unalias(deref(p.Info.TypeOf(selector.X))).(*types.Named)
	if isNamed && typekey.InSession(named.Obj()) {
		if problem := problemOf(named.Obj().Name() + "." + selector.Sel.Name); problem != "" {
			return "; " + problem
		}
	}
	var candidates []string
	for _, member := range Members(p.Info, selector.X) {
		candidates = append(candidates, member.Name())
	}
	return phrase.DidYouMean(selector.Sel.Name, candidates)
}

// namesAt returns the names that code at pos can use, apart from the packages that import themselves.
func (k *checker) namesAt(p *pass, pos token.Pos) []string {
	names := slices.Concat(types.Universe.Names(), p.Pkg.Scope().Names())
	for name := range k.decls {
		names = append(names, name)
	}
	if prelude, err := k.importer.Import(PreludePath); err == nil {
		names = append(names, prelude.Scope().Names()...)
	}
	for _, local := range p.Locals(pos) {
		names = append(names, local.Name())
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.ContainsAny(name, ".·") })
}
