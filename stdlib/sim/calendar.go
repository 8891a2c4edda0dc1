package sim

import "math/bits"

// An entry is a message in flight or a pending timer.
type entry struct {
	value  any
	from   int    // the sender's id, or the timer's serial number
	to     int32  // the receiver's index, or the timer's slot
	serial uint32 // the low bits of the message's serial number
}

// A calendar hands out entries by time, and within one time in the order that they came.
// Those due soon sit in a wheel with a bucket for each time, at O(1) each; the others wait in a heap.
type calendar struct {
	len      int
	wheel    []bucket // its length is a power of two
	occupied []uint64 // a bit for each bucket
	far      []farEntry
	farCount int

	spare  *chunk
	lent   *chunk // holds what take last returned
	single [1]entry
}

// A bucket is a list of chunks, which are reused, so that memory follows the number of entries pending.
type bucket struct {
	head, tail *chunk
	free       uint // places left in the tail; the other chunks are full
}

type chunk struct {
	next    *chunk
	entries [chunkSize]entry
}

type farEntry struct {
	at, order int
	entry
}

const (
	chunkSize = 35 // a chunk of a power of two in bytes would crowd the tails into a few cache sets
	maxWheel  = 1 << 12
)

// newCalendar makes a calendar whose wheel, within bounds, takes delays up to horizon.
func newCalendar(horizon int) calendar {
	size := 1 << bits.Len(uint(min(horizon, maxWheel-1)))
	return calendar{wheel: make([]bucket, size), occupied: make([]uint64, (size+63)/64)}
}

// addQuickly is the common case of add, small enough to be inlined. It returns nil in any other case.
func (q *calendar) addQuickly(now, at int) *entry {
	b := &q.wheel[at&(len(q.wheel)-1)]
	i := chunkSize - b.free
	if at-now >= len(q.wheel) || i >= chunkSize {
		return nil
	}
	b.free--
	q.len++
	return &b.tail.entries[i]
}

// add returns the place for an entry due at the given time. The caller fills it at once.
func (q *calendar) add(now, at int) *entry {
	if x := q.addQuickly(now, at); x != nil {
		return x
	}
	q.len++
	if at-now >= len(q.wheel) {
		return q.addFar(at)
	}
	c := q.spare
	if c == nil {
		c = new(chunk)
	}
	q.spare, c.next = c.next, nil
	i := at & (len(q.wheel) - 1)
	b := &q.wheel[i]
	if b.tail == nil {
		b.head = c
		q.occupied[i/64] |= 1 << (i % 64)
	} else {
		b.tail.next = c
	}
	b.tail, b.free = c, chunkSize-1
	return &c.entries[0]
}

// next returns the time of the earliest entry, or Never if there is none.
func (q *calendar) next(now int) int {
	at := Never
	if len(q.far) > 0 {
		at = q.far[0].at
	}
	if q.len == len(q.far) {
		return at
	}
	mask := len(q.wheel) - 1
	w := now & mask / 64
	word := q.occupied[w] &^ (1<<(now&mask%64) - 1)
	for word == 0 {
		w = (w + 1) & (len(q.occupied) - 1)
		word = q.occupied[w]
	}
	return min(at, now+(w*64+bits.TrailingZeros64(word)-now)&mask)
}

// take removes some of the entries due now, which are valid until its next call. At the end it returns none.
func (q *calendar) take(now int) []entry {
	if c := q.lent; c != nil {
		q.lent, q.spare, c.next = nil, c, q.spare
	}
	if q.len == 0 {
		return nil
	}
	// An entry in the heap was added before any in the wheel that is due at the same time.
	if len(q.far) > 0 && q.far[0].at == now {
		q.len--
		q.single[0] = q.takeFar()
		return q.single[:]
	}
	i := now & (len(q.wheel) - 1)
	b := &q.wheel[i]
	c := b.head
	if c == nil {
		return nil
	}
	n := chunkSize
	b.head = c.next
	if b.head == nil {
		n -= int(b.free)
		*b = bucket{}
		q.occupied[i/64] &^= 1 << (i % 64)
	}
	q.lent = c
	q.len -= n
	return c.entries[:n]
}

func (a *farEntry) before(b *farEntry) bool { return a.at < b.at || a.at == b.at && a.order < b.order }

func (q *calendar) addFar(at int) *entry {
	q.farCount++
	x := farEntry{at: at, order: q.farCount}
	q.far = appendDoubling(q.far, x)
	i := len(q.far) - 1
	for ; i > 0 && x.before(&q.far[(i-1)/2]); i = (i - 1) / 2 {
		q.far[i] = q.far[(i-1)/2]
	}
	q.far[i] = x
	return &q.far[i].entry
}

func (q *calendar) takeFar() entry {
	n := len(q.far) - 1
	first, x := q.far[0].entry, q.far[n]
	q.far = q.far[:n]
	if n > 0 {
		q.sink(0, x)
	}
	return first
}

// sink puts x at place i of the heap, or as far below it as it belongs.
func (q *calendar) sink(i int, x farEntry) {
	n := len(q.far)
	for child := 2*i + 1; child < n; child = 2*i + 1 {
		if child+1 < n && q.far[child+1].before(&q.far[child]) {
			child++
		}
		if !q.far[child].before(&x) {
			break
		}
		q.far[i], i = q.far[child], child
	}
	q.far[i] = x
}

// purge removes the dead entries from the heap, where they might otherwise stay for ever.
func (q *calendar) purge(dead func(*entry) bool) {
	kept := q.far[:0]
	for i := range q.far {
		if !dead(&q.far[i].entry) {
			kept = append(kept, q.far[i])
		}
	}
	q.len -= len(q.far) - len(kept)
	q.far = kept
	for i := len(kept)/2 - 1; i >= 0; i-- {
		q.sink(i, kept[i])
	}
}

// appendDoubling is append for a slice that may get long, where append's small steps would leave much garbage.
func appendDoubling[T any](s []T, x T) []T {
	if len(s) == cap(s) {
		s = append(make([]T, 0, max(16, 2*len(s))), s...)
	}
	return append(s, x)
}
