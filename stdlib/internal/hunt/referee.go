package hunt

import (
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// A key names a message, a timer or a crash by where and when it has begun. For the last two, From and To are the node.
type key struct {
	Kind     itemKind
	From, To int
	Time     int
	Number   int // among those that are alike in all the rest, from 0
}

type itemKind int

const (
	message itemKind = iota
	timer
	crash // its Number counts the node's actions
	draw
)

// A counter numbers keys, which it is given in the order of time.
type counter struct {
	recent []key // for each series of the current instant, the latest
}

func (c *counter) next(kind itemKind, from, to, now int) key {
	if len(c.recent) > 0 && c.recent[0].Time != now {
		c.recent = c.recent[:0]
	}
	for i := range c.recent {
		if k := &c.recent[i]; k.Kind == kind && k.From == from && k.To == to {
			k.Number++
			return *k
		}
	}
	c.recent = append(c.recent, key{kind, from, to, now, 0})
	return c.recent[len(c.recent)-1]
}

// A referee carries out a director's wishes as far as the allowed faults go.
type referee struct {
	*Hunt
	counter
	seed        int
	left        Faults
	lastArrival map[[2]int]int // on each link, if links are FIFO
	downUntil   map[int]int
	crashes     []item
}

func (h *Hunt) newReferee(seed int) referee {
	return referee{Hunt: h, seed: seed, left: h.Faults, lastArrival: map[[2]int]int{}, downUntil: map[int]int{}}
}

// Rand gives a number that stays the same when other steps are left out.
func (r *referee) Rand(node, now, n int) int {
	return int(mix(r.seed, node, now, r.next(draw, node, node, now).Number) % uint64(n))
}

// lose returns 0 if one more message may be lost, and otherwise the time at which it arrives instead.
func (r *referee) lose(k key, instead int) int {
	if r.left.Losses == 0 {
		return r.deliver(k, instead)
	}
	r.left.Losses--
	return 0
}

// deliver returns the earliest time, from the wanted one on, at which a message can arrive.
func (r *referee) deliver(k key, wanted int) int {
	if r.Faults.Unordered {
		return wanted
	}
	link := [2]int{k.From, k.To}
	r.lastArrival[link] = max(wanted, r.lastArrival[link])
	return r.lastArrival[link]
}

// duplicate is deliver for a copy. It returns 0 if there can be none.
func (r *referee) duplicate(k key, wanted int) int {
	if r.left.Duplicates == 0 {
		return 0
	}
	r.left.Duplicates--
	return r.deliver(k, wanted)
}

// crash returns when the node restarts, or 0 if it cannot crash.
// As many nodes can stay down for good as there are more crashes than restarts.
func (r *referee) crash(k key, restart int) int {
	if r.left.Crashes == 0 || r.isSpared(k.From) || r.downUntil[k.From] > k.Time {
		return 0
	}
	switch {
	case r.left.Restarts == 0:
		restart = sim.Never
	case restart != sim.Never:
		r.left.Restarts--
	case r.left.Crashes <= r.left.Restarts:
		return 0
	}
	r.left.Crashes--
	r.downUntil[k.From] = restart
	r.crashes = append(r.crashes, item{k, restart})
	return restart
}

func (h *Hunt) isSpared(id int) bool { return h.Plan.Spared[slices.Index(h.Plan.IDs, id)] }
