package main

import (
	"bytes"
	"fmt"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/gophernb/gophernb/dsl/effects"
)

// symbolTable returns the source of a variable of package host that links the exports of the packages.
func symbolTable(variable string, pkgs []*packages.Package, sorts string) []byte {
	var imports, tables bytes.Buffer
	for _, p := range pkgs {
		if p.PkgPath == "syscall" { // see systemTable
			continue
		}
		alias := aliasOf(p.Types)
		entries := entries(p.Types)
		if entries == "" && !strings.Contains(sorts, " "+alias+".") {
			alias = "_"
		}
		fmt.Fprintf(&imports, "%s %q\n", alias, p.PkgPath)
		fmt.Fprintf(&tables, "%q: func() symbols {\nreturn symbols{\n%s}\n},\n", p.PkgPath, entries)
	}
	return goFile("host", fmt.Sprintf(`import (
		%[2]s)

		var %[1]s = map[string]func() symbols{
		%[3]s}

		func %[1]sSorts[E element]() symbols {
			return symbols{
			%[4]s}
		}
		`, variable, &imports, &tables, sorts))
}

var nonLetter = regexp.MustCompile(`\W`)

func aliasOf(pkg *types.Package) string {
	return nonLetter.ReplaceAllString(strings.TrimPrefix(pkg.Path(), module+"/"), "_")
}

// exports returns the exported objects at the top level of a package.
func exports(pkg *types.Package) (objects []types.Object) {
	for _, name := range pkg.Scope().Names() {
		if obj := pkg.Scope().Lookup(name); obj.Exported() {
			objects = append(objects, obj)
		}
	}
	return objects
}

// These are the formats of the entries of a table. Each takes a name, and then the name of its package.
const (
	funcEntry = "%q: %s.%[1]s,\n"
	varEntry  = "%q: &%s.%[1]s,\n"
	typeEntry = "%q: (*%s.%[1]s)(nil),\n"
)

func entries(pkg *types.Package) string {
	var text strings.Builder
	alias := aliasOf(pkg)
	for _, obj := range exports(pkg) {
		generic, ok := obj.Type().(interface{ TypeParams() *types.TypeParamList })
		if ok && generic.TypeParams().Len() > 0 {
			continue
		}
		switch obj.(type) {
		case *types.Func:
			fmt.Fprintf(&text, funcEntry, obj.Name(), alias)
		case *types.Var:
			fmt.Fprintf(&text, varEntry, obj.Name(), alias)
		case *types.TypeName:
			if iface, ok := obj.Type().Underlying().(*types.Interface); !ok || iface.IsMethodSet() {
				fmt.Fprintf(&text, typeEntry, obj.Name(), alias)
			}
		}
	}
	return text.String()
}

// sorts returns the entries for the generic sorts that are linked, with elements of type E.
func (c *classifier) sorts(pkgs []*packages.Package) string {
	var text strings.Builder
	for _, p := range pkgs {
		for _, obj := range exports(p.Types) {
			if !c.effectsOf(obj).Has(effects.LinkedSort) {
				continue
			}
			argument := "E"
			if obj.(*types.Func).Signature().TypeParams().Len() == 2 { // as in [S ~[]E, E cmp.Ordered]
				argument = "[]E"
			}
			fmt.Fprintf(&text, "%q: %s.%s[%s],\n", effects.FullName(obj), aliasOf(p.Types), obj.Name(), argument)
		}
	}
	return text.String()
}
