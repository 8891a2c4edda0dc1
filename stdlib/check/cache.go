package check

// A cache is a hash table that one core reads with no lock. Once it has reached its largest size, it forgets
// everything whenever it fills up. The second word of a key is never 0.
type cache[V any] struct {
	slots []cached[V]
	count int
}

type cached[V any] struct {
	a, b  uint64
	value V
}

const (
	minCacheSize = 1 << 6
	maxCacheSize = 1 << 19
)

func newCache[V any]() cache[V] { return cache[V]{slots: make([]cached[V], minCacheSize)} }

// slot returns the slot that has a key, or else a free one, whose b is 0.
func (c *cache[V]) slot(a, b uint64) *cached[V] {
	h := a*0x9e3779b97f4a7c15 + b*0xc2b2ae3d27d4eb4f
	for i := (h ^ h>>29) * 0xbf58476d1ce4e5b9 >> 32; ; i++ {
		if s := &c.slots[i&uint64(len(c.slots)-1)]; s.a == a && s.b == b || s.b == 0 {
			return s
		}
	}
}

func (c *cache[V]) put(a, b uint64, value V) {
	c.count++
	full := 3*c.count > len(c.slots)
	if full && len(c.slots) == maxCacheSize {
		clear(c.slots)
		c.count = 1
	} else if full {
		old := c.slots
		c.slots = make([]cached[V], 2*len(old))
		for _, s := range old {
			if s.b != 0 {
				*c.slot(s.a, s.b) = s
			}
		}
	}
	*c.slot(a, b) = cached[V]{a, b, value}
}
