package control

import (
	"reflect"
	"unsafe"
)

// An object is the model of a lock, a WaitGroup, a Cond, an atomic variable or a channel, in one run.
type object struct {
	id      int32 // for [Use]; the next two numbers are its too
	address unsafe.Pointer
	name    string // in a story
	isSaved bool

	last    stamp   // of the last Unlock or store
	stamps  []stamp // of the operations since then that commute
	waiters []waiter

	isLocked bool
	readers  int
	tokens   []token // of a WaitGroup
	waits    []token // likewise

	model any // the rest of a channel, a sync.Map or a sync.Pool
}

type waiter struct {
	*goroutine
	isWriter bool
}

// numbersPerObject is how many numbers an object has for its parts.
const numbersPerObject = 3

func (r *Runtime) newObject(address unsafe.Pointer) *object {
	if r.process != nil {
		return r.process.objectFor(address)
	}
	if r.objectsMet == len(r.objects) {
		r.objects = append(r.objects, new(object))
	}
	o := r.objects[r.objectsMet]
	*o = object{id: int32(r.objectsMet * numbersPerObject), address: address,
		stamps: o.stamps[:0], waiters: o.waiters[:0], tokens: o.tokens[:0], waits: o.waits[:0]}
	r.objectsMet++
	return o
}

// objectAt returns the object that begins at p. Like the real operation, it panics if p is nil.
func (g *goroutine) objectAt(p unsafe.Pointer) *object {
	if uintptr(p) < firstPage {
		_ = *(*[0]byte)(nil)
	}
	place := &g.memory.wordAt(p).objects[uintptr(p)/4%2]
	if *place == nil {
		if g.guard != nil {
			g.guardAccess(p, 1, nil, writing)
		}
		*place = g.newObject(p)
	}
	if o := *place; g.Narrate && o.name == "" && g.hint != nil && g.hint.Name != "" {
		o.name = g.result.Story.nameObject(p, g.hint)
	}
	g.hint = nil
	return *place
}

// Hint names the operand of the next operation, for stories.
func Hint(site *Site) { active.current.hint = site }

// mirror prepares a write of the model's state into the real variable, where a copy of the variable would find it.
// Such a copy races with the write.
func (g *goroutine) mirror(o *object, site *Site) {
	g.check(o.address, 4, site, writing|atomically)
	g.saveOnce(o, site)
}

// saveOnce puts the object's variable in the undo log.
func (g *goroutine) saveOnce(o *object, site *Site) {
	if !o.isSaved {
		o.isSaved = true
		g.memory.save(o.address, site, 1)
	}
}

func siteFor[T any](name string) *Site { return NewSite(name, reflect.TypeFor[T]()) }

// acquireAll orders g after the object's last operation and those that have commuted since.
func (g *goroutine) acquireAll(o *object) {
	if g.isLenient() {
		g.mergeStamps(o)
	}
	g.acquire(o.last)
	for _, s := range o.stamps {
		g.acquire(s)
	}
}

// unnamed stands in a story for an object that no cell has named.
const unnamed = "something in a library"

// label is the object's name in a story.
func (o *object) label() string {
	if o.name == "" {
		return unnamed
	}
	return o.name
}
