// Package shared finds the memory that variables lead to, and tells which variable an address belongs to.
//
//	var set shared.Set
//	set.Add("table", reflect.TypeOf(table), unsafe.Pointer(&table))
//	set.Find(unsafe.Pointer(&table[3]), 8) // "table", true
//
// A set stays right for as long as nothing in it is written, because no other memory can become reachable
// from its variables without such a write.
package shared

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"sort"
	"sync/atomic"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// A Set holds memory. A map counts as the one byte that its word points to. The zero Set is empty.
// One goroutine may add to a set while others search it.
type Set struct {
	// ForWrites leaves out a captured variable whose function only loads it. What the variable leads to stays in.
	ForWrites bool
	// SkipsSealed leaves out what only the simulators' own types lead to.
	SkipsSealed bool

	blocks atomic.Pointer[[]block] // in order, and with no overlap
	seen   map[place]bool
	parts  []part
}

// A block is some bytes that belong to a variable.
type block struct {
	start    unsafe.Pointer
	size     uintptr
	variable string
}

func (b block) end() uintptr { return uintptr(b.start) + b.size }

// Add adds a variable of type t, and all that it leads to.
func (s *Set) Add(name string, t reflect.Type, address unsafe.Pointer) {
	s.grow(func(w *walk) { w.reach(part{place: place{t, address, 1}, variable: name}) })
}

// AddValues adds all that the values lead to.
func (s *Set) AddValues(values ...any) {
	s.grow(func(w *walk) {
		for i := range values {
			w.value(reflect.TypeFor[any](), unsafe.Pointer(&values[i]), part{})
		}
	})
}

// AddUsedBy adds the variables at the top level that a function uses, and those that it has captured in env.
func (s *Set) AddUsedBy(fn *ir.Func, env []unsafe.Pointer) {
	s.grow(func(w *walk) { w.function(fn, env) })
}

func (s *Set) grow(begin func(*walk)) {
	if s.seen == nil {
		s.seen = map[place]bool{}
	}
	var added []block
	w := walk{seen: s.seen, forWrites: s.ForWrites, entersSealed: !s.SkipsSealed, entersFuncs: true}
	w.found = func(p part) {
		added = append(added, block{p.address, p.size(), p.variable})
		s.parts = append(s.parts, p)
	}
	begin(&w)
	w.finish()
	if len(added) > 0 {
		s.blocks.Store(new(disjoint(slices.Concat(s.all(), added))))
	}
}

func (s *Set) all() []block {
	if blocks := s.blocks.Load(); blocks != nil {
		return *blocks
	}
	return nil
}

// disjoint sorts the blocks, and joins those that overlap.
func disjoint(blocks []block) []block {
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(uintptr(a.start), uintptr(b.start)) })
	joined := blocks[:1]
	for _, b := range blocks[1:] {
		last := &joined[len(joined)-1]
		if uintptr(b.start) >= last.end() {
			joined = append(joined, b)
			continue
		}
		last.size = max(last.end(), b.end()) - uintptr(last.start)
		last.variable = cmp.Or(last.variable, b.variable)
	}
	return joined
}

// IsEmpty reports whether the set holds no memory.
func (s *Set) IsEmpty() bool { return s.blocks.Load() == nil }

// Find reports whether the set holds any of the bytes. It names the variable that leads to them, if that has a name.
func (s *Set) Find(address unsafe.Pointer, size uintptr) (variable string, ok bool) {
	blocks, start := s.all(), uintptr(address)
	i := sort.Search(len(blocks), func(i int) bool { return blocks[i].end() > start })
	if size == 0 || i == len(blocks) || uintptr(blocks[i].start) >= start+size {
		return "", false
	}
	return blocks[i].variable, true
}

// Save copies all the memory of the set. The result puts it back, and names a variable that had changed, if any had.
func (s *Set) Save() (restore func() (variable string, hasChanged bool)) {
	images, copies := make([]Image, len(s.parts)), make([]func(), len(s.parts))
	for i, p := range s.parts {
		images[i], copies[i] = Image{p.variable, p.place, p.contents()}, p.save()
	}
	return func() (variable string, hasChanged bool) {
		for i, image := range images {
			if image.HasChanged() {
				variable, hasChanged = cmp.Or(variable, image.Variable), true
				copies[i]()
			}
		}
		return variable, hasChanged
	}
}

// save returns a function that gives the place its present contents again.
func (p place) save() (restore func()) {
	if !p.isMap() {
		live := reflect.SliceAt(p.typ, p.address, p.count)
		saved := reflect.MakeSlice(live.Type(), p.count, p.count)
		reflect.Copy(saved, live)
		return func() { reflect.Copy(live, saved) }
	}
	live := reflect.NewAt(p.typ, unsafe.Pointer(&p.address)).Elem()
	saved := reflect.ValueOf(layout.CloneMap(live.Interface()))
	return func() {
		live.Clear()
		for key, elem := range saved.Seq2() {
			live.SetMapIndex(key, elem)
		}
	}
}

// An Image is a copy of some memory of a set, which tells later whether that memory has changed.
type Image struct {
	Variable string

	place
	bytes []byte
}

// Images copies the memory of the set that a value of type t leads to, as far as a library function could follow it.
func (s *Set) Images(t reflect.Type, value unsafe.Pointer) (images []Image) {
	if s.IsEmpty() {
		return nil
	}
	w := walk{seen: map[place]bool{}}
	w.found = func(p part) {
		if variable, ok := s.Find(p.address, p.size()); ok {
			images = append(images, Image{variable, p.place, p.contents()})
		}
	}
	w.value(t, value, part{})
	w.finish()
	return images
}

// HasChanged reports whether the memory differs from the image.
func (i Image) HasChanged() bool { return !bytes.Equal(i.contents(), i.bytes) }

// contents returns a copy of the bytes, or of a map's entries in a fixed order.
func (p place) contents() []byte {
	if !p.isMap() {
		return bytes.Clone(bytesAt(p.address, p.size()))
	}
	var entries [][]byte
	for key, elem := range p.entries {
		entries = append(entries, slices.Concat(bytesAt(key, p.typ.Key().Size()), bytesAt(elem, p.typ.Elem().Size())))
	}
	slices.SortFunc(entries, bytes.Compare)
	return slices.Concat(entries...)
}

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// entries iterates over the addresses of a map's keys and elements.
func (p place) entries(yield func(key, elem unsafe.Pointer) bool) {
	var cursor layout.MapCursor
	for {
		key, elem := layout.MapNext(layout.Word(p.typ), p.address, &cursor)
		if key == nil || !yield(key, elem) {
			return
		}
	}
}
