package lower

import (
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A typeTable holds the run-time types that have been made.
type typeTable struct {
	byKey map[string]reflect.Type
	// A type that gains or loses a method is a new type with the same layout: a revision.
	layouts   map[reflect.Type]string
	revisions map[string][]reflect.Type // by layout, the current one last
	methods   map[reflect.Type][]*symbol
	tabs      map[[2]reflect.Type]*ir.Tab     // by interface and concrete type
	boxed     map[string]map[string]boxedType // by the name of a type that they are made from, and by layout
}

func newTypeTable() typeTable {
	return typeTable{
		byKey:     map[string]reflect.Type{},
		layouts:   map[reflect.Type]string{},
		revisions: map[string][]reflect.Type{},
		methods:   map[reflect.Type][]*symbol{},
		tabs:      map[[2]reflect.Type]*ir.Tab{},
		boxed:     map[string]map[string]boxedType{},
	}
}

// Types returns the run-time types that have been made, by their keys.
func (l *Lowerer) Types() map[string]reflect.Type { return maps.Clone(l.types.byKey) }

var (
	anyType     = reflect.TypeFor[any]()
	boolType    = reflect.TypeFor[bool]()
	intType     = reflect.TypeFor[int]()
	stringType  = reflect.TypeFor[string]()
	errorType   = reflect.TypeFor[error]()
	pointerType = reflect.TypeFor[unsafe.Pointer]()
	thunkType   = reflect.TypeFor[func()]()
	listType    = reflect.TypeFor[*rt.DeferList]()
)

var basics = map[types.BasicKind]any{
	types.Bool: false, types.String: "", types.Int: 0, types.Int8: int8(0), types.Int16: int16(0),
	types.Int32: int32(0), types.Int64: int64(0), types.Uint: uint(0), types.Uint8: uint8(0),
	types.Uint16: uint16(0), types.Uint32: uint32(0), types.Uint64: uint64(0), types.Uintptr: uintptr(0),
	types.Float32: float32(0), types.Float64: 0.0, types.Complex64: complex64(0), types.Complex128: 0i,
	types.UnsafePointer: unsafe.Pointer(nil), types.UntypedNil: unsafe.Pointer(nil), types.Invalid: false,
}

// rtype returns the run-time type for t. Its methods may be missing until [Plan.finishTypes].
func (p *Plan) rtype(t types.Type) reflect.Type {
	t = types.Unalias(t)
	if basic, ok := t.(*types.Basic); ok {
		return reflect.TypeOf(basics[types.Default(basic).(*types.Basic).Kind()])
	}
	if p.met[t] == nil {
		p.met[t] = p.findType(t)
	}
	return p.met[t]
}

func (p *Plan) findType(t types.Type) reflect.Type {
	key := p.keys.Full(t)
	// A type of the session is walked once for each cell, in case it has generic methods that have changed.
	inSession := typekey.MayChange(key)
	if r := p.types.byKey[key]; r != nil && (!inSession || p.metKeys[key]) {
		return r
	}
	if p.types.byKey[key] == nil {
		p.made = append(p.made, key)
	}
	var r reflect.Type
	if named, ok := t.(*types.Named); ok {
		r = p.namedType(named, key)
	} else {
		r = p.buildType(t)
		if known := p.types.byKey[key]; known != nil { // An earlier cell has made it, or a cycle has led back to it.
			r = known
		} else if _, ok := t.(*types.Struct); ok {
			r = p.reserveMethods(t, r)
		}
	}
	p.types.byKey[key], p.metKeys[key] = r, true
	if inSession {
		p.noteRevision(t, r)
	}
	return r
}

func (p *Plan) rtypes(t *types.Tuple) (list []reflect.Type) {
	for v := range t.Variables() {
		list = append(list, p.rtype(v.Type()))
	}
	return list
}

func privatePath(obj types.Object) string {
	if obj.Exported() || obj.Pkg() == nil {
		return ""
	}
	return obj.Pkg().Path()
}

var directions = [...]reflect.ChanDir{
	types.SendRecv: reflect.BothDir,
	types.SendOnly: reflect.SendDir,
	types.RecvOnly: reflect.RecvDir,
}

// buildType makes a type that has no name.
func (p *Plan) buildType(t types.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Pointer:
		return reflect.PointerTo(p.rtype(t.Elem()))
	case *types.Slice:
		return reflect.SliceOf(p.rtype(t.Elem()))
	case *types.Array:
		return arrayOf(t, p.rtype(t.Elem()))
	case *types.Map:
		return layout.MapOf(p.rtype(t.Key()), p.rtype(t.Elem()))
	case *types.Chan:
		elem := p.rtype(t.Elem())
		if elem.Size() > maxChanElement {
			exceed("channel element type too large (>64kB)")
		}
		return layout.ChanOf(directions[t.Dir()], elem)
	case *types.Signature:
		return funcOf(p.rtypes(t.Params()), p.rtypes(t.Results()), t.Variadic())
	case *types.Struct:
		var fields []reflect.StructField
		for i := range t.NumFields() {
			f := t.Field(i)
			fields = append(fields, reflect.StructField{
				Name:      f.Name(),
				PkgPath:   privatePath(f),
				Type:      p.rtype(f.Type()),
				Tag:       reflect.StructTag(t.Tag(i)),
				Anonymous: f.Embedded(),
			})
		}
		return layout.StructOf(fields)
	case *types.Interface:
		if t.NumMethods() == 0 {
			return anyType
		}
		var methods []reflect.Method
		for m := range t.Methods() {
			signature := p.buildType(m.Type())
			methods = append(methods, reflect.Method{Name: m.Name(), PkgPath: privatePath(m), Type: signature})
		}
		return layout.InterfaceOf(methods)
	}
	return p.rtype(t)
}

// typeName returns the name that reflect gives t.
func (p *Plan) typeName(t *types.Named) string {
	var lists []string
	// A type that is declared in a generic function has that function's arguments too.
	if fn := p.instance; fn != nil && fn.Syntax().Pos() <= t.Obj().Pos() && t.Obj().Pos() < fn.Syntax().End() {
		p.instance = nil
		lists = append(lists, p.argumentNames(fn.TypeArgs()))
		p.instance = fn
	}
	if t.TypeArgs().Len() > 0 {
		lists = append(lists, p.argumentNames(slices.Collect(t.TypeArgs().Types())))
	}
	if lists == nil {
		return t.Obj().Name()
	}
	return fmt.Sprintf("%s[%s]", t.Obj().Name(), strings.Join(lists, ";"))
}

func (p *Plan) argumentNames(args []types.Type) string {
	names := make([]string, len(args))
	for i, arg := range args {
		r := p.rtype(arg)
		names[i] = r.String()
		if r.PkgPath() != "" {
			names[i] = r.PkgPath() + "." + r.Name()
		}
	}
	return strings.Join(names, ",")
}

// linkedType returns the host's own type for t, or nil.
func (p *Plan) linkedType(t *types.Named) reflect.Type {
	pkg := t.Obj().Pkg()
	if pkg.Path() == typekey.SessionPath || p.modules[pkg.Path()] != nil || len(typekey.Mentions(t)) > 0 {
		return nil
	}
	name := p.typeName(t)
	if pointer := host.Lookup(pkg.Path(), name); pointer != nil {
		return reflect.TypeOf(pointer).Elem()
	}
	for _, pointer := range layout.LinkedTypes("*" + pkg.Name() + "." + name) {
		// The linker drops unused methods of an instance that no one reflects on.
		if pointer.Elem().PkgPath() == pkg.Path() && (t.TypeArgs().Len() == 0 || t.NumMethods() == 0) {
			return pointer.Elem()
		}
	}
	return nil
}

func (p *Plan) namedType(t *types.Named, key string) reflect.Type {
	switch pkg := t.Obj().Pkg(); {
	case pkg == nil:
		return errorType
	case pkg.Path() == "$ssa":
		return listType
	}
	if r := p.types.byKey[key]; r != nil {
		p.metKeys[key] = true
		p.buildType(t.Underlying())
		for arg := range t.TypeArgs().Types() {
			p.rtype(arg)
		}
		if t.TypeArgs().Len() > 0 && (typekey.InSession(t.Obj()) || typekey.IsEditable(t.Obj().Pkg())) {
			for m := range t.Methods() {
				p.symbolOf(p.ssa.LookupMethod(m.Signature().Recv().Type(), m.Pkg(), m.Name()))
			}
		}
		return r
	}
	if r := p.linkedType(t); r != nil {
		return r
	}
	name := p.typeName(t)
	if r := p.types.byKey[key]; r != nil { // its arguments have led back to it
		return r
	}
	r := p.reserveMethods(t, layout.NamedOf(t.Obj().Pkg().Path(), name, p.shape(t)))
	p.types.byKey[key], p.metKeys[key] = r, true
	layout.SetUnderlying(r, p.buildType(t.Underlying()))
	return r
}

// shape returns a type with the kind and layout of t that mentions no named type.
// It stands in for the underlying type while a recursive type is being built.
func (p *Plan) shape(t types.Type) reflect.Type {
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return reflect.TypeFor[*int]()
	case *types.Slice:
		return reflect.TypeFor[[]int]()
	case *types.Map:
		return reflect.TypeFor[map[int]int]()
	case *types.Chan:
		return reflect.TypeFor[chan int]()
	case *types.Array:
		return arrayOf(t, p.shape(t.Elem()))
	case *types.Signature:
		one := []reflect.Type{intType}
		return funcOf(slices.Repeat(one, t.Params().Len()), slices.Repeat(one, t.Results().Len()), false)
	case *types.Interface:
		if t.NumMethods() == 0 {
			return anyType
		}
		return errorType
	case *types.Struct:
		fields := make([]reflect.StructField, t.NumFields())
		for i := range fields {
			fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: p.shape(t.Field(i).Type())}
			if t.Field(i).Name() == "_" {
				fields[i].Name, fields[i].PkgPath = "_", typekey.SessionPath
			}
		}
		return layout.StructOf(fields)
	default:
		return p.rtype(t)
	}
}

func (p *Plan) reserveMethods(t types.Type, r reflect.Type) reflect.Type {
	all := p.ssa.MethodSets.MethodSet(types.NewPointer(t)).Len()
	if all == 0 {
		return r
	}
	p.methodDue = append(p.methodDue, t)
	return layout.WithRoomForMethods(r, p.ssa.MethodSets.MethodSet(t).Len(), all)
}

// finishTypes fills in the method sets, as must be done before the runtime makes an itab.
func (p *Plan) finishTypes() {
	for len(p.methodDue) > 0 {
		t := p.methodDue[0]
		p.methodDue = p.methodDue[1:]
		r, onValue := p.rtype(t), p.ssa.MethodSets.MethodSet(t)
		stub := func(selection *types.Selection) unsafe.Pointer {
			s := p.symbolOf(p.ssa.MethodValue(selection))
			p.types.methods[r] = append(p.types.methods[r], s)
			return p.stubOf(s)
		}
		var methods []layout.Method
		for selection := range p.ssa.MethodSets.MethodSet(types.NewPointer(t)).Methods() {
			obj := selection.Obj()
			m := layout.Method{Name: obj.Name(), PkgPath: privatePath(obj), Type: p.buildType(selection.Type())}
			m.OnPointer = stub(selection)
			if selection := onValue.Lookup(obj.Pkg(), obj.Name()); selection != nil {
				m.OnValue = stub(selection)
			}
			methods = append(methods, m)
		}
		layout.SetMethods(r, methods)
	}
}
