package lower

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"strings"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gophernb/gophernb/dsl/check"
	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/host"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A symbol is a function with a name. The session's are keyed by layout, so old callers reach a new body.
type symbol struct {
	*ir.Closure
	owner    string // the declaration in the session, or "" for a library function or a wrapper
	version  version
	typeArgs []types.Type // of an instance of a function, if they do not depend on the session
}

// A version says what an instance of a generic function was made from.
type version struct {
	origin types.Object
	key    string
}

// isWrapper reports whether fn only forwards to a method.
func isWrapper(fn *ssa.Function) bool {
	return strings.HasPrefix(fn.Synthetic, "wrapper for") || strings.HasPrefix(fn.Synthetic, "thunk for") ||
		strings.HasPrefix(fn.Synthetic, "bound method wrapper")
}

// isOwn reports whether fn's text is in a cell.
func (p *Plan) isOwn(fn *ssa.Function) bool {
	if fn.Pkg != nil {
		return fn.Pkg.Pkg.Path() == typekey.SessionPath
	}
	return !isWrapper(fn) && fn.Object() != nil && fn.Object().Pkg().Path() == typekey.SessionPath
}

// flatSignature returns the signature of fn with the receiver as a parameter.
func flatSignature(fn *ssa.Function) *types.Signature {
	var params []*types.Var
	if recv := fn.Signature.Recv(); recv != nil {
		params = append(params, recv)
	}
	for v := range fn.Signature.Params().Variables() {
		params = append(params, v)
	}
	results, variadic := fn.Signature.Results(), fn.Signature.Variadic()
	return types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), results, variadic)
}

// methodKey names the entry for a method in the method set of a type that is made from the session's types.
// A declared method and the wrapper for a promoted one share it, so that either can take the other's place
// in the values that already exist.
func (p *Plan) methodKey(fn *ssa.Function) string {
	return "method " + fn.Object().Id() + " " + p.keys.Layout(flatSignature(fn))
}

// sessionReceiver returns the receiver of a wrapper, or of a method expression, if that can gain methods.
func (p *Plan) sessionReceiver(fn *ssa.Function) types.Type {
	if !isWrapper(fn) || len(fn.FreeVars) > 0 {
		return nil
	}
	t := flatSignature(fn).Params().At(0).Type()
	if types.IsInterface(t) || !typekey.MayChange(p.keys.Layout(t)) {
		return nil
	}
	return t
}

// wrapperOf is [Plan.symbolOf] for a function that has a [Plan.sessionReceiver].
func (p *Plan) wrapperOf(fn *ssa.Function, receiver types.Type) *symbol {
	if fn.Signature.Recv() == nil { // A method expression is the method itself.
		return p.symbolOf(p.ssa.LookupMethod(receiver, fn.Object().Pkg(), fn.Object().Name()))
	}
	s := p.symbolAt(p.methodKey(fn), "")
	if v := (version{key: p.keys.Full(flatSignature(fn))}); v != s.version {
		p.define(s, fn, v)
	}
	return s
}

func keyOf(fn *ssa.Function, key func(types.Type) string) string {
	text := fn.Name()
	if obj := fn.Object(); obj != nil {
		text = obj.Id()
		if obj.Pkg() != nil {
			text = obj.Pkg().Path() + " " + text
		}
	}
	if isWrapper(fn) {
		text += " " + fn.Synthetic[:1]
	} else if fn.Signature.Recv() != nil {
		text += " method"
	}
	for _, arg := range fn.TypeArgs() {
		text += " " + key(arg)
	}
	return text + " " + key(flatSignature(fn))
}

func (p *Plan) symbolAt(key, owner string) *symbol {
	if p.symbols[key] == nil {
		p.symbols[key] = &symbol{Closure: ir.NewClosure(nil), owner: owner}
		p.symbols[key].Method = new(ir.Method)
	}
	return p.symbols[key]
}

func (p *Plan) define(s *symbol, fn *ssa.Function, v version) {
	if p.defined[s] == nil {
		p.defined[s] = &definition{symbol: s, fn: fn, version: v}
		p.queue = append(p.queue, p.defined[s])
	}
}

// symbolOf returns the symbol of a function that is not the host's, and queues its body if it needs one.
func (p *Plan) symbolOf(fn *ssa.Function) *symbol {
	if receiver := p.sessionReceiver(fn); receiver != nil {
		return p.wrapperOf(fn, receiver)
	}
	if obj := fn.Object(); obj != nil && typekey.IsEditable(obj.Pkg()) && !isWrapper(fn) {
		return p.editableSymbol(fn)
	}
	if !p.isOwn(fn) {
		s := p.symbolAt(keyOf(fn, p.keys.Full), "")
		if s.Func.Load() == nil {
			p.define(s, fn, version{})
		}
		return s
	}
	owner, key := fn.Object().Name(), keyOf(fn, p.keys.Layout)
	if recv := fn.Signature.Recv(); recv != nil {
		named, _ := receiverType(recv.Type())
		owner, key = named.Obj().Name()+"."+owner, p.methodKey(fn)
	}
	s := p.symbolAt(key, owner)
	s.owner = owner // The symbol may have begun as a wrapper.
	if origin := fn.Origin(); origin != nil {
		if v := (version{origin.Object(), keyOf(fn, p.keys.Full)}); v != s.version {
			p.define(s, fn, v)
		}
		if fn.Signature.Recv() == nil && !strings.Contains(keyOf(fn, p.keys.Full), typekey.SessionPath+".") {
			s.typeArgs = fn.TypeArgs()
		}
	}
	return s
}

// stubOf returns the code address of a method.
func (p *Plan) stubOf(s *symbol) unsafe.Pointer {
	if s.Method.Stub == nil {
		stub, err := layout.NewStub(&s.Forward)
		if err != nil {
			panic(err)
		}
		s.Method.Stub = stub
	}
	return s.Method.Stub
}

// hostFunc returns the word of the host's func value for fn, or nil if the host does not have it.
func (p *Plan) hostFunc(fn *ssa.Function) unsafe.Pointer {
	obj := fn.Object()
	if obj == nil || obj.Pkg() == nil || isWrapper(fn) || p.isOwn(fn) {
		return nil
	}
	if p.modules[obj.Pkg().Path()] != nil {
		return p.supplied(obj)
	}
	if fn.Origin() != nil {
		return linkedInstance(fn)
	}
	name := fn.String()
	if word := p.hostFuncs[name]; word != nil {
		return word
	}
	if obj.Pkg().Path() == "net/rpc" && strings.HasPrefix(obj.Name(), "Register") {
		p.servesRPC.Store(true)
	}
	value := p.Replace(name)
	switch recv := fn.Signature.Recv(); {
	case value != nil:
	case obj.Pkg() == check.Hooks:
		value = p.Hooks[obj.Name()]
	case recv == nil:
		value = host.Lookup(obj.Pkg().Path(), obj.Name())
	default:
		// The linker may have dropped the methods of a private type, so those come from source where there is some.
		if named, _ := receiverType(recv.Type()); named.Obj().Exported() || fn.Syntax() == nil {
			if method, ok := p.rtype(recv.Type()).MethodByName(obj.Name()); ok && p.linkedType(named) != nil {
				value = method.Func.Interface()
			}
		}
	}
	if value != nil {
		p.hostFuncs[name] = layout.DataOf(value)
	}
	return p.hostFuncs[name]
}

func linkedInstance(fn *ssa.Function) unsafe.Pointer {
	if element, ok := fn.TypeArgs()[len(fn.TypeArgs())-1].Underlying().(*types.Basic); ok {
		return layout.DataOf(host.Sort(fn.Origin().String(), element.Kind()))
	}
	return nil
}

// isInexact reports whether fn would describe gophernb's own code in place of a cell's.
func isInexact(fn *ssa.Function) bool {
	isLinked := fn.Pkg != nil && host.Has(fn.Pkg.Pkg.Path())
	return isLinked && effects.Of(fn.String()).Has(effects.Inexact)
}

// whyNot returns the reason for which fn, which the host does not have, cannot run, or "".
func (p *Plan) whyNot(fn *ssa.Function) string {
	if fn.Origin() != nil || isWrapper(fn) || p.isOwn(fn) {
		return ""
	}
	if fn.Pkg != nil {
		fn.Pkg.Build()
	}
	switch {
	case fn.Blocks != nil:
		return ""
	case fn.Syntax() != nil:
		return fmt.Sprintf("%s is written in assembly or linked by name, and gophernb could not build it", fn)
	}
	return fmt.Sprintf("%s is not linked into gophernb", fn)
}

// global returns the address of a variable at the top level of a package, or nil if it cannot be had.
func (b *builder) global(g *ssa.Global) unsafe.Pointer {
	p := b.Plan
	address := func(v *variable) unsafe.Pointer {
		if v.typ.Size() > 0 { // All empty variables have the same address.
			b.use(v.Variable)
		}
		return v.Address
	}
	t, path := g.Type().(*types.Pointer).Elem(), g.Pkg.Pkg.Path()
	switch {
	case g.Object() == nil || g.Name() == "_": // the guard of an initializer
		return reflect.New(p.rtype(t)).UnsafePointer()
	case path == typekey.SessionPath:
		return address(p.variable(g.Name(), t))
	case p.supplied(g.Object()) != nil:
		return p.supplied(g.Object())
	case p.modules[path] != nil:
		p.variables[g.String()] = p.variable(g.String(), t)
		return address(p.variables[g.String()])
	}
	if address := p.Replace(g.String()); address != nil {
		return layout.DataOf(address)
	}
	return cmp.Or(p.privateVariable(g), layout.DataOf(host.Lookup(path, g.Name())))
}
