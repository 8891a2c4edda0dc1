package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/typekey"
)

const maxErrors = 10

// cellErrors returns the faults of the cell itself.
func (k *checker) cellErrors(p *pass) (errs []cell.Error) {
	for _, e := range p.errors {
		noValue := k.shown != nil && e.Pos == k.shownExpr().Pos() && strings.HasSuffix(e.Msg, "(no value) used as value") &&
			p.Info.Types[k.shownExpr()].IsVoid()
		if e.Pos.IsValid() && !noValue && len(errs) < maxErrors {
			errs = append(errs, k.explain(p, e))
		}
	}
	if len(errs) > 0 || k.cell.Body == nil {
		return errs
	}
	for _, id := range k.defined {
		local := p.Info.Defs[id]
		if local == nil {
			continue
		}
		if other := p.Pkg.Scope().Lookup(id.Name); slices.Contains(typekey.Mentions(local.Type()), id.Name) {
			errs = append(errs, k.files.Errorf(id.Pos(), "%s is the name of this variable's type; at the top of a cell the variable needs another", id.Name))
		} else if other != nil && !interchangeable(other, local) {
			errs = append(errs, k.files.Errorf(id.Pos(), "%s redeclared in this cell", id.Name))
		}
	}
	eachName(k.cell.Body, func(id *ast.Ident, _ ast.Node) {
		obj := p.Info.Uses[id]
		if obj == nil || !typekey.InSession(obj) || len(errs) > 0 {
			return
		}
		if d := k.current(id.Name); d != nil && d.Problem != "" && !k.isDefined(id.Name) {
			errs = append(errs, k.files.Errorf(id.Pos(), "%s", d.Problem))
		} else if old := k.decls[id.Name]; obj.Pkg() == p.Pkg && k.early[id.Name] != nil && (old == nil || old.varLayout != typekey.New().Layout(obj.Type())) {
			errs = append(errs, k.files.Errorf(id.Pos(), "%s is used before this cell declares it", id.Name))
		}
	})
	return errs
}

// current returns what a name will be declared as after the cell, unless by a statement.
func (k *checker) current(name string) *Decl {
	for _, decls := range []map[string]*Decl{k.own, k.followed, k.decls} {
		if d := decls[name]; d != nil {
			return d
		}
	}
	return nil
}

// noise matches what go/types says only because each cell is a package, or because of the hooks.
var noise = regexp.MustCompile(`"main"\.|\bmain\.\b| in argument to ` + HookShow)

// explain turns an error of go/types into one for the user.
func (k *checker) explain(p *pass, e types.Error) cell.Error {
	message := noise.ReplaceAllString(e.Msg, "")
	if name, ok := strings.CutPrefix(message, "undefined: "); ok && k.current(name) != nil && k.current(name).Problem != "" {
		message = k.current(name).Problem
	} else if strings.Contains(message, "undefined") && !strings.Contains(message, "but does have") && !strings.Contains(message, "but have") {
		message += k.advice(p, e.Pos)
	}
	return k.files.Errorf(e.Pos, "%s", message)
}

// advice returns what to add to an error about the undefined name at pos.
func (k *checker) advice(p *pass, pos token.Pos) string {
	var name string
	var candidates []string
	for _, file := range p.Files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.SelectorExpr:
				if id, ok := node.X.(*ast.Ident); ok && id.Pos() == pos {
					name, candidates = id.Name, slices.AppendSeq(k.namesAt(p, pos), maps.Keys(Automatic()))
				}
				if node.Sel.Pos() == pos {
					name, candidates = node.Sel.Name, nil
					for _, member := range Members(p.Info, node.X) {
						candidates = append(candidates, member.Name())
					}
					if id, ok := node.X.(*ast.Ident); ok && k.hidesPackage(id.Name, node) {
						return fmt.Sprintf("; %s was declared in %s, and an import gets the package back", id.Name, k.decls[id.Name].Cell)
					}
					if named, ok := types.Unalias(deref(p.Info.TypeOf(node.X))).(*types.Named); ok && typekey.InSession(named.Obj()) {
						if d := k.current(named.Obj().Name() + "." + name); d != nil && d.Problem != "" {
							return "; " + d.Problem
						}
					}
				}
			case *ast.Ident:
				if node.Pos() == pos && name == "" && !strings.HasPrefix(node.Name, "·") {
					name, candidates = node.Name, k.namesAt(p, pos)
				}
			}
		}
	}
	best, least := "", min(2, (len(name)-1)/2)+1
	slices.Sort(candidates)
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < least && candidate != name {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %s?)", best)
}

// hidesPackage reports whether the selector would have meant a package but for an earlier cell's declaration.
func (k *checker) hidesPackage(name string, selector ast.Node) bool {
	if d := k.decls[name]; d == nil || d.Kind == Import {
		return false
	}
	pkg := k.library(name, []ast.Node{selector})
	return pkg != nil && fits(pkg, []ast.Node{selector})
}

func (k *checker) namesAt(p *pass, pos token.Pos) []string {
	names := slices.Concat(slices.Collect(maps.Keys(k.decls)), types.Universe.Names(), p.Pkg.Scope().Names())
	if prelude, err := k.importer.Import(PreludePath); err == nil {
		names = append(names, prelude.Scope().Names()...)
	}
	for _, local := range p.Locals(pos) {
		names = append(names, local.Name())
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.ContainsAny(name, ".·") })
}
