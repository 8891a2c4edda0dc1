package assist

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/doc/comment"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/cell"
)

// algorithms is the start of the paths of the packages whose files are course material.
const algorithms = "github.com/gophernb/gophernb/stdlib/"

// A declaration is what the source says of an object.
type declaration struct {
	doc, source string
	place       string // of the source
	shape       string // of a type: its declaration, less what a cell cannot use
}

// An entry is the syntax that declares one name.
type entry struct {
	name *ast.Ident
	doc  *ast.CommentGroup
	decl ast.Node // all that is shown as its source
	spec *ast.TypeSpec
}

// declared iterates over the names in a file. The key of a field or method is "Type.name".
func declared(file *ast.File) iter.Seq2[string, entry] {
	return func(yield func(string, entry) bool) {
		more := true
		add := func(owner string, e entry) {
			more = more && yield(strings.TrimPrefix(owner+"."+e.name.Name, "."), e)
		}
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				owner := ""
				if decl.Recv.NumFields() > 0 {
					owner, _, _ = strings.Cut(strings.TrimLeft(types.ExprString(decl.Recv.List[0].Type), "*"), "[")
				}
				add(owner, entry{name: decl.Name, doc: decl.Doc, decl: decl})
			case *ast.GenDecl:
				addSpecs(decl, add)
			}
		}
	}
}

func addSpecs(decl *ast.GenDecl, add func(owner string, e entry)) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				add("", entry{name: name, doc: cmp.Or(spec.Doc, spec.Comment, decl.Doc), decl: decl})
			}
		case *ast.TypeSpec:
			add("", entry{name: spec.Name, doc: cmp.Or(spec.Doc, decl.Doc, spec.Comment), decl: decl, spec: spec})
			for node := range ast.Preorder(spec.Type) {
				if field, ok := node.(*ast.Field); ok {
					for _, name := range field.Names {
						add(spec.Name.Name, entry{name: name, doc: cmp.Or(field.Doc, field.Comment), decl: decl})
					}
				}
			}
		}
	}
}

func (a Assistant) find(obj types.Object) declaration {
	switch {
	case isOwn(obj):
		return a.findInCell(obj)
	case obj.Pkg() != nil:
		return a.findInLibrary(obj)
	}
	return declaration{}
}

func (a Assistant) findInCell(obj types.Object) declaration {
	source, offset, ok := a.Files.SourceAt(obj.Pos())
	if !ok {
		return declaration{}
	}
	files := cell.NewFiles(token.NewFileSet())
	parsed, _ := files.Parse(source)
	for _, e := range declared(&ast.File{Decls: parsed.Decls}) {
		if e.name.Pos() == parsed.Pos(offset)[0] {
			_, from, _ := files.SourceAt(e.decl.Pos())
			_, to, _ := files.SourceAt(e.decl.End())
			at, _ := files.Position(e.decl.Pos())
			return declaration{
				doc:    plain(e.doc),
				source: source.Text[from:max(from, to)],
				place:  fmt.Sprintf("%s:%d", at.Cell, at.Line),
				shape:  shape(files.Fset, e.spec),
			}
		}
	}
	at, _ := a.Files.Position(obj.Pos())
	return declaration{source: strings.TrimSpace(at.Text), place: fmt.Sprintf("%s:%d", at.Cell, at.Line)}
}

func (a Assistant) findInLibrary(obj types.Object) declaration {
	path, key := obj.Pkg().Path(), keyOf(obj)
	for file := range a.parse(path, strings.Split(key, ".")...) {
		for name, e := range declared(file.File) {
			if name != key {
				continue
			}
			tokens := file.fset.File(file.FileStart)
			found := declaration{doc: plain(e.doc), place: path + "/" + tokens.Name(), source: string(file.text)}
			ends := [2]token.Pos{e.decl.Pos(), e.decl.End()}
			ast.FileExports(file.File)
			if !strings.HasPrefix(path, algorithms) || !isSubject(file.File, tokens.Name(), key) {
				found.source = found.source[tokens.Offset(ends[0]):tokens.Offset(ends[1])]
				found.place += fmt.Sprint(":", tokens.Line(ends[0]))
			}
			found.shape = shape(file.fset, e.spec)
			return found
		}
	}
	return declaration{}
}

// isSubject reports whether a file, which has only its exports left, is named after key or has nothing else.
func isSubject(file *ast.File, fileName, key string) bool {
	if strings.EqualFold(strings.ReplaceAll(fileName, "_", ""), key+".go") {
		return true
	}
	for name, e := range declared(file) {
		if name != key && !strings.Contains(name, ".") && e.spec == nil {
			return false
		}
	}
	return !strings.Contains(key, ".")
}

// keyOf returns the key of a library's object in [declared].
func keyOf(obj types.Object) string {
	scope := obj.Pkg().Scope()
	switch member := obj.(type) {
	case *types.Var:
		obj = member.Origin()
	case *types.Func:
		obj = member.Origin()
	}
	if scope.Lookup(obj.Name()) == obj {
		return obj.Name()
	}
	for _, name := range scope.Names() {
		if t, ok := scope.Lookup(name).(*types.TypeName); ok && !t.IsAlias() {
			found, path, _ := types.LookupFieldOrMethod(t.Type(), true, obj.Pkg(), obj.Name())
			if found == obj && len(path) == 1 && !isInherited(t.Type(), obj) {
				return name + "." + obj.Name()
			}
		}
	}
	return "." + obj.Name()
}

// isInherited reports whether t is an interface that has the method only through another that it embeds.
func isInherited(t types.Type, method types.Object) bool {
	iface, ok := t.Underlying().(*types.Interface)
	isMethod := func(m *types.Func) bool { return m == method }
	return ok && !slices.ContainsFunc(slices.Collect(iface.ExplicitMethods()), isMethod)
}

// A sourceFile is a file of a library.
type sourceFile struct {
	*ast.File
	fset *token.FileSet
	text []byte
}

// parse iterates over the files of a package that contain all the words.
func (a Assistant) parse(path string, words ...string) iter.Seq[sourceFile] {
	return func(yield func(sourceFile) bool) {
		for _, f := range a.Source(path) {
			if slices.ContainsFunc(words, func(word string) bool { return !bytes.Contains(f.Data, []byte(word)) }) {
				continue
			}
			fset := token.NewFileSet()
			file, err := parser.ParseFile(fset, f.Name, f.Data, parser.ParseComments|parser.SkipObjectResolution)
			if err == nil && !yield(sourceFile{file, fset, f.Data}) {
				return
			}
		}
	}
}

func shape(fset *token.FileSet, spec *ast.TypeSpec) string {
	if spec == nil {
		return ""
	}
	bare := *spec
	bare.Doc, bare.Comment = nil, nil
	var text strings.Builder
	if format.Node(&text, fset, &bare) != nil {
		return ""
	}
	return "type " + text.String()
}

func plain(doc *ast.CommentGroup) string { return wrap(doc.Text()) }

// wrap lays out the text of a doc comment, without the brackets of its links.
func wrap(text string) string {
	parser := comment.Parser{LookupSym: func(_, _ string) bool { return true }}
	return string(new(comment.Printer).Text(parser.Parse(text)))
}
