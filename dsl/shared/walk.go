package shared

import (
	"cmp"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
)

// A walk follows references, and reports the memory that code of a cell could write through them.
type walk struct {
	found func(part)
	// entersSealed has the walk go on through the types of [effects.IsSealed], to the user's values in them.
	entersSealed bool
	entersFuncs  bool
	forWrites    bool // see [Set.ForWrites]

	seen map[place]bool
	work []part
}

// A place is count values of one type in a row, or the map of that type whose word is the address.
type place struct {
	typ     reflect.Type
	address unsafe.Pointer
	count   int
}

const wholeMap = -1

func (p place) isMap() bool { return p.count == wholeMap }

func (p place) size() uintptr {
	if p.isMap() {
		return 1
	}
	return p.typ.Size() * uintptr(p.count)
}

// A part is a place, with how the walk has come to it.
type part struct {
	place
	variable string
	isSealed bool // only a sealed type refers to it
}

// constants are the types whose values look to their users as if they never changed.
var constants = map[reflect.Type]bool{
	reflect.TypeFor[*time.Location]():     true,
	reflect.TypeFor[*regexp.Regexp]():     true,
	reflect.TypeFor[*strings.Replacer]():  true,
	reflect.TypeOf(errors.ErrUnsupported): true,
	reflect.TypeOf(reflect.TypeOf(0)):     true,
}

// isBusy reports whether goroutines of a library may be changing what a struct leads to. A walk must stay out of it,
// because to read a map while it is written is fatal.
func isBusy(t reflect.Type) bool {
	root, _, _ := strings.Cut(t.PkgPath(), "/")
	return root == "net" || root == "os" || root == "context" || root == "log" || t.PkgPath() == "sync"
}

func (w *walk) isNew(p place) bool {
	if p.address == nil || p.size() == 0 || w.seen[p] {
		return false
	}
	w.seen[p] = true
	return true
}

// reach reports a part and queues it, unless the walk has been there.
func (w *walk) reach(p part) {
	if !w.isNew(p.place) {
		return
	}
	if !p.isSealed {
		w.found(p)
	}
	w.work = append(w.work, p)
}

func (w *walk) finish() {
	for len(w.work) > 0 {
		p := w.work[len(w.work)-1]
		w.work = w.work[:len(w.work)-1]
		if !p.isMap() {
			w.values(p.typ, p.address, p.count, p)
		} else if layout.HasPointers(p.typ.Key()) || layout.HasPointers(p.typ.Elem()) {
			for key, elem := range p.entries {
				w.value(p.typ.Key(), key, p)
				w.value(p.typ.Elem(), elem, p)
			}
		}
	}
}

func (w *walk) values(t reflect.Type, address unsafe.Pointer, count int, from part) {
	for i := 0; i < count && layout.HasPointers(t); i++ {
		w.value(t, unsafe.Add(address, uintptr(i)*t.Size()), from)
	}
}

// value follows the references in the value at p.
func (w *walk) value(t reflect.Type, p unsafe.Pointer, from part) {
	if !layout.HasPointers(t) || constants[t] {
		return
	}
	word := *(*unsafe.Pointer)(p)
	switch t.Kind() {
	case reflect.Pointer:
		w.follow(place{t.Elem(), word, 1}, from)
	case reflect.Slice:
		w.follow(place{t.Elem(), word, (*layout.Slice)(p).Cap}, from)
	case reflect.Map:
		w.follow(place{t, word, wholeMap}, from)
	case reflect.Array:
		w.values(t.Elem(), p, t.Len(), from)
	case reflect.Struct:
		w.fields(t, p, from)
	case reflect.Interface:
		w.dynamic(t, (*layout.Interface)(p), from)
	case reflect.Func:
		if word != nil && w.entersFuncs && w.isNew(place{t, word, 1}) {
			if literal, env := rt.Literal(word); literal != nil {
				w.function(literal, env)
			}
		}
	}
}

func (w *walk) follow(to place, from part) {
	isSealed := effects.IsSealed(to.typ.PkgPath())
	if w.entersSealed || !isSealed {
		w.reach(part{to, from.variable, isSealed || from.isSealed && to.typ.PkgPath() == ""})
	}
}

func (w *walk) fields(t reflect.Type, p unsafe.Pointer, from part) {
	from.isSealed = effects.IsSealed(t.PkgPath())
	if isBusy(t) || from.isSealed && !w.entersSealed {
		return
	}
	if pointer := layout.PointerInAtomic(t); pointer != nil {
		w.value(pointer, p, from)
		return
	}
	for field := range t.Fields() {
		w.value(field.Type, unsafe.Add(p, field.Offset), from)
	}
}

// dynamic follows the value in an interface. The value itself cannot be written.
func (w *walk) dynamic(t reflect.Type, x *layout.Interface, from part) {
	if x.Tab == nil {
		return
	}
	held := layout.TypeAt(layout.DynamicType(x.Tab, layout.Word(t)))
	from.isSealed = false
	if layout.IsDirect(held) {
		w.value(held, unsafe.Pointer(&x.Data), from)
	} else {
		w.value(held, x.Data, from)
	}
}

// function reaches the variables outside a function that it uses.
func (w *walk) function(fn *ir.Func, env []unsafe.Pointer) {
	fn = cmp.Or(fn.Original, fn)
	addressUses := fn.Uses()
	for in := range fn.Instrs {
		if in.Op == ir.Load && w.forWrites {
			addressUses[in.Args[0]]--
		}
	}
	for r, reg := range fn.Regs {
		var address unsafe.Pointer
		switch {
		case r < len(env):
			address = env[r]
		case reg.Const != nil && reg.Name != "" && reg.Type.Kind() == reflect.Pointer:
			address = *(*unsafe.Pointer)(reg.Const)
		}
		if address == nil {
			continue
		}
		variable := part{place: place{reg.Type.Elem(), address, 1}, variable: reg.Name}
		if addressUses[r] > 0 {
			w.reach(variable)
		} else {
			w.value(variable.typ, address, variable)
		}
	}
}
