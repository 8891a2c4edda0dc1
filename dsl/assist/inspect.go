package assist

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// Inspect documents the name at the offset and, unless that is a function, type or package, the call around it.
// With detail it adds their source. It returns "" if it knows nothing.
func (a Assistant) Inspect(source string, offset int, detail bool) string {
	code, under := a.Magics.Code(source, offset)
	if under.Name != "" {
		if spec, ok := a.Magics.Find(under.Name); ok {
			return spec.Doc()
		}
		return ""
	}
	start, _ := wordAround(code, offset)
	before := scan(code[:start])
	var docs []string
	if before.unclosed == token.ILLEGAL {
		var isValue bool
		docs, isValue = a.inspectWord(code, start, detail)
		if len(docs) > 0 && !isValue {
			return docs[0]
		}
	}
	for _, l := range slices.Backward(before.levels) {
		if l.callee >= 0 && l.closer == token.RPAREN {
			call, _ := a.inspectWord(code, l.callee, detail)
			docs = append(docs, call...)
			break
		}
		if l.closer == token.RBRACE { // a function literal's body is not about the call that it is passed to
			break
		}
	}
	return strings.Join(docs, "\n\n")
}

// inspectWord returns the one document for the name that starts at the offset, or none.
func (a Assistant) inspectWord(code string, start int, detail bool) (docs []string, isValue bool) {
	_, end := wordAround(code, start)
	word := code[start:end]
	if !token.IsIdentifier(word) {
		return nil, false
	}
	isFree := false
	for _, text := range []string{code, finish(code, start, scan(code[:start]), word)} {
		a.visit(text, start, func(s site) {
			isFree = s.selector() == nil
			if obj := s.object(); obj != nil {
				kind, _ := classify(obj)
				docs = []string{a.document(obj, detail)}
				isValue = kind == "variable" || kind == "constant" || kind == "field"
			}
		})
		if docs != nil {
			return docs, isValue
		}
	}
	if d := a.Scope.Lookup(word); isFree && d != nil {
		return []string{d.Problem}, false
	}
	if paths := check.Automatic()[word]; isFree && len(paths) > 0 {
		return []string{a.packageDoc(word, paths[0])}, false
	}
	return nil, false
}

func (s site) object() types.Object {
	candidates := []types.Object{s.Info.Uses[s.id], s.Info.Defs[s.id]}
	if x := s.selector(); x != nil {
		candidates = append(candidates, s.Members(x)...)
	}
	for _, obj := range candidates {
		if obj != nil && obj.Name() == s.id.Name {
			return obj
		}
	}
	return nil
}

// isReachable reports whether a cell can name a field or method.
func isReachable(obj types.Object) bool { return obj.Exported() || isOwn(obj) }

func isOwn(obj types.Object) bool { return obj.Pkg() != nil && obj.Pkg().Path() == typekey.SessionPath }

func (a Assistant) document(obj types.Object, detail bool) string {
	if name, ok := obj.(*types.PkgName); ok {
		return a.packageDoc(name.Name(), name.Imported().Path())
	}
	if doc := builtinDoc(obj.Name()); doc != "" && obj.Parent() == types.Universe {
		return doc
	}
	found := a.find(obj)
	sections := []string{signature(obj, found), found.doc}
	if d := a.Scope.Lookup(obj.Name()); d != nil && d.Object == obj {
		sections = append(sections, d.Problem)
	}
	if _, ok := obj.(*types.TypeName); ok {
		var methods []string
		for _, m := range typeutil.IntuitiveMethodSet(obj.Type(), nil) {
			if isReachable(m.Obj()) && !types.IsInterface(obj.Type()) {
				methods = append(methods, signature(m.Obj(), declaration{}))
			}
		}
		sections = append(sections, strings.Join(methods, "\n"))
	}
	if detail && found.source != "" {
		sections = append(sections, "// "+found.place+"\n"+found.source)
	}
	for i := range sections {
		sections[i] = strings.TrimSpace(sections[i])
	}
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n\n")
}

func signature(obj types.Object, found declaration) string {
	if found.shape != "" {
		return found.shape
	}
	text := types.ObjectString(obj, check.Qualifier)
	if c, ok := obj.(*types.Const); ok {
		text += " = " + c.Val().String()
	}
	return text
}

// packageDoc returns a package's comment and its exported names.
func (a Assistant) packageDoc(name, path string) string {
	text := fmt.Sprintf("package %s // import %q\n\n", name, path)
	var names []string
	for file := range a.parse(path) {
		if file.Doc != nil {
			text += plain(file.Doc) + "\n"
		}
		ast.FileExports(file.File)
		for key := range declared(file.File) {
			if !strings.Contains(key, ".") {
				names = append(names, key)
			}
		}
	}
	slices.Sort(names)
	return strings.TrimSpace(text + wrap(strings.Join(slices.Compact(names), ", ")))
}
