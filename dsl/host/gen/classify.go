package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/gophernb/gophernb/dsl/effects"
)

// A classifier gives each export its effects, and keeps the names for which it cannot.
type classifier struct {
	statements   statements
	inferred     map[string]effects.Set
	unclassified map[string]bool
}

// stated returns the effects of a name whose code is not ours.
func (c *classifier) stated(fullName string) effects.Set {
	set, ok := c.statements.lookUp(fullName)
	if !ok {
		c.unclassified[fullName] = true
	}
	return set
}

func (c *classifier) effectsOf(obj types.Object) effects.Set {
	fullName := effects.FullName(obj)
	if !isOurs(obj.Pkg().Path()) {
		return c.stated(fullName)
	}
	set, _ := c.statements.lookUp(fullName)
	return set | c.inferred[fullName]
}

// problem reports the names that nothing classifies.
func (c *classifier) problem() (err error) {
	for _, name := range slices.Sorted(maps.Keys(c.unclassified)) {
		const message = "the effects of %s are not known: state them in dsl/effects/statements.txt"
		err = errors.Join(err, fmt.Errorf(message, name))
	}
	return err
}

// table returns the source of a variable of package effects that classifies the exports of the packages.
func (c *classifier) table(variable string, pkgs []*packages.Package) []byte {
	var rows bytes.Buffer
	for _, p := range pkgs {
		names := map[effects.Set][]string{}
		for _, obj := range withMethods(exports(p.Types)) {
			set := c.effectsOf(obj)
			_, name := effects.Split(effects.FullName(obj))
			names[set] = append(names[set], name)
		}
		for _, set := range slices.Sorted(maps.Keys(names)) {
			slices.Sort(names[set])
			fmt.Fprintf(&rows, "{%q, %s, %q},\n", p.PkgPath, spell(set), " "+strings.Join(names[set], " ")+" ")
		}
	}
	return goFile("effects", fmt.Sprintf("var %s = []row{\n%s}\n", variable, &rows))
}

// withMethods adds the exported methods of the types among the objects.
func withMethods(objects []types.Object) []types.Object {
	for _, obj := range objects {
		named, ok := obj.Type().(*types.Named)
		if !ok || named.Obj() != obj {
			continue
		}
		for method := range named.Methods() {
			if method.Exported() {
				objects = append(objects, method)
			}
		}
	}
	return objects
}
