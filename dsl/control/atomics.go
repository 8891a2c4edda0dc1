package control

import (
	"bytes"
	"reflect"
	"unsafe"
)

// An AtomicKind says what an operation of package sync/atomic does.
type AtomicKind = int

// The kinds of atomic operation.
const (
	AtomicLoad   AtomicKind = iota
	AtomicStore             // and any other write whose result is not used, except an addition
	AtomicUpdate            // a read and a write in one
	AtomicCount             // an addition whose result is not used, which commutes with others
)

// An atomicAccess is the atomic operation that a goroutine is in.
type atomicAccess struct {
	*object
	site   *Site
	kind   AtomicKind
	before [16]byte
}

// BeginAtomic precedes the real operation on the variable at p.
func BeginAtomic(p unsafe.Pointer, kind AtomicKind, site *Site) {
	g := active.current
	if site.Name != "" {
		g.hint = site
	}
	o := g.objectAt(p)
	g.turn()
	g.atomic = atomicAccess{object: o, site: site, kind: kind}
	copy(g.atomic.before[:], bytesAt(p, site.size))
	if kind == AtomicLoad || kind == AtomicUpdate {
		g.acquireAll(o)
	}
	if kind == AtomicLoad {
		g.check(p, site.size, site, atomically)
	} else if g.check(p, site.size, site, atomically|writing) || !o.isSaved {
		o.isSaved = true
		g.memory.save(p, site, 1)
	}
}

// EndAtomic follows the real operation.
func EndAtomic() {
	g := active.current
	a := &g.atomic
	hasChanged := !bytes.Equal(a.before[:a.site.size], bytesAt(a.address, a.site.size))
	if g.Narrate {
		g.narrateAtomic(hasChanged)
	}
	if hasChanged {
		g.change()
	}
	switch {
	case a.kind == AtomicCount:
		g.use(a.id, Commutes)
		a.stamps = append(a.stamps, g.release())
		if g.isLenient() {
			g.mergeStamps(a.object)
		}
	case a.kind == AtomicLoad:
		g.use(a.id, Reads)
	case hasChanged || a.kind == AtomicStore:
		g.use(a.id, Writes)
		a.last, a.stamps = g.release(), a.stamps[:0]
	default: // A compare-and-swap that has failed has only read.
		g.use(a.id, Reads)
	}
}

func (g *goroutine) narrateAtomic(hasChanged bool) {
	a := &g.atomic
	value := reflect.NewAt(a.site.Type, a.address).Elem()
	if value.Kind() == reflect.Struct { // such as atomic.Int64, whose last field holds the value
		value = value.Field(value.NumField() - 1)
	}
	text := valueText(value)
	if a.site.Type.Name() == "Bool" {
		text = valueText(reflect.ValueOf(!value.IsZero()))
	}
	switch isWrite := hasChanged || a.kind == AtomicStore; {
	case isWrite && text != "":
		g.narrate("sets " + a.label() + " to " + text)
	case isWrite:
		g.narrate("sets " + a.label())
	case text != "":
		g.narrate("reads " + text + " from " + a.label())
	default:
		g.narrate("reads " + a.label())
	}
}
