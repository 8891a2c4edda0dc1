package observe

import (
	"go/token"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/control"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// In watched code the order of a map is a choice, unless the loop plainly does the same in every order.

// A cursor is the state of a range over a map whose order may matter.
type cursor struct {
	native    layout.MapCursor
	all, left []reflect.Value // the keys that have been in the map during the loop, and those that are yet to come
}

// nextEntry is one turn of such a range.
func nextEntry(m unsafe.Pointer, c *cursor, x *operand) (ok bool, key, value unsafe.Pointer) {
	if v := currentVisit(); v != nil && v.Choose != nil && v.sorting == 0 {
		key, value = v.chooseEntry(reflect.NewAt(x.typ, unsafe.Pointer(&m)).Elem(), c)
	} else {
		key, value = layout.MapNext(layout.Word(x.typ), m, &c.native)
	}
	if key == nil {
		return false, layout.New(layout.Word(x.typ.Key())), layout.New(layout.Word(x.typ.Elem()))
	}
	return true, key, value
}

// chooseEntry returns the next entry, or nil. As in Go, a key that the loop has added may or may not come.
func (v *visit) chooseEntry(m reflect.Value, c *cursor) (key, value unsafe.Pointer) {
	keys, ok := control.SortedKeys(m)
	if !ok {
		v.stop("ranges over a map with pointers in its keys")
	}
	isFirstTurn := c.all == nil
	for _, key := range keys {
		if !slices.ContainsFunc(c.all, key.Equal) {
			c.all = append(c.all, key)
			if isFirstTurn || v.Choose(2) == 1 {
				c.left = append(c.left, key)
			}
		}
	}
	c.left = slices.DeleteFunc(c.left, func(key reflect.Value) bool { return !m.MapIndex(key).IsValid() })
	if len(c.left) == 0 {
		return nil, nil
	}
	i := v.Choose(len(c.left))
	chosen := c.left[i]
	c.left = slices.Delete(c.left, i, i+1)
	return layout.AddressOf(chosen), layout.AddressOf(m.MapIndex(chosen))
}

// noteSorting brackets a call such as slices.Sorted(maps.Keys(m)).
func noteSorting(delta int) {
	if v := currentVisit(); v != nil {
		v.sorting += delta
	}
}

func (w *rewriter) watchAlloc(in ir.Instr) {
	out := in.Out[0]
	if w.typeOf(out) == reflect.TypeFor[*layout.MapCursor]() {
		users, _ := w.users(out)
		if loop, ok := w.loopOf(*users[0]); !ok || !loop.isOrderless() {
			w.to.Regs[out].Type = reflect.TypeFor[*cursor]()
			in.Local = false
		}
	}
	w.emit(in)
}

func (w *rewriter) watchMapNext(in ir.Instr) {
	m := in.Args[0]
	if w.typeOf(in.Args[1]) == reflect.TypeFor[*cursor]() {
		w.replaceMapNext(in, nextEntry, w.operand(m, w.typeOf(m)))
	} else {
		w.emit(in)
	}
}

// isOrderless reports whether the loop certainly does the same in every order: it only adds up or collects what it
// finds, or only looks whether there is an entry of some kind.
func (l mapLoop) isOrderless() bool {
	order := l.order()
	onlyReads := order != control.OrderMatters && !slices.ContainsFunc(l.body(), l.mayWrite)
	exits := l.earlyExits()
	if len(exits) == 0 {
		return order == control.TurnsCommute || onlyReads
	}
	isOther := func(e ir.Edge) bool { return e.To != exits[0].To || !slices.Equal(e.Sources, exits[0].Sources) }
	return onlyReads && !slices.ContainsFunc(exits, isOther) && !l.passesValuesOn(exits[0]) &&
		!slices.ContainsFunc(l.body(), l.mayPanic)
}

// mayWrite reports whether an instruction may change something that outlasts the turn, or calls a function.
func (l mapLoop) mayWrite(in *ir.Instr) bool {
	switch in.Op {
	case ir.Lookup, ir.Len:
		return false
	case ir.Store:
		return !l.isLocal(in.Args[0]) // [mapLoop.order] has made sure that a local variable belongs to the turn.
	case ir.MapUpdate, ir.Delete, ir.Append:
		return true
	}
	return l.mayInterfere(in)
}

// mayPanic reports whether an instruction could panic for some entries and not for others.
func (l mapLoop) mayPanic(in *ir.Instr) bool {
	switch in.Op {
	case ir.IndexAddr, ir.Index, ir.Slice, ir.Assert:
		return true
	case ir.Binary:
		return (in.Token == token.QUO || in.Token == token.REM) && l.from.Regs[in.Args[1]].Const == nil
	case ir.Load, ir.FieldAddr:
		return l.sets(l.variableOf(in.Args[0])) && !l.isLocal(in.Args[0])
	}
	return false
}

// sets reports whether a register is set in the loop.
func (l mapLoop) sets(r ir.Reg) bool {
	hasPhi := func(block int) bool { return slices.Contains(l.from.Blocks[block].Phis, r) }
	return slices.Contains(l.body(), l.setBy[r]) || slices.ContainsFunc(l.Blocks, hasPhi)
}

// earlyExits returns the edges that leave the loop before its end.
func (l mapLoop) earlyExits() (exits []ir.Edge) {
	for _, block := range l.Blocks[1:] {
		for _, edge := range l.from.Blocks[block].Edges {
			if !slices.Contains(l.Blocks, edge.To) {
				exits = append(exits, edge)
			}
		}
	}
	return exits
}

// passesValuesOn reports whether the code after the loop uses a register that the loop has set.
func (l mapLoop) passesValuesOn(exit ir.Edge) bool {
	used := slices.Clone(exit.Sources)
	for block := range l.from.Blocks {
		if !slices.Contains(l.Blocks, block) {
			used = slices.AppendSeq(used, l.from.Blocks[block].Reads)
		}
	}
	return slices.ContainsFunc(used, l.sets)
}
