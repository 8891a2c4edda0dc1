package control

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/ir"
	"github.com/gophernb/gophernb/dsl/layout"
)

// A Site is an operation in the source.
type Site struct {
	// Name is the operand as the user wrote it, such as "account.balance".
	Name string
	// Type is that of the variable, the element, or the map.
	Type reflect.Type
	// Position returns where the operation is. It is nil for one that is in no cell.
	Position func() ir.Position

	size uintptr
	word unsafe.Pointer // of Type, if it has pointers
	zero unsafe.Pointer

	askedIn uint64 // the run in which isRacy was found
	isRacy  bool
}

// NewSite describes an operation on a value of type t, which may be nil.
func NewSite(name string, t reflect.Type) *Site {
	s := &Site{Name: name, Type: t}
	if t != nil {
		s.size = t.Size()
		if layout.HasPointers(t) {
			s.word = layout.Word(t)
		}
	}
	return s
}

// like returns a site with the name and the position of s, for values of another type.
func (s *Site) like(t reflect.Type) *Site {
	other := NewSite(s.Name, t)
	other.Position = s.Position
	return other
}

// zeroValue returns the address of a zero value of the site's type.
func (s *Site) zeroValue() unsafe.Pointer {
	if s.zero == nil {
		s.zero = reflect.New(s.Type).UnsafePointer()
	}
	return s.zero
}

// A kind says how memory is accessed.
type kind uint8

const (
	writing    kind = 1 << iota
	atomically      // such accesses never race with each other
	presumably      // a library could reach the memory, and may not have read it
	strictly        // a library makes the access, which cannot become an event, so a race is never allowed
)

// An access is one use of some bytes of a word.
type access struct {
	goroutine ID
	time      uint32 // by that goroutine's clock
	bytes     uint8  // a bit for each
	kind      kind
	number    int32 // among the accesses of the run
	site      *Site
}

// A word is what is known of eight bytes of memory in one run.
type word struct {
	address  unsafe.Pointer // keeps the memory from being used again
	saved    uint8          // the bytes that are in the undo log
	accesses []access
	objects  [2]*object // the locks and the like that begin in each half
}

// memory finds the words by their addresses, and keeps the undo log.
type memory struct {
	run   uint64
	slots []slot // a hash table whose entries from earlier runs are free
	words []*word
	used  int
	// most, if it is not zero, is how many words there may be. KeepsWrites turns the undo log off. See [Grading].
	most        int
	keepsWrites bool
	accesses    int32
	sites       int // that IsRacy was asked about
	log         []saving
	maps        []savedMap
	ranks       map[unsafe.Pointer]int // of the pointers that have become keys
}

type slot struct {
	key  uintptr
	run  uint64
	word *word
}

// A saving is an entry of the undo log. A small value without pointers is kept in the entry itself.
type saving struct {
	address unsafe.Pointer
	size    uintptr
	small   [16]byte
	large   reflect.Value // a slice
}

// runs counts the runs of all runtimes, because sites outlive them.
var runs uint64

func (m *memory) reset() {
	runs++
	m.run = runs
	m.used, m.accesses, m.sites = 0, 0, 0
	clear(m.ranks)
	if m.slots == nil {
		m.slots = make([]slot, 256)
	}
}

func (m *memory) slotFor(key uintptr) *slot {
	mask := uint64(len(m.slots) - 1)
	for i := uint64(key) * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		if s := &m.slots[i&mask]; s.run != m.run || s.key == key {
			return s
		}
	}
}

// wordAt returns the word that holds the byte at p.
func (m *memory) wordAt(p unsafe.Pointer) *word {
	key := uintptr(p) / 8
	s := m.slotFor(key)
	if s.run == m.run {
		return s.word
	}
	if m.used == m.most && m.most > 0 {
		m.forget()
		s = m.slotFor(key)
	}
	if m.used == len(m.words) {
		m.words = append(m.words, new(word))
	}
	w := m.words[m.used]
	m.used++
	*w = word{address: p, accesses: w.accesses[:0]}
	*s = slot{key, m.run, w}
	if 2*m.used > len(m.slots) {
		m.slots = make([]slot, 4*len(m.slots))
		for _, w := range m.words[:m.used] {
			*m.slotFor(uintptr(w.address) / 8) = slot{uintptr(w.address) / 8, m.run, w}
		}
	}
	return w
}

// save logs n values of the site's type at p.
func (m *memory) save(p unsafe.Pointer, site *Site, n int) {
	if m.keepsWrites {
		return
	}
	s := saving{address: p, size: site.size * uintptr(n)}
	if site.word == nil && s.size <= uintptr(len(s.small)) {
		copy(s.small[:], bytesAt(p, s.size))
	} else {
		s.large = reflect.MakeSlice(reflect.SliceOf(site.Type), n, n)
		reflect.Copy(s.large, reflect.SliceAt(site.Type, p, n))
	}
	m.log = append(m.log, s)
}

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// restore writes nothing to memory that has not changed, since what a library was given may be read-only.
func (s *saving) restore() {
	now := bytesAt(s.address, s.size)
	switch {
	case !s.large.IsValid():
		if !bytes.Equal(now, s.small[:s.size]) {
			copy(now, s.small[:])
		}
	case !bytes.Equal(now, bytesAt(s.large.UnsafePointer(), s.size)):
		reflect.Copy(reflect.SliceAt(s.large.Type().Elem(), s.address, s.large.Len()), s.large)
	}
}

// undo puts back all that the run has written.
func (m *memory) undo() {
	for i := len(m.log) - 1; i >= 0; i-- {
		m.log[i].restore()
	}
	for _, saved := range slices.Backward(m.maps) {
		saved.restore()
	}
	clear(m.log)
	clear(m.maps)
	m.log, m.maps = m.log[:0], m.maps[:0]
}

// Read precedes a load from memory that may be shared.
func Read(p unsafe.Pointer, site *Site) { active.current.access(p, site, 1, 0) }

// Write precedes a store to such memory.
func Write(p unsafe.Pointer, site *Site) { active.current.access(p, site, 1, writing) }

// ReadAll precedes a read of a slice's elements.
func ReadAll(s layout.Slice, site *Site) { active.current.access(s.Data, site, s.Len, 0) }

// WriteAll precedes a write of a slice's elements.
func WriteAll(s layout.Slice, site *Site) { active.current.access(s.Data, site, s.Len, writing) }

// Append precedes the appending of n elements.
func Append(s layout.Slice, n int, site *Site) {
	switch {
	case n == 0:
	case s.Len+n > s.Cap:
		ReadAll(s, site)
	default:
		active.current.access(unsafe.Add(s.Data, uintptr(s.Len)*site.size), site, n, writing)
	}
}

// Copy precedes a copy of up to n elements. The source is nil if it is a string.
func Copy(to, from layout.Slice, n int, toSite, fromSite *Site) {
	g := active.current
	g.access(from.Data, fromSite, min(n, to.Len), 0)
	g.access(to.Data, toSite, min(n, to.Len), writing)
}

// access notes a plain access to n values at p.
func (g *goroutine) access(p unsafe.Pointer, site *Site, n int, k kind) {
	size := site.size * uintptr(n)
	if uintptr(p) < firstPage || size == 0 { // The instruction itself panics on a nil pointer.
		return
	}
	if g.IsRacy != nil && g.isRacy(site) {
		g.takeTurnOn(p, size, site, k)
	} else if g.Narrate && slices.Contains(g.Raced, site) {
		g.narrateRacy(p, size, site, k)
	}
	if g.check(p, size, site, k) {
		g.memory.save(p, site, n)
	}
	if k&writing != 0 {
		g.change()
	}
}

const firstPage = 4096

// check looks for a race on each word of an access. It reports whether a write has bytes that the undo log lacks.
func (g *goroutine) check(p unsafe.Pointer, size uintptr, site *Site, k kind) (mustSave bool) {
	if g.guard != nil {
		g.guardAccess(p, size, site, k)
	}
	if g.isAlone() {
		return false
	}
	g.memory.accesses++
	a := access{goroutine: g.id, time: g.clock[g.id], kind: k, number: g.memory.accesses, site: site}
	if g.Narrate {
		g.narrateAccess(p, a)
	}
	g.work(int(size / 8))
	for done := uintptr(0); done < size; {
		at := unsafe.Add(p, done)
		offset := uintptr(at) % 8
		n := min(8-offset, size-done)
		a.bytes = uint8((1<<n - 1) << offset)
		w := g.memory.wordAt(at)
		g.record(w, &a)
		if k == writing {
			w.forgetSyncMaps()
		}
		if k&writing != 0 {
			mustSave = mustSave || a.bytes&^w.saved != 0
			w.saved |= a.bytes
		}
		done += n
	}
	return mustSave && !g.memory.keepsWrites
}

// record adds an access to a word, and drops the earlier ones that it stands for.
func (g *goroutine) record(w *word, a *access) {
	kept, isNew := 0, true
	for i := range w.accesses {
		old := &w.accesses[i]
		isOrdered := g.hasSeen(old.goroutine, old.time)
		conflicts := old.bytes&a.bytes != 0 && (old.kind|a.kind)&writing != 0 && old.kind&a.kind&atomically == 0
		if conflicts && !isOrdered && !g.hasEnded {
			g.raced(*old, *a)
		}
		if isOrdered && a.covers(old) {
			continue
		}
		if old.goroutine == a.goroutine && !isOrdered && old.covers(a) {
			isNew = false // An earlier task stands for it; see tasks.go.
		}
		if kept < i {
			w.accesses[kept] = *old
		}
		kept++
	}
	w.accesses = w.accesses[:kept]
	if isNew {
		w.accesses = append(w.accesses, *a)
	}
}

// covers reports whether whatever would race with an earlier access would also race with a.
func (a *access) covers(old *access) bool {
	const weaker = atomically | presumably
	return old.bytes&^a.bytes == 0 && old.kind&writing <= a.kind&writing && a.kind&weaker&^old.kind == 0
}

func (g *goroutine) raced(first, second access) {
	both := first.kind | second.kind
	if g.isLenient() && both&presumably != 0 {
		return
	}
	if g.IsRacy != nil && both&(strictly|presumably) == 0 {
		for _, a := range []access{first, second} {
			if a.kind&atomically == 0 && !a.site.isRacy && !slices.Contains(g.result.Racy, a.site) {
				g.result.Racy = append(g.result.Racy, a.site)
			}
		}
		return
	}
	g.result.Race = [2]int{int(first.number), int(second.number)}
	problem := DataRace
	if both&presumably != 0 {
		problem = Unseen
	}
	if g.process != nil {
		g.end(problem, "data race: one goroutine "+first.describe()+" and another "+second.describe()+
			", and nothing orders the two")
	}
	g.end(problem, g.describeRace(problem))
	panic(abandon)
}

// describe says what an access did and where, as far as its site knows.
func (a access) describe() string {
	text := "reads "
	if a.kind&writing != 0 {
		text = "writes "
	}
	text += cmp.Or(a.site.Name, "a variable")
	if a.site.Position != nil {
		at := a.site.Position()
		text += Place{Cell: at.Cell, Line: at.Line}.Suffix()
	}
	return text
}

func (g *goroutine) isRacy(site *Site) bool {
	if site.askedIn != g.memory.run {
		site.askedIn = g.memory.run
		site.isRacy = g.IsRacy(site, g.memory.sites)
		g.memory.sites++
	}
	return site.isRacy
}

// takeTurnOn makes an event of an access that is known to race.
func (g *goroutine) takeTurnOn(p unsafe.Pointer, size uintptr, site *Site, k kind) {
	var objects []*object
	for done := uintptr(0); done < size; done += 4 - (uintptr(p)+done)%4 {
		objects = append(objects, g.objectAt(unsafe.Add(p, done)))
	}
	g.turn()
	mode := Reads
	if k&writing != 0 {
		mode = Writes
	}
	for _, o := range objects {
		g.use(o.id, mode)
	}
	if g.Narrate {
		g.narrateRacy(p, size, site, k)
	}
}
