// Package typekey names types by what they are, so that a type that is checked again keeps its identity at run time.
package typekey

import (
	"crypto/sha256"
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
)

// SessionPath is the path of the package of every cell.
const SessionPath = "main"

// InSession reports whether obj is declared at the top level of a cell.
func InSession(obj types.Object) bool { return IsGlobal(obj) && obj.Pkg().Path() == SessionPath }

// IsGlobal reports whether obj is declared at the top level of a package.
func IsGlobal(obj types.Object) bool { return obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope() }

// editableMark is in the scope of each editable package. No program can spell it.
const editableMark = "·editable"

// MarkEditable notes that a package may be loaded again with other declarations, so that its types need keys like those
// of the session's.
func MarkEditable(pkg *types.Package) {
	pkg.Scope().Insert(types.NewConst(0, pkg, editableMark, types.Typ[types.Bool], constant.MakeBool(true)))
}

// IsEditable reports whether [MarkEditable] has marked the package, which may be nil.
func IsEditable(pkg *types.Package) bool {
	return pkg != nil && pkg.Scope().Lookup(editableMark) != nil
}

// MayChange reports whether the type with the given key is made from types of the session or of editable packages.
func MayChange(key string) bool {
	return strings.Contains(key, SessionPath+".") || strings.Contains(key, editableMark)
}

// MentionsEditable reports whether t is spelled with a type of an editable package.
func MentionsEditable(t types.Type) (found bool) {
	w := writer{Keys: New(), declared: func(named *types.Named) string {
		found = found || !InSession(named.Obj())
		return ""
	}}
	w.write(t)
	return found
}

// Keys computes the keys of the types that one cell meets.
type Keys struct {
	digests map[digestOf]string
	locals  map[*types.TypeName]local
}

// A local has the numbers that stand for a type that is declared in a function, in the two kinds of key.
// They differ only for a copy that a [Rewriter] has made.
type local struct{ full, layout int64 }

func (k *Keys) local(obj *types.TypeName) local {
	if _, ok := k.locals[obj]; !ok {
		n := localTypes.Add(1)
		k.locals[obj] = local{n, n}
	}
	return k.locals[obj]
}

// isLocal reports whether obj is declared in a function.
func isLocal(obj *types.TypeName) bool {
	return obj.Pkg() != nil && obj.Pkg().Scope().Lookup(obj.Name()) != obj
}

type digestOf struct {
	named   *types.Named
	methods bool
}

var localTypes atomic.Int64

// New returns a Keys that knows nothing yet.
func New() *Keys { return &Keys{map[digestOf]string{}, map[*types.TypeName]local{}} }

// Full returns a key that two types share only if they are alike in names, fields and the signatures of methods,
// and so are all the types that they mention.
func (k *Keys) Full(t types.Type) string { return k.key(t, true) }

// Layout is [Keys.Full] without the methods. A value of one type can be read as any other with the same layout.
func (k *Keys) Layout(t types.Type) string { return k.key(t, false) }

func (k *Keys) key(t types.Type, methods bool) string {
	w := writer{Keys: k, methods: methods}
	w.declared = func(named *types.Named) string { return k.digest(named, methods) }
	w.write(t)
	return w.String()
}

// digest describes a type of the session and every one that it leads to.
func (k *Keys) digest(named *types.Named, methods bool) string {
	if d, ok := k.digests[digestOf{named, methods}]; ok {
		return d
	}
	// Tarjan's search finds the groups of types that lead to each other, and meets each after those that it leads to.
	var stack []*types.Named
	places := map[*types.Named]int{}
	var visit func(t *types.Named) (lowest int)
	visit = func(t *types.Named) int {
		place := len(stack)
		lowest := place
		places[t], stack = place, append(stack, t)
		k.describe(t, methods, func(other *types.Named) {
			if at, ok := places[other]; ok {
				lowest = min(lowest, at)
			} else {
				lowest = min(lowest, visit(other))
			}
		})
		if lowest == place {
			k.digestCycle(stack[place:], methods)
			stack = stack[:place]
		}
		return lowest
	}
	visit(named)
	return k.digests[digestOf{named, methods}]
}

// digestCycle makes the digests of types that lead to each other. All others that they lead to have theirs.
func (k *Keys) digestCycle(cycle []*types.Named, methods bool) {
	digests := map[digestOf]string{}
	for _, first := range cycle {
		hash := sha256.New()
		for all, i := []*types.Named{first}, 0; i < len(all); i++ {
			_, _ = hash.Write([]byte(k.describe(all[i], methods, func(other *types.Named) {
				if !slices.Contains(all, other) {
					all = append(all, other)
				}
			})))
		}
		digests[digestOf{first, methods}] = fmt.Sprintf("#%x", hash.Sum(nil)[:12])
	}
	maps.Copy(k.digests, digests)
}

// describe spells out one type of the session, and calls pending with each that it mentions and that has no digest yet.
func (k *Keys) describe(t *types.Named, methods bool, pending func(*types.Named)) string {
	w := writer{Keys: k, methods: methods, declared: func(other *types.Named) string {
		d, ok := k.digests[digestOf{other, methods}]
		if !ok {
			pending(other)
		}
		return d
	}}
	w.write(t.Underlying())
	if methods {
		byName := func(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) }
		for _, m := range slices.SortedFunc(t.Methods(), byName) {
			w.WriteString(m.Name())
			w.write(m.Signature().Recv().Type())
			w.write(m.Signature())
		}
	}
	return w.String() + "\n"
}

// Mentions returns the names of the session's types that t is spelled with.
func Mentions(t types.Type) (names []string) {
	w := writer{Keys: New(), declared: func(named *types.Named) string {
		if InSession(named.Obj()) {
			names = append(names, named.Obj().Name())
		}
		return ""
	}}
	w.write(t)
	return names
}

type writer struct {
	*Keys
	strings.Builder
	methods bool // it writes a full key
	// declared returns what follows the name of a type of the session or of an editable package.
	declared func(*types.Named) string
}

func (w *writer) write(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		w.WriteString(types.Typ[types.Default(t).(*types.Basic).Kind()].Name())
	case *types.Pointer:
		w.wrap("*", t.Elem())
	case *types.Slice:
		w.wrap("[]", t.Elem())
	case *types.Array:
		w.wrap(fmt.Sprintf("[%d]", t.Len()), t.Elem())
	case *types.Map:
		w.wrap("map", t.Key(), t.Elem())
	case *types.Chan:
		w.wrap(fmt.Sprint("chan", t.Dir()), t.Elem())
	case *types.Tuple:
		for v := range t.Variables() {
			w.wrap("", v.Type())
		}
	case *types.Signature:
		w.wrap(fmt.Sprint("func", t.Variadic()), t.Params(), t.Results())
	case *types.Struct:
		w.WriteString("struct{")
		for i := range t.NumFields() {
			w.wrap(fmt.Sprintf("%s %t%q", t.Field(i).Id(), t.Field(i).Embedded(), t.Tag(i)), t.Field(i).Type())
		}
		w.WriteByte('}')
	case *types.Interface:
		w.WriteString("interface{")
		for m := range t.Methods() {
			w.wrap(m.Id(), m.Signature())
		}
		w.WriteByte('}')
	case *types.TypeParam:
		fmt.Fprint(&w.Builder, "$", t.Index())
	case *types.Named:
		w.named(t)
	}
}

func (w *writer) wrap(prefix string, list ...types.Type) {
	w.WriteString(prefix)
	w.WriteByte('(')
	for _, t := range list {
		w.write(t)
		w.WriteByte(',')
	}
	w.WriteByte(')')
}

func (w *writer) named(t *types.Named) {
	obj := t.Obj()
	if obj.Pkg() != nil {
		w.WriteString(obj.Pkg().Path() + ".")
	}
	w.WriteString(obj.Name())
	switch {
	case InSession(obj):
		w.WriteString(w.declared(t.Origin()))
	case IsGlobal(obj) && IsEditable(obj.Pkg()):
		w.WriteString(editableMark + w.declared(t.Origin()))
	case isLocal(obj) && w.methods:
		fmt.Fprint(&w.Builder, "·", w.local(obj).full)
	case isLocal(obj):
		fmt.Fprint(&w.Builder, "·", w.local(obj).layout)
	}
	if t.TypeArgs().Len() > 0 {
		w.wrap("", slices.Collect(t.TypeArgs().Types())...)
	}
}
