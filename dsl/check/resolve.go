package check

import (
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl/host"
)

// PreludePath is the package whose exported names every cell can use.
const PreludePath = "github.com/gophernb/gophernb/dsl/prelude"

// resolve returns what a name means in a file of the pass, or nil if that is up to the package's scope or the universe.
// Heads are the selectors and calls that begin with the name.
func (k *checker) resolve(p *pass, name string, heads []ast.Node, earlier *Decl, statements bool) types.Object {
	if hook := Hooks.Scope().Lookup(name); hook != nil {
		return hook
	}
	if earlier != nil && earlier.outside[name] != nil {
		return earlier.outside[name]
	}
	old := k.decls[name]
	if earlier == nil && statements && old != nil && k.isDefined(name) && k.followed[name] == nil && k.own[name] == nil {
		// In "x := f(x)" the second x is the old one. In "list := list.New()" it is the package, however often that runs.
		if shadowed := old.outside[name]; shadowed != nil && old.Kind == Var && fits(shadowed, heads) {
			return shadowed
		}
		if old.Object != nil {
			return old.Object
		}
	}
	if earlier == nil && statements && k.isDefined(name) && k.early[name] != nil && old == nil && k.imported[name] == nil {
		return k.library(name, heads)
	}
	switch {
	case p.declared[name] || k.dropped[name]:
		return nil
	case k.imported[name] != nil && earlier == nil:
		return k.imported[name]
	case k.cell.Program && earlier == nil && types.Universe.Lookup(name) != nil:
		return nil
	case earlier != nil && k.own[name] != nil: // it has become an import
		return nil
	case old != nil:
		return old.Object
	case earlier != nil:
		return nil
	}
	return k.library(name, heads)
}

// fits reports whether obj, a package or a built-in, can head the first of the selectors and calls.
func fits(obj types.Object, heads []ast.Node) bool {
	for _, head := range heads {
		pkg, isPackage := obj.(*types.PkgName)
		switch head := head.(type) {
		case *ast.SelectorExpr:
			return isPackage && pkg.Imported().Scope().Lookup(head.Sel.Name) != nil
		case *ast.CallExpr:
			return !isPackage
		}
	}
	return false
}

// library returns the member of the prelude with this name, or the package that has most of what the selectors ask for.
func (k *checker) library(name string, heads []ast.Node) types.Object {
	if host.Lookup(PreludePath, name) != nil || name == "Param" { // The host has no generic functions.
		if prelude, err := k.importer.Import(PreludePath); err == nil {
			return prelude.Scope().Lookup(name)
		}
	}
	var wanted []string
	for _, head := range heads {
		if selector, ok := head.(*ast.SelectorExpr); ok {
			wanted = append(wanted, selector.Sel.Name)
		}
	}
	var best types.Object
	fewestMissing := len(wanted) + 1
	for _, candidate := range Automatic()[name] {
		if len(wanted) == 0 || fewestMissing == 0 {
			break
		}
		pkg, err := k.importer.Import(candidate)
		if err != nil {
			continue
		}
		missing := len(slices.DeleteFunc(slices.Clone(wanted), func(member string) bool { return pkg.Scope().Lookup(member) != nil }))
		if missing < fewestMissing {
			best, fewestMissing = types.NewPkgName(0, nil, name, pkg), missing
		}
	}
	return best
}

// Automatic returns the paths of the packages that import themselves, by name, the likeliest first.
var Automatic = sync.OnceValue(func() map[string][]string {
	byName := map[string][]string{"unsafe": {"unsafe"}}
	for _, p := range host.Paths() {
		name := path.Base(strings.TrimSuffix(p, "/v2"))
		if !strings.Contains(p, ".") || strings.Contains(p, "/stdlib/") || name == "mat" || name == "charts" || name == "opts" {
			byName[name] = append(byName[name], p)
		}
	}
	rank := func(p string) int {
		switch {
		case strings.HasPrefix(p, "github.com/gophernb/"), p == "math/rand/v2", p == "text/template", p == "text/scanner":
			return 0
		case p == "crypto/rand":
			return 2
		}
		return 1
	}
	for _, paths := range byName {
		slices.SortStableFunc(paths, func(a, b string) int { return rank(a) - rank(b) })
	}
	return byName
})
