package control

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/dsl/layout"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/dsl/typekey"
)

// A library function that has no effects, such as json.Marshal or (*strings.Builder).WriteString, runs as it is.
// It can touch only what its arguments lead to. The runtime counts all of that as read, saves it for the undo log,
// and afterwards counts as written what has changed.

// A Call describes a call of such a function.
type Call struct {
	Name string
	// Formats says that the function reads its arguments as package fmt does. OnlyReads says that it changes nothing.
	Formats, OnlyReads bool
	// IsOurs says that the function belongs to gophernb's own library.
	IsOurs bool
	// IsFromLibrary says that the caller is not from a cell.
	IsFromLibrary bool
	// Copies says that the function follows every reference. LeavesSimulation says that a process must not call it.
	Copies, LeavesSimulation bool
	// UsesExported says that the function follows the exported fields of structs and no others, as package json does.
	UsesExported bool
	// IsShallow says that the function follows no reference in the elements of a slice, as package sort does.
	IsShallow bool
	// UsesErrors says that the function uses an error only through its methods, as package errors does.
	UsesErrors bool
	// Prefix, if it is not zero, is how many elements of a slice the function uses.
	Prefix int

	ignoresText bool // It formats with a verb that calls no String method, such as %d.
}

// A region is memory that a running library function can reach, with its contents when it was last looked at.
type region struct {
	site     *Site
	address  unsafe.Pointer
	contents []byte
	entries  savedMap // if it is a map
}

// BeginCall precedes [Reach] for each argument, and returns the argument for [EndCall].
func BeginCall() int { return len(active.current.regions) }

// Reach notes what the argument at p leads to. The site has its type.
func Reach(p unsafe.Pointer, site *Site, call *Call) {
	if active.ignores(call) {
		active.current.change()
		return
	}
	w := walk{goroutine: active.current, call: call, from: site}
	w.value(p, site.Type, 0, 0)
}

// EndCall follows the call.
func EndCall(mark int) {
	g := active.current
	if mark < len(g.regions) {
		g.settleRegions()
		g.regions = g.regions[:mark]
	}
}

// settleRegions counts as written what has changed in the regions. It is also called when a callback synchronises.
func (g *goroutine) settleRegions() {
	for i := range g.regions {
		r := &g.regions[i]
		if r.entries.m.IsValid() {
			if r.entries.hasChanged() {
				g.check(r.address, 1, r.site, writing|strictly)
				g.change()
			}
			continue
		}
		now := bytesAt(r.address, uintptr(len(r.contents)))
		if bytes.Equal(now, r.contents) {
			continue
		}
		// Which bytes of a pointer change differs from run to run, and the accesses must keep their numbers.
		step := 1
		if r.site.word != nil {
			step = int(unsafe.Sizeof(r.address))
		}
		for j := 0; j < len(now); j += step {
			if !bytes.Equal(now[j:j+step], r.contents[j:j+step]) {
				g.check(unsafe.Add(r.address, j), uintptr(step), r.site, writing|strictly)
			}
		}
		g.change()
	}
	g.refreshRegions()
}

func (g *goroutine) refreshRegions() {
	for i := range g.regions {
		r := &g.regions[i]
		if r.entries.m.IsValid() {
			r.entries = saveMap(r.entries.m)
		} else {
			copy(r.contents, bytesAt(r.address, uintptr(len(r.contents))))
		}
	}
}

func (s savedMap) hasChanged() bool {
	for i, key := range s.keys {
		now := s.m.MapIndex(key)
		if !now.IsValid() || !bytes.Equal(rawBytes(now), rawBytes(s.values[i])) {
			return true
		}
	}
	return s.m.Len() != len(s.keys)
}

func rawBytes(v reflect.Value) []byte { return bytesAt(addressOfCopy(v), v.Type().Size()) }

func addressOfCopy(v reflect.Value) unsafe.Pointer {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p.UnsafePointer()
}

// A walk follows the references in one argument.
type walk struct {
	*goroutine
	call *Call
	from *Site // of the argument or the call
	seen map[place]bool
}

type place struct {
	address unsafe.Pointer
	t       reflect.Type
	n       int
}

// constants are the types whose values look to their users as if they never changed.
var constants = map[reflect.Type]bool{
	reflect.TypeFor[*time.Location]():    true,
	reflect.TypeFor[*regexp.Regexp]():    true,
	reflect.TypeFor[*strings.Replacer](): true,
	reflect.TypeOf(reflect.TypeOf(0)):    true,
	reflect.TypeFor[observedWriter]():    true,
	reflect.TypeFor[observedReader]():    true,
}

// value follows the references in the value at p. Depth counts the references that have led to it.
func (w *walk) value(p unsafe.Pointer, t reflect.Type, depth int, k kind) {
	if !layout.HasPointers(t) || constants[t] || w.call.usesOnlyMethodsOf(t) {
		return
	}
	v := reflect.NewAt(t, p).Elem()
	switch t.Kind() {
	case reflect.Struct:
		w.fields(p, t, depth, k)
	case reflect.Array:
		w.elements(p, t.Elem(), t.Len(), depth, k)
	case reflect.Interface:
		isUsersError := !v.IsNil() && t == reflect.TypeFor[error]() && isUsers(v.Elem().Type())
		if !v.IsNil() && (!isUsersError || !w.call.UsesErrors) {
			w.value(addressOfCopy(v.Elem()), v.Elem().Type(), depth, k)
		}
	case reflect.Pointer:
		w.pointer(v, depth, k)
	case reflect.Slice:
		n, room := v.Len(), v.Cap()
		if w.call.Prefix > 0 {
			n, room = min(n, w.call.Prefix), min(n, w.call.Prefix)
		}
		w.variables(v.UnsafePointer(), t.Elem(), n, room, depth, k)
	case reflect.Map:
		w.entries(v, depth, k)
	case reflect.Func:
		w.function(*(*unsafe.Pointer)(p), k)
	}
}

func (w *walk) pointer(v reflect.Value, depth int, k kind) {
	t := v.Type()
	if v.IsNil() || w.call.Formats && !w.call.printsTarget(t, depth) {
		return
	}
	// The String method of a module's type may take a lock, or read only the fields that never change.
	if w.call.asksForText(t) && !effects.IsStandard(t.Elem().PkgPath()) {
		k = presumably
	}
	w.variables(v.UnsafePointer(), t.Elem(), 1, 1, depth, k)
}

func (w *walk) function(fn unsafe.Pointer, k kind) {
	mayBeCalled := fn != nil && !w.call.OnlyReads && k == 0
	if mayBeCalled && !w.isLenient() && isUnobserved(fn) {
		w.unseen("gives %s a value that holds a function from before the run", w.call.Name)
	}
}

// isUnobserved reports whether a func value leads to code of a cell that would run without being observed.
func isUnobserved(fn unsafe.Pointer) bool {
	literal, _ := rt.Literal(fn)
	return literal != nil && literal.Original == nil
}

func (w *walk) fields(p unsafe.Pointer, t reflect.Type, depth int, k kind) {
	isOwn := isUsers(t)
	for i := range t.NumField() {
		field := t.Field(i)
		if isOwn && w.call.UsesExported {
			if isExported(field) {
				w.value(unsafe.Add(p, field.Offset), field.Type, depth, k)
			}
			continue
		}
		if !w.call.Formats && !isOwn && synchronises(field.Type) {
			if w.isLenient() {
				return
			}
			w.unseen("gives %s a value of type %s, which synchronises or reaches outside the program,", w.call.Name, t)
		}
		fieldKind := k
		if isOwn && !w.call.Formats && !w.call.Copies {
			fieldKind = presumably // The library may or may not follow a reference in the user's own type.
		}
		w.value(unsafe.Add(p, field.Offset), field.Type, depth, fieldKind)
	}
}

func (w *walk) elements(p unsafe.Pointer, t reflect.Type, n, depth int, k kind) {
	if w.call.IsShallow && isUsers(t) {
		return
	}
	if depth > 0 && t.Kind() == reflect.Pointer && !w.call.Formats && !w.call.Copies && !w.call.UsesExported {
		k = presumably
	}
	for i := 0; i < n && layout.HasPointers(t); i++ {
		w.value(unsafe.Add(p, uintptr(i)*t.Size()), t, depth, k)
	}
}

// variables notes that the function reads n values at p, and may write as many as room.
func (w *walk) variables(p unsafe.Pointer, t reflect.Type, n, room, depth int, k kind) {
	leadsToSimulator := w.process != nil && !w.call.Copies && effects.InLibrary(t.PkgPath())
	if room == 0 || t.Size() == 0 || leadsToSimulator || !w.isNew(place{p, t, n}) {
		return
	}
	if w.call.UsesExported && t.Kind() == reflect.Struct && isUsers(t) {
		w.exportedVariables(p, t, n, depth, k)
		return
	}
	site := w.from.like(t)
	w.check(p, uintptr(n)*t.Size(), site, k|strictly)
	if !w.call.OnlyReads {
		w.memory.save(p, site, room)
		contents := bytes.Clone(bytesAt(p, uintptr(room)*t.Size()))
		w.regions = append(w.regions, region{site: site, address: p, contents: contents})
	}
	// The operands of a variadic function are its arguments too.
	if depth > 0 || t.Kind() != reflect.Interface {
		depth++
	}
	w.elements(p, t, n, depth, k)
}

// exportedVariables is variables for the exported fields of n structs.
func (w *walk) exportedVariables(p unsafe.Pointer, t reflect.Type, n, depth int, k kind) {
	for field := range t.Fields() {
		for i := 0; i < n && isExported(field); i++ {
			w.variables(unsafe.Add(p, uintptr(i)*t.Size()+field.Offset), field.Type, 1, 1, depth, k)
		}
	}
}

// isExported reports whether an encoder may use a field. An embedded lock has no exported fields of its own.
func isExported(field reflect.StructField) bool {
	return (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" && !synchronises(field.Type)
}

func (w *walk) entries(m reflect.Value, depth int, k kind) {
	if m.IsNil() || !w.isNew(place{m.UnsafePointer(), m.Type(), 0}) {
		return
	}
	site := w.from.like(m.Type())
	w.check(m.UnsafePointer(), 1, site, k|strictly)
	saved := saveMap(mapAt(m.UnsafePointer(), m.Type()))
	if !w.call.OnlyReads {
		if !w.memory.keepsWrites {
			w.memory.maps = append(w.memory.maps, saved)
		}
		w.regions = append(w.regions, region{site: site, address: m.UnsafePointer(), entries: saved})
	}
	if !layout.HasPointers(m.Type().Elem()) {
		return
	}
	order := make([]int, len(saved.keys)) // It is fixed, so that the accesses have the same numbers in every run.
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return w.memory.compareKeys(saved.keys[i], saved.keys[j]) })
	for _, i := range order {
		value := saved.values[i]
		w.value(addressOfCopy(value), value.Type(), depth+1, k)
	}
}

func (w *walk) isNew(p place) bool {
	if w.seen[p] {
		return false
	}
	if w.seen == nil {
		w.seen = map[place]bool{}
	}
	w.seen[p] = true
	return true
}

// isUsers reports whether t is, or points to, a type from a cell or one that has no name.
func isUsers(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath() == "" || t.PkgPath() == typekey.SessionPath
}

func synchronises(field reflect.Type) bool {
	path := field.PkgPath()
	return field.Kind() == reflect.Chan || path == "sync" || path == "sync/atomic" || path == "internal/poll"
}

// asksForText reports whether the function would call the Format, String or Error method of a value of type t.
func (c *Call) asksForText(t reflect.Type) bool {
	if !c.Formats {
		return false
	}
	hasText := t.Implements(reflect.TypeFor[error]()) || t.Implements(reflect.TypeFor[fmt.Stringer]())
	return hasText && !c.ignoresText || t.Implements(reflect.TypeFor[fmt.Formatter]())
}

// usesOnlyMethodsOf reports whether the function leaves values of type t to methods from a cell, which are observed.
func (c *Call) usesOnlyMethodsOf(t reflect.Type) bool {
	switch {
	case t.Kind() == reflect.Interface:
		return false
	case !isUsers(t): // A context prints only what never changes.
		return c.Formats && !c.ignoresText && t.Implements(reflect.TypeFor[context.Context]())
	case c.Formats:
		return c.asksForText(t)
	case c.UsesExported:
		return t.Implements(reflect.TypeFor[json.Marshaler]())
	}
	return false
}

// printsTarget reports whether package fmt would print what a pointer points to, and not its address.
func (c *Call) printsTarget(t reflect.Type, depth int) bool {
	switch t.Elem().Kind() {
	case reflect.Struct, reflect.Array, reflect.Slice, reflect.Map:
		return depth == 0 || c.asksForText(t)
	}
	return false
}
