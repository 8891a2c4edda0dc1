package cache

import (
	"math/bits"
	"math/rand/v2"
)

// A level is one cache. The addresses of a machine are dense, so a table says where each line was put, and nothing is searched.
//
// Beside the real sets it runs a fully associative LRU cache of the same size, the ideal. A miss that the ideal
// also has is for lack of capacity, and any other is a conflict: the three Cs of Hill and Smith.
type level struct {
	Level
	next   *level  // outwards, or nil
	shift  uint8   // from an address to its line
	places []place // by key
	ways   ring    // a circle for each set
	heads  []int32 // the newest way of each set
	ideal  ring    // one circle, which grows until it is as large as the cache
	head   int32   // its newest way
	room   int     // how many more ways it may get

	random *rand.Rand
	hits   int
	misses [causes]int
}

// A place says in which way of the cache a line was put, and in which of the ideal. It is still there if that way has its key.
type place struct{ way, ideal int32 }

// The first two ways of a ring are in no circle, and stay empty. They tell why a line is in none of the others.
const (
	unseen = iota
	invalidated
	firstWay
)

// key spreads lines that are a power of two apart, so that their places do not conflict in the real caches.
func key(line uint32) uint32 { return line + line>>6 }

// A ring holds circles of ways. Each circle runs from its newest way to its oldest, so that turning it back by one makes the oldest the newest.
type ring []way

type way struct {
	newer, older int32
	key          uint32 // of its line; 0, which belongs to no array, if it is empty
}

// moveBefore takes way i out of its circle, and puts it between head and the oldest.
func (r ring) moveBefore(head, i int32) {
	w, h := &r[i], &r[head]
	r[w.newer].older, r[w.older].newer = w.older, w.newer
	w.newer, w.older = h.newer, head
	r[h.newer].older = i
	h.newer = i
}

func newLevel(l Level, next *level) *level {
	lines := l.Size / l.Line
	c := &level{
		Level: l, next: next, shift: uint8(bits.TrailingZeros(uint(l.Line))),
		ways: make(ring, firstWay+lines), heads: make([]int32, lines/l.Ways),
		ideal: ring{firstWay: {newer: firstWay, older: firstWay}}, head: firstWay, room: lines - 1,
		random: rand.New(rand.NewPCG(1, 1)),
	}
	for set := range c.heads {
		first := int32(firstWay + set*l.Ways)
		last := first + int32(l.Ways) - 1
		for i := first; i <= last; i++ {
			c.ways[i] = way{newer: i - 1, older: i + 1}
		}
		c.heads[set], c.ways[first].newer, c.ways[last].older = first, last, first
	}
	return c
}

// cover makes room in the table for all addresses below end.
func (c *level) cover(end int) {
	c.places = append(c.places, make([]place, int(key(uint32(end>>c.shift)))+1-len(c.places))...)
}

func (c *level) set(line uint32) uint32 {
	sets := uint32(len(c.heads))
	if sets&(sets-1) == 0 {
		return line & (sets - 1)
	}
	return line % sets
}

// fetch asks c and the levels behind it for an address, until one has it. It returns how many missed.
// Where another core has invalidated the line, the cause of the miss is sharing.
func (c *level) fetch(address int, sharing Cause) (missed int) {
	for ; c != nil; c = c.next {
		line := uint32(address >> (c.shift & 63))
		k := key(line)
		p := &c.places[k]

		cause := Conflict
		if c.ideal[p.ideal].key != k {
			if cause = Capacity; c.room > 0 {
				c.growIdeal()
			}
			c.head = c.ideal[c.head].newer
			c.ideal[c.head].key, p.ideal = k, c.head
		} else if p.ideal != c.head {
			c.ideal.moveBefore(c.head, p.ideal)
			c.head = p.ideal
		}

		ways, head := c.ways, &c.heads[c.set(line)]
		if ways[p.way].key == k {
			if p.way != *head && c.Replacement == LRU {
				ways.moveBefore(*head, p.way)
				*head = p.way
			}
			c.hits++
			break
		}
		if p.way == unseen {
			cause = Cold
		} else if p.way == invalidated {
			cause = sharing
		}
		c.misses[cause]++
		missed++
		victim := ways[*head].newer
		if c.Replacement == Random && ways[victim].key != 0 {
			victim += int32(c.random.IntN(c.Ways)) - (victim-firstWay)%int32(c.Ways)
		} else {
			*head = victim
		}
		ways[victim].key, p.way = k, victim
	}
	return missed
}

// growIdeal adds an empty way as the oldest.
func (c *level) growIdeal() {
	i := int32(len(c.ideal))
	c.ideal = append(c.ideal, way{newer: i, older: i})
	c.ideal.moveBefore(c.head, i)
	c.room--
}

func (c *level) holds(line uint32) bool { return c.ways[c.places[key(line)].way].key == key(line) }

// invalidate empties the way that holds a line, if any does, and makes it the next to be filled.
func (c *level) invalidate(line uint32) {
	if !c.holds(line) {
		return
	}
	p := &c.places[key(line)]
	if head := &c.heads[c.set(line)]; *head == p.way {
		*head = c.ways[p.way].older
	} else {
		c.ways.moveBefore(*head, p.way)
	}
	c.ways[p.way].key, p.way = 0, invalidated
}
