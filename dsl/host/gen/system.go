package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"
)

// systemPackages has the linked packages whose exports depend on the operating system.
var systemPackages = map[string][]string{
	"linux":   {"syscall", "golang.org/x/sys/unix"},
	"darwin":  {"syscall", "golang.org/x/sys/unix"},
	"windows": {"syscall"},
}

// systemTable returns the source of the table for one operating system, with the names that both processors have.
func systemTable(goos string) []byte {
	var imports, tables bytes.Buffer
	for _, p := range load(packages.NeedName|packages.NeedFiles, systemPackages[goos]...) {
		fmt.Fprintf(&imports, "%q\n", p.PkgPath)
		fmt.Fprintf(&tables, "%q: func() symbols {\nreturn symbols{\n", p.PkgPath)
		amd64, arm64 := declaredIn(p.Dir, goos, "amd64"), declaredIn(p.Dir, goos, "arm64")
		for _, name := range slices.Sorted(maps.Keys(amd64)) {
			if token.IsExported(name) && amd64[name] == arm64[name] {
				fmt.Fprintf(&tables, amd64[name], name, p.Name)
			}
		}
		tables.WriteString("}\n},\n")
	}
	const layout = "import (\n%s)\n\nvar system = map[string]func() symbols{\n%s}\n"
	return goFile("host", fmt.Sprintf(layout, &imports, &tables))
}

// declaredIn returns the format of the entry for each function, variable and type of the package in dir.
// It reads the syntax, because to load the types would compile the runtime for every system.
func declaredIn(dir, goos, goarch string) map[string]string {
	context := build.Default
	context.GOOS, context.GOARCH, context.CgoEnabled = goos, goarch, false
	formats := map[string]string{}
	for _, name := range must(context.ImportDir(dir, 0)).GoFiles {
		file := must(parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution))
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Recv == nil && decl.Type.TypeParams == nil {
					formats[decl.Name.Name] = funcEntry
				}
			case *ast.GenDecl:
				addSpecs(formats, decl)
			}
		}
	}
	return formats
}

func addSpecs(formats map[string]string, decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch decl.Tok {
		case token.TYPE:
			formats[spec.(*ast.TypeSpec).Name.Name] = typeEntry
		case token.VAR:
			for _, name := range spec.(*ast.ValueSpec).Names {
				formats[name.Name] = varEntry
			}
		}
	}
}
