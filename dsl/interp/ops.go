package interp

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/builtin"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/revision"
	"github.com/gophernb/gophernb/dsl/rt"
)

type pointer = unsafe.Pointer

// op returns the host's way to carry out an instruction.
func (p *program) op(in *ir.Instr) func(*activation) {
	switch in.Op {
	case ir.Binary, ir.Unary:
		return p.operatorOp(in)
	case ir.Move, ir.Equal, ir.IsNil, ir.Convert, ir.Min, ir.Max, ir.Len, ir.Cap:
		return p.valueOp(in)
	case ir.Alloc, ir.Load, ir.Store, ir.FieldAddr, ir.Field, ir.IndexAddr, ir.Index:
		return p.memoryOp(in)
	case ir.MakeSlice, ir.Slice, ir.Append, ir.AppendSlice, ir.Copy, ir.NextRune:
		return p.sliceOp(in)
	case ir.Lookup, ir.MapUpdate, ir.Delete, ir.MapNext:
		if order := p.engine.Order; order != nil {
			return order.mapOp(in, p.typeOf(in.Args[0]), p.mapOp(in))
		}
		return p.mapOp(in)
	case ir.Select:
		return p.selectOp(in)
	case ir.MakeInterface, ir.Assert:
		return p.interfaceOp(in)
	case ir.Call, ir.CallValue, ir.Invoke:
		return p.callOp(in)
	case ir.MakeClosure:
		return func(a *activation) {
			env := make([]pointer, len(in.Args))
			for i, r := range in.Args {
				env[i] = *get[pointer](a, r)
			}
			c := ir.NewClosure(env)
			p.engine.define(c, in.Func)
			*get[*ir.Closure](a, in.Out[0]) = c
		}
	case ir.Check:
		return func(*activation) {
			if in.Guard.Failed {
				rt.Trip(in.Guard)
			}
		}
	case ir.DeferList:
		return func(a *activation) { *get[*rt.DeferList](a, in.Out[0]) = a.Defers }
	case ir.Defer:
		return func(a *activation) {
			list := a.Defers
			if in.Args[1] != ir.None {
				list = *get[*rt.DeferList](a, in.Args[1])
			}
			list.Push(*get[func()](a, in.Args[0]))
		}
	case ir.Panic:
		return func(a *activation) { a.fail(a.g.NewPanic(*get[any](a, in.Args[0]))) }
	}
	panic(fmt.Sprintf("gophernb has a fault: no way to interpret op %d", in.Op))
}

func (p *program) typeOf(r ir.Reg) reflect.Type { return p.regs[r].Type }

// A mover copies or converts the value at src to dst.
type mover func(dst, src pointer)

func moveAs[T any](dst, src pointer) { *(*T)(dst) = *(*T)(src) }

func moverOf(t reflect.Type) mover {
	switch hasPointers := layout.HasPointers(t); {
	case t.Size() == 8 && hasPointers:
		return moveAs[pointer]
	case t.Size() == 8:
		return moveAs[[8]byte]
	case t.Size() == 4:
		return moveAs[[4]byte]
	case t.Size() == 1:
		return moveAs[byte]
	case t.Kind() == reflect.String:
		return moveAs[string]
	case t.Kind() == reflect.Slice:
		return moveAs[[]byte]
	case t.Kind() == reflect.Interface:
		return moveAs[any]
	}
	word := layout.Word(t)
	return func(dst, src pointer) { layout.Move(word, dst, src) }
}

func (p *program) valueOp(in *ir.Instr) func(*activation) {
	out, x := in.Out[0], in.Args[0]
	t, equal := p.typeOf(x), in.Token == token.EQL
	switch in.Op {
	case ir.Move, ir.Convert:
		move := moverOf(t)
		if in.Op == ir.Convert {
			move = converter(t, p.typeOf(out))
		}
		return func(a *activation) { move(a.at[out], a.at[x]) }
	case ir.Equal:
		word, y := layout.Word(t), in.Args[1]
		return func(a *activation) { *get[bool](a, out) = revision.Equal(word, a.at[x], a.at[y]) == equal }
	case ir.IsNil:
		return func(a *activation) { *get[bool](a, out) = (*get[pointer](a, x) == nil) == equal }
	case ir.Min, ir.Max:
		pick, y := picker(t.Kind(), in.Op == ir.Min), in.Args[1]
		return func(a *activation) { pick(a.at[out], a.at[x], a.at[y]) }
	}
	switch k := t.Kind(); {
	case in.Op == ir.Len && (k == reflect.Slice || k == reflect.String):
		return func(a *activation) { *get[int](a, out) = len(*get[string](a, x)) }
	case in.Op == ir.Len && k == reflect.Map:
		return func(a *activation) { *get[int](a, out) = len(*get[map[int]int](a, x)) }
	case in.Op == ir.Len:
		return func(a *activation) { *get[int](a, out) = len(*get[chan int](a, x)) }
	case k == reflect.Slice:
		return func(a *activation) { *get[int](a, out) = cap(*get[[]byte](a, x)) }
	}
	return func(a *activation) { *get[int](a, out) = cap(*get[chan int](a, x)) }
}

// deref returns the pointer in r, after the check for nil.
func deref(a *activation, r ir.Reg) pointer {
	p := *get[*[0]byte](a, r)
	_ = *p
	return pointer(p)
}

// checked returns the index in r, after the runtime's own check against the length n.
func checked(a *activation, r ir.Reg, n int) int {
	i := *get[int](a, r)
	if uint(i) >= uint(n) {
		_ = make([]struct{}, n)[i]
	}
	return i
}

func (p *program) memoryOp(in *ir.Instr) func(*activation) {
	if in.Op == ir.Alloc {
		return p.allocOp(in)
	}
	x := in.Args[0]
	t := p.typeOf(x)
	if in.Op == ir.Store {
		move, value := moverOf(p.typeOf(in.Args[1])), in.Args[1]
		return func(a *activation) { move(deref(a, x), a.at[value]) }
	}
	out := in.Out[0]
	move := moverOf(p.typeOf(out))
	switch in.Op {
	case ir.Load:
		return func(a *activation) { move(a.at[out], deref(a, x)) }
	case ir.FieldAddr:
		offset := t.Elem().Field(in.Index).Offset
		return func(a *activation) { *get[pointer](a, out) = unsafe.Add(deref(a, x), offset) }
	case ir.Field:
		offset := t.Field(in.Index).Offset
		return func(a *activation) { move(a.at[out], unsafe.Add(a.at[x], offset)) }
	}
	i := in.Args[1]
	switch t.Kind() {
	case reflect.String:
		return func(a *activation) { *get[byte](a, out) = (*get[string](a, x))[*get[int](a, i)] }
	case reflect.Array:
		size, n := int(t.Elem().Size()), t.Len()
		return func(a *activation) { move(a.at[out], unsafe.Add(a.at[x], size*checked(a, i, n))) }
	case reflect.Pointer:
		size, n := int(t.Elem().Elem().Size()), t.Elem().Len()
		return func(a *activation) { *get[pointer](a, out) = unsafe.Add(deref(a, x), size*checked(a, i, n)) }
	}
	size := int(t.Elem().Size())
	return func(a *activation) {
		s := get[layout.Slice](a, x)
		*get[pointer](a, out) = unsafe.Add(s.Data, size*checked(a, i, s.Len))
	}
}

func (p *program) allocOp(in *ir.Instr) func(*activation) {
	out := in.Out[0]
	t := p.typeOf(out).Elem()
	word := layout.Word(t)
	if !in.Local || t.Size() > 256 {
		return func(a *activation) { *get[pointer](a, out) = layout.New(word) }
	}
	room := p.newReg(t)
	return func(a *activation) {
		layout.Clear(word, a.at[room])
		*get[pointer](a, out) = a.at[room]
	}
}

func (p *program) mapOp(in *ir.Instr) func(*activation) {
	m, key, out := in.Args[0], in.Args[1], in.Out
	t := p.typeOf(m)
	word, elemWord, moveKey, moveElem := revision.MapWord(t), layout.Word(t.Elem()), moverOf(t.Key()), moverOf(t.Elem())
	switch in.Op {
	case ir.Lookup:
		return func(a *activation) {
			elem, ok := layout.MapAccess(word, *get[pointer](a, m), a.at[key])
			if ok {
				moveElem(a.at[out[0]], elem)
			} else {
				layout.Clear(elemWord, a.at[out[0]])
			}
			*get[bool](a, out[1]) = ok
		}
	case ir.MapUpdate:
		return func(a *activation) {
			moveElem(layout.MapAssign(word, *get[pointer](a, m), a.at[key]), a.at[in.Args[2]])
		}
	case ir.Delete:
		return func(a *activation) { layout.MapDelete(word, *get[pointer](a, m), a.at[key]) }
	}
	cursor := in.Args[1]
	return func(a *activation) {
		key, elem := layout.MapNext(word, *get[pointer](a, m), *get[*layout.MapCursor](a, cursor))
		*get[bool](a, out[0]) = key != nil
		if key != nil {
			moveKey(a.at[out[1]], key)
			moveElem(a.at[out[2]], elem)
		}
	}
}

func (p *program) interfaceOp(in *ir.Instr) func(*activation) {
	x, out := in.Args[0], in.Out[0]
	if in.Op == ir.MakeInterface {
		t, tab := p.typeOf(x), &in.Tabs[0]
		if in.Tab != nil {
			tab = &in.Tab.Current
		}
		if layout.IsDirect(t) {
			return func(a *activation) {
				*get[layout.Interface](a, out) = layout.Interface{Tab: *tab, Data: *get[pointer](a, x)}
			}
		}
		word, move := layout.Word(t), moverOf(t)
		return func(a *activation) {
			box := layout.New(word)
			move(box, a.at[x])
			*get[layout.Interface](a, out) = layout.Interface{Tab: *tab, Data: box}
		}
	}
	t := p.typeOf(out)
	from, word, move, direct := layout.Word(p.typeOf(x)), layout.Word(t), moverOf(t), layout.IsDirect(t)
	return func(a *activation) {
		words := get[layout.Interface](a, x)
		ok := slices.Contains(in.Tabs, words.Tab) || in.Tab.Has(words.Tab)
		switch {
		case ok && direct:
			*get[pointer](a, out) = words.Data
		case ok:
			move(a.at[out], words.Data)
		case len(in.Out) == 1:
			builtin.FailAssertion(words.Tab, from, word)
		default:
			layout.Clear(word, a.at[out])
		}
		if len(in.Out) == 2 {
			*get[bool](a, in.Out[1]) = ok
		}
	}
}
