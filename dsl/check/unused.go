package check

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
)

// isUnused reports whether e only complains of an unused variable or label. Go refuses those, and a cell does not.
func isUnused(e types.Error) bool {
	isVariable := strings.HasPrefix(e.Msg, "declared and not used: ")
	return e.Soft && (isVariable || strings.HasSuffix(e.Msg, " declared and not used"))
}

// warnings returns what is unused in the cell's own text, in order. The variables that its statements declare
// at the top level are not among them, because later cells may use those.
func (k *checker) warnings(p *pass) (warnings []cell.Error) {
	if k.cell.Program {
		warnings = k.unusedImports(p)
	}
	for _, e := range p.unused {
		isTopLevel := slices.ContainsFunc(k.defined, func(id *ast.Ident) bool { return id.Pos() == e.Pos })
		if !isTopLevel && k.cell.Contains(e.Pos) {
			warnings = append(warnings, k.files.Errorf(e.Pos, "warning: %s", e.Msg))
		}
	}
	slices.SortStableFunc(warnings, func(a, b cell.Error) int { return a.Line - b.Line })
	return warnings[:min(len(warnings), maxErrors)]
}

// unusedImports returns a warning for each package that a program imports and does not use.
func (k *checker) unusedImports(p *pass) (warnings []cell.Error) {
	used := map[string]bool{}
	for id, obj := range p.Info.Uses {
		_, isPackage := obj.(*types.PkgName)
		switch {
		case !k.cell.Contains(id.Pos()):
		case isPackage:
			used[id.Name] = true
		case obj == k.imported[id.Name]:
			used["."+obj.Pkg().Path()] = true
		}
	}
	for _, spec := range k.cell.Imports {
		if name := k.importNames[spec]; name != "_" && !used[name] {
			warning := k.files.Errorf(spec.Pos(), "warning: %s imported and not used", spec.Path.Value)
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
