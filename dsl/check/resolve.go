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
// Heads are the selectors and calls that begin with the name. The other parameters are those of [checker.addFile].
func (k *checker) resolve(p *pass, name string, heads []ast.Node, earlier *Decl, statements bool) types.Object {
	if hook := Hooks.Scope().Lookup(name); hook != nil {
		return hook
	}
	if earlier != nil {
		return k.resolveInEarlier(p, name, earlier)
	}
	old := k.decls[name]
	if statements && k.isDefined(name) {
		if before := k.meaningBefore(name, heads); before != nil {
			return before
		}
		if k.early[name] != nil && old == nil && k.imported[name] == nil {
			return k.library(name, heads)
		}
	}
	switch {
	case p.declared[name] || k.dropped[name]:
		return nil
	case k.imported[name] != nil:
		return k.imported[name]
	case k.cell.Program && types.Universe.Lookup(name) != nil:
		return nil
	case old != nil:
		return old.Object
	}
	return k.library(name, heads)
}

// resolveInEarlier is resolve for an earlier declaration, in which packages and built-ins keep the meaning they had.
func (k *checker) resolveInEarlier(p *pass, name string, earlier *Decl) types.Object {
	if outside := earlier.outside[name]; outside != nil {
		return k.latest(outside)
	}
	isDeclaredAgain := p.declared[name] || k.dropped[name] || k.own[name] != nil
	if old := k.decls[name]; old != nil && !isDeclaredAgain {
		return old.Object
	}
	return nil
}

// meaningBefore returns what an earlier cell's name means until a statement declares it again, or nil.
// In "x := f(x)" the second x is the old variable. In "list := list.New()" it is the package, however often that runs.
func (k *checker) meaningBefore(name string, heads []ast.Node) types.Object {
	old := k.decls[name]
	if old == nil || k.followed[name] != nil || k.own[name] != nil {
		return nil
	}
	if hidden := old.outside[name]; hidden != nil && old.Kind == Var && fits(hidden, heads) {
		return k.latest(hidden)
	}
	return old.Object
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
		missing := 0
		for _, member := range wanted {
			if pkg.Scope().Lookup(member) == nil {
				missing++
			}
		}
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
		isStandard, isOurs := !strings.Contains(p, "."), strings.Contains(p, "/stdlib/")
		if isStandard || isOurs || slices.Contains([]string{"mat", "charts", "opts"}, name) {
			byName[name] = append(byName[name], p)
		}
	}
	rank := func(p string) int {
		isPreferred := slices.Contains([]string{"math/rand/v2", "text/template", "text/scanner"}, p)
		switch {
		case isPreferred, strings.HasPrefix(p, "github.com/gophernb/"):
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
