package main

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

func TestAnExportWithoutAStatementFails(t *testing.T) {
	pkg := types.NewPackage("example.com/lib", "lib")
	for _, name := range []string{"Stated", "Forgotten"} {
		pkg.Scope().Insert(types.NewFunc(0, pkg, name, types.NewSignatureType(nil, nil, nil, nil, nil, false)))
	}
	c := &classifier{unclassified: map[string]bool{}}
	c.statements = must(parseStatements("Clock: example.com/lib.Sta*\n  example.com/lib.Gone"))
	table := c.table("rows", []*packages.Package{{PkgPath: pkg.Path(), Types: pkg}})

	for _, test := range []struct{ got, want string }{
		{string(table), `{"example.com/lib", Clock, " Stated "}`},
		{fmt.Sprint(c.problem()), "the effects of example.com/lib.Forgotten are not known"},
		{fmt.Sprint(c.statements.unused()), "statements.txt:2: no name matches example.com/lib.Gone"},
	} {
		if !strings.Contains(test.got, test.want) {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestAMisspeltEffectFails(t *testing.T) {
	_, err := parseStatements("Clok: time.Now")
	if !strings.Contains(fmt.Sprint(err), "did you mean Clock?") {
		t.Error(err)
	}
}
