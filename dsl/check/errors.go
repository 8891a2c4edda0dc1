package check

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// maxErrors is how many errors, or warnings, a cell gets.
const maxErrors = 10

// cellErrors returns the mistakes in the cell itself.
func (k *checker) cellErrors(p *pass) (errs []cell.Error) {
	if errs := k.reservedNames(p); len(errs) > 0 {
		return errs
	}
	isSame := func(a, b types.Error) bool { return a.Pos == b.Pos && a.Msg == b.Msg }
	for _, e := range slices.CompactFunc(slices.Clone(p.errors), isSame) { // go/types reports some errors twice.
		if e.Pos.IsValid() && !k.isVoidShown(p, e) && len(errs) < maxErrors {
			errs = append(errs, k.explain(p, e, k.refusalOf))
		}
	}
	if len(errs) == 0 && k.cell.Body != nil {
		errs = k.clashes(p)
	}
	if len(errs) == 0 && k.cell.Body != nil {
		errs = k.unusableNames(p)
	}
	return errs
}

// isVoidShown reports whether e only says that the last expression has no value to give to [HookShow].
func (k *checker) isVoidShown(p *pass, e types.Error) bool {
	if k.shown == nil || e.Pos != k.shownExpr().Pos() {
		return false
	}
	return strings.HasSuffix(e.Msg, "(no value) used as value") && p.Info.Types[k.shownExpr()].IsVoid()
}

// isReserved reports whether Go allows a name at the top level only for a function.
func isReserved(name string) bool { return name == "init" || name == "main" }

// reservedNames returns Go's error for a variable of the statements that is called init or main,
// if it would have to be declared as in a file, or would take the place of the package's initializer.
func (k *checker) reservedNames(p *pass) (errs []cell.Error) {
	hasInitializer := len(p.Info.InitOrder) > 0 || slices.ContainsFunc(k.cell.Decls, func(decl ast.Decl) bool {
		fn, ok := decl.(*ast.FuncDecl)
		return ok && fn.Recv == nil && fn.Name.Name == "init"
	})
	for _, id := range k.defined {
		if isReserved(id.Name) && k.early[id.Name] != nil || id.Name == "init" && hasInitializer {
			const format = "cannot declare %s - must be func; at the top of this cell the variable needs another name"
			errs = append(errs, k.files.Errorf(id.Pos(), format, id.Name))
		}
	}
	return errs
}

// clashes returns an error for each variable of the statements that cannot become a variable of the package.
func (k *checker) clashes(p *pass) (errs []cell.Error) {
	for _, id := range k.defined {
		local, other := p.Info.Defs[id], p.Pkg.Scope().Lookup(id.Name)
		switch {
		case local == nil:
		case slices.Contains(typekey.Mentions(local.Type()), id.Name):
			const format = "%s is the name of this variable's type; at the top of a cell the variable needs another"
			errs = append(errs, k.files.Errorf(id.Pos(), format, id.Name))
		case other != nil && !interchangeable(other, local):
			errs = append(errs, k.files.Errorf(id.Pos(), "%s redeclared in this cell", id.Name))
		}
	}
	return errs
}

// unusableNames returns an error for the first name in the statements that has a problem, or has no value yet.
func (k *checker) unusableNames(p *pass) (errs []cell.Error) {
	eachName(k.cell.Body, func(id *ast.Ident, _ ast.Node) {
		obj := p.Info.Uses[id]
		if obj == nil || !typekey.InSession(obj) || len(errs) > 0 {
			return
		}
		if problem := k.refusalOf(id.Name); problem != "" && !k.isDefined(id.Name) {
			errs = append(errs, k.files.Errorf(id.Pos(), "%s", problem))
			return
		}
		if obj.Pkg() != p.Pkg || k.early[id.Name] == nil {
			return
		}
		if old := k.decls[id.Name]; old == nil || old.varLayout != typekey.New().Layout(obj.Type()) {
			errs = append(errs, k.files.Errorf(id.Pos(), "%s is used before this cell declares it", id.Name))
		}
	})
	return errs
}

// A wording returns the problem of a name, or "" if the name can be used.
type wording func(name string) string

// problemOf is the wording for after the cell has been accepted.
func (k *checker) problemOf(name string) string {
	for _, decls := range []map[string]*Decl{k.own, k.followed, k.decls} {
		if d := decls[name]; d != nil {
			return d.Problem
		}
	}
	return ""
}

// forecastOf is the wording that does not take the cell's changes for granted.
func (k *checker) forecastOf(name string) string {
	return cmp.Or(k.forecasts[name], k.problemOf(name))
}

// refusalOf is the wording for the cell's own errors. If the cell causes the problem, it adds that nothing has changed.
func (k *checker) refusalOf(name string) string {
	if k.forecasts[name] == "" {
		return k.problemOf(name)
	}
	return k.forecasts[name] + ". The whole cell was refused, so " + k.unchanged(name)
}

// unchanged says which of the declarations that name depends on stay as they were, although the cell has new ones.
func (k *checker) unchanged(name string) string {
	reached, redeclared := map[string]bool{}, map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if reached[name] || k.decls[name] == nil {
			return
		}
		reached[name] = true
		if k.own[name] != nil || k.isDefined(name) {
			redeclared[name] = true
			return
		}
		for used := range k.decls[name].uses {
			visit(used)
		}
	}
	visit(name)
	switch names := slices.Sorted(maps.Keys(redeclared)); len(names) {
	case 0:
		return "nothing has changed"
	case 1:
		return names[0] + " is unchanged"
	default:
		return strings.Join(names, ", ") + " are unchanged"
	}
}

var (
	// noise matches what go/types says only because each cell is a package, or because of the hooks.
	noise         = regexp.MustCompile(`"main"\.|\bmain\.\b| in argument to ·show|in call to ·show, `)
	missingMethod = regexp.MustCompile(`\(missing method ([\pL\pN_]+)\)`)
)

// explain turns an error of go/types into one for the user.
func (k *checker) explain(p *pass, e types.Error, problemOf wording) cell.Error {
	message := noise.ReplaceAllString(e.Msg, "")
	name, isUndefined := strings.CutPrefix(message, "undefined: ")
	hasAdvice := strings.Contains(message, "but does have") || strings.Contains(message, "but have")
	switch {
	case isUndefined && problemOf(name) != "":
		message = problemOf(name)
	case strings.Contains(message, "undefined") && !hasAdvice:
		message += k.advice(p, e.Pos, problemOf)
	case strings.HasPrefix(message, "cannot use "):
		message += callAdvice(p, e.Pos)
	}
	explained := k.files.Errorf(e.Pos, "%s", message)
	if isUndefined {
		explained.Missing, _, _ = strings.Cut(name, " ")
	} else if match := missingMethod.FindStringSubmatch(message); match != nil {
		explained.Missing = "." + match[1]
	}
	return explained
}
