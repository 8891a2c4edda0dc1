package cache

// A level is one cache. The addresses of a machine are dense, so a table can say where each line was put,
// and no set is ever searched.
//
// Beside the real sets, a level runs a fully associative LRU cache of the same size, called the ideal.
// If the ideal misses too, the miss is a capacity miss, and otherwise a conflict miss: the three Cs of Hill and Smith.
type level struct {
	Level
	shift  uint8    // turns the number of a line in L1 into its number in this level
	places []place  // by key
	ways   ring     // a circle for each set
	heads  []offset // the newest way of each set
	ideal  ring     // one circle, which grows until it is as large as the cache
	head   offset   // its newest way
	size   int      // the number of its ways

	random uint64
	seen   int // the cold misses before the last Reset
	hits   int
	misses [causes]int
	cause  Cause // of the last miss
}

// A place says in which way of the cache a line was put, and in which way of the ideal.
// The line is still there if that way holds the line's key.
type place struct{ way, ideal offset }

// key spreads lines that are a power of two apart, so that their places do not conflict in the real caches.
func key(line uint32) uint32 { return line + line>>6 }

// A request is an access on its way through the levels. Levels take requests in batches, which keeps their loops tight.
type request struct {
	line  uint32 // in L1's numbering
	tally uint32 // its index in the machine's heat
}

func newLevel(l Level, shift int) *level {
	lines := l.Size / l.Line
	c := &level{
		Level: l, shift: uint8(shift), ways: newRing(lines), heads: make([]offset, lines/l.Ways),
		ideal: newRing(lines), head: wayNumber(0), size: 1,
	}
	c.ideal.start(c.head)
	for set := range c.heads {
		c.heads[set] = wayNumber(set * l.Ways)
		c.ways.start(c.heads[set])
		for i := 1; i < l.Ways; i++ {
			c.ways.link(c.heads[set], wayNumber(set*l.Ways+i))
		}
	}
	return c
}

// cover makes room in the table for L1's lines up to last.
func (c *level) cover(last int) {
	c.places = append(c.places, make([]place, int(key(uint32(last>>c.shift)))+1-len(c.places))...)
}

func (c *level) set(line uint32) uint32 {
	sets := uint32(len(c.heads))
	if sets&(sets-1) == 0 {
		return line & (sets - 1)
	}
	return line % sets
}

// serve runs requests through the cache, and returns those that miss, in the same slice.
// The argument sharing is the cause to count if a line misses because another core has invalidated it.
func (c *level) serve(requests []request, sharing Cause) (missed []request) {
	// The ideal grows only as far as these requests may need, so that a large cache which holds little is cheap.
	for ; c.size < c.seen+c.misses[Cold]+len(requests) && c.size*c.Line < c.Size; c.size++ {
		c.ideal.link(c.head, wayNumber(c.size))
	}
	n := 0
	for _, r := range requests {
		line := r.line >> (c.shift & 31)
		k, head := key(line), &c.heads[c.set(line)]
		p, cause := &c.places[k], Conflict

		// Look the line up in the ideal, which decides between a capacity miss and a conflict miss.
		if ideal, was := c.ideal, p.ideal; ideal.at(was).key != k {
			oldest := ideal.at(c.head).newer
			ideal.at(oldest).key = k
			p.ideal, c.head = oldest, oldest
			cause = Capacity
		} else if newest := c.head; was != newest {
			ideal.unlink(was)
			ideal.link(newest, was)
			c.head = was
		}

		// Look the line up in its real set.
		ways, was := c.ways, p.way
		if ways.at(was).key == k {
			if newest := *head; was != newest && c.Replacement == LRU {
				ways.unlink(was)
				ways.link(newest, was)
				*head = was
			}
			continue
		}
		victim := ways.at(*head).newer
		if c.Replacement == Random && ways.at(victim).key != 0 {
			victim = c.randomWay(victim)
		} else {
			*head = victim
		}
		ways.at(victim).key, p.way = k, victim
		switch was {
		case unseen:
			cause = Cold
		case invalidated:
			cause = sharing
		}
		c.misses[cause]++
		requests[n], c.cause = r, cause
		n++
	}
	c.hits += len(requests) - n
	return requests[:n]
}

// randomWay picks a way of the set that way i is in, with a linear congruential generator.
func (c *level) randomWay(i offset) offset {
	first := int((i-wayNumber(0))/waySize) / c.Ways * c.Ways
	c.random = c.random*6364136223846793005 + 1442695040888963407
	return wayNumber(first + int(c.random>>32*uint64(c.Ways)>>32))
}

func (c *level) holds(line uint32) bool { return c.ways.at(c.places[key(line)].way).key == key(line) }

// invalidate empties the way that holds a line, if any does, and makes it the next to be filled.
func (c *level) invalidate(line uint32) {
	if !c.holds(line) {
		return
	}
	p := &c.places[key(line)]
	if head := &c.heads[c.set(line)]; *head == p.way {
		*head = c.ways.at(p.way).older
	} else {
		c.ways.unlink(p.way)
		c.ways.link(*head, p.way)
	}
	c.ways.at(p.way).key, p.way = 0, invalidated
}
