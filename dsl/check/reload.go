package check

import (
	"go/types"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// Reload returns the change with which the declarations follow new versions of packages. Messages blame the cause.
func (s *Scope) Reload(cause string, units []*Unit) *Change {
	for _, u := range units {
		s.reloaded[u.Pkg.Path()] = u.Pkg
	}
	k := s.newChecker(&cell.Cell{Source: cell.Source{Name: cause}})
	var imports []*Decl
	for name, d := range s.decls {
		switch {
		case d.Kind == Import && s.latest(d.Object) == nil: // A dot import has lost a member.
			k.removed[name] = true
		case d.Kind == Import && s.latest(d.Object) != d.Object:
			renewed := *d
			renewed.Object = s.latest(d.Object)
			imports = append(imports, &renewed)
		case s.usesEditable(d):
			k.follow(name)
		}
	}
	change, _ := k.settle()
	change.Followed = append(change.Followed, imports...)
	return change
}

func (s *Scope) usesEditable(d *Decl) bool {
	if d.Kind == Var {
		return d.varType != nil && typekey.MentionsEditable(d.varType)
	}
	for _, obj := range d.outside {
		if typekey.IsEditable(packageOf(obj)) {
			return true
		}
	}
	return false
}

// packageOf returns the package that obj names, or else the one that it belongs to.
func packageOf(obj types.Object) *types.Package {
	if name, ok := obj.(*types.PkgName); ok {
		return name.Imported()
	}
	return obj.Pkg()
}

// latest returns what a package's name or member means now that the package may have been reloaded.
// It returns nil for a member that is gone.
func (s *Scope) latest(obj types.Object) types.Object {
	old := packageOf(obj)
	if !typekey.IsEditable(old) {
		return obj
	}
	now := s.reloaded[old.Path()]
	if now == nil || now == old {
		return obj
	}
	if _, isName := obj.(*types.PkgName); isName {
		return types.NewPkgName(0, nil, obj.Name(), now)
	}
	return now.Scope().Lookup(obj.Name())
}
