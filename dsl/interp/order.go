package interp

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"reflect"
	"sync"
	"weak"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// An Order settles what Go leaves to chance. A map's keys come by a hash of their values, which is the same
// in every process and as jumbled as Go's own order. Of a select's cases that are ready, a seeded generator picks one.
type Order struct {
	mu      sync.Mutex
	choices rand.PCG
	// An address differs from run to run, so a pointer counts by when it first became a key.
	serials map[weak.Pointer[byte]]uint64
}

// Restart starts the choices among cases again.
func (o *Order) Restart() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.choices.Seed(1, 0)
}

// cases returns the order in which to try n cases.
func (o *Order) cases(n int) []int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return rand.New(&o.choices).Perm(n)
}

func (o *Order) serial(p pointer) uint64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.serials == nil {
		o.serials = map[weak.Pointer[byte]]uint64{}
	}
	key := weak.Make((*byte)(p))
	if o.serials[key] == 0 {
		o.serials[key] = uint64(len(o.serials)) + 1
	}
	return o.serials[key]
}

// hash mixes a key into h.
func (o *Order) hash(h uint64, key reflect.Value) uint64 {
	switch kind := key.Kind(); {
	case key.CanInt():
		return mix(h, uint64(key.Int()))
	case key.CanUint():
		return mix(h, key.Uint())
	case key.CanFloat():
		return mix(h, math.Float64bits(key.Float()))
	case key.CanComplex():
		return mix(mix(h, math.Float64bits(real(key.Complex()))), math.Float64bits(imag(key.Complex())))
	case kind == reflect.Bool && key.Bool():
		return mix(h, 1)
	case kind == reflect.String:
		return mixText(h, key.String())
	case kind == reflect.Pointer || kind == reflect.Chan || kind == reflect.UnsafePointer:
		return mix(h, o.serial(key.UnsafePointer()))
	case kind == reflect.Interface && !key.IsNil():
		return o.hash(mixText(h, key.Elem().Type().String()), key.Elem())
	case kind == reflect.Array:
		for i := range key.Len() {
			h = o.hash(h, key.Index(i))
		}
	case kind == reflect.Struct:
		for i := range key.NumField() {
			h = o.hash(h, key.Field(i))
		}
	}
	return mix(h, 0)
}

func mix(h, x uint64) uint64 { return rand.NewPCG(h, x).Uint64() }

func mixText(h uint64, text string) uint64 {
	for i := range len(text) {
		h = mix(h, uint64(text[i]))
	}
	return mix(h, uint64(len(text)))
}

// An entry is a copy of one of a map's.
type entry struct {
	hash      uint64
	key, elem reflect.Value
}

// entries are those that a range loop has yet to visit. They form a heap, since many a loop wants only the first.
type entries []entry

func (e entries) Len() int           { return len(e) }
func (e entries) Less(i, j int) bool { return e[i].hash < e[j].hash }
func (e entries) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *entries) Push(x any)        { *e = append(*e, x.(entry)) }

func (e *entries) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}

// Range is [sync.Map.Range] in order.
func (o *Order) Range(m *sync.Map, visit func(key, value any) bool) {
	var left entries
	for key := range m.Range {
		key := reflect.ValueOf(&key).Elem()
		heap.Push(&left, entry{hash: o.hash(0, key), key: key})
	}
	for len(left) > 0 {
		key := heap.Pop(&left).(entry).key.Interface()
		if value, ok := m.Load(key); ok && !visit(key, value) {
			return
		}
	}
}

// mapOp returns what takes the place of an op on a map.
func (o *Order) mapOp(in *ir.Instr, t reflect.Type, op func(*activation)) func(*activation) {
	keys, elems := layout.ViewOf(t.Key()), layout.ViewOf(t.Elem())
	switch {
	case in.Op == ir.MapUpdate && t.Key().Kind() != reflect.String && layout.HasPointers(t.Key()):
		return func(a *activation) {
			op(a)
			o.hash(0, keys.At(a.at[in.Args[1]])) // which numbers the key's pointers
		}
	case in.Op != ir.MapNext:
		return op
	}
	maps := layout.ViewOf(t)
	return func(a *activation) {
		m, cursor := maps.At(a.at[in.Args[0]]), *get[**entries](a, in.Args[1]) // a MapCursor has room for a pointer
		if *cursor == nil {
			*cursor = o.entriesOf(m)
		}
		for left := *cursor; len(*left) > 0; {
			e := heap.Pop(left).(entry)
			if e.key.Equal(e.key) { // or else it has a NaN, and can be neither changed nor deleted
				e.elem = m.MapIndex(e.key)
			}
			if e.elem.IsValid() && m.Len() > 0 {
				keys.At(a.at[in.Out[1]]).Set(e.key)
				elems.At(a.at[in.Out[2]]).Set(e.elem)
				*get[bool](a, in.Out[0]) = true
				return
			}
		}
		*get[bool](a, in.Out[0]) = false
	}
}

func (o *Order) entriesOf(m reflect.Value) *entries {
	all, keys := make(entries, 0, m.Len()), reflect.MakeSlice(reflect.SliceOf(m.Type().Key()), m.Len(), m.Len())
	for it := m.MapRange(); len(all) < keys.Len() && it.Next(); {
		e := entry{key: keys.Index(len(all))}
		e.key.SetIterKey(it)
		e.hash = o.hash(0, e.key)
		if !e.key.Equal(e.key) { // It has a NaN, so it cannot be looked up later.
			e.elem = it.Value()
		}
		all = append(all, e)
	}
	heap.Init(&all)
	return &all
}
