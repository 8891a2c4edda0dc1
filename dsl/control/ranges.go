package control

import (
	"reflect"
	"slices"
	"unsafe"
)

// The order of a range over a map is a choice. If the loop's turns commute, a systematic search needs only one order.

// An Order is what the source of a loop shows about its turns.
type Order = int

// In either of the last two cases, it is a fact that the order matters once a turn has synchronised or left the loop.
const (
	OrderMatters    Order = iota
	TurnsMayCommute       // they do if they change no memory
	TurnsCommute
)

// A Cursor is the state of a range over a map.
type Cursor struct {
	hasBegun bool
	all      []reflect.Value // the keys that the loop has had or will have, in order
	left     []reflect.Value

	site     *Site
	order    Order
	lastTurn activity
}

// An activity counts what a goroutine has done.
type activity struct {
	event            int32
	choices, changes int
}

func (g *goroutine) activity(order Order) activity {
	if order == TurnsCommute {
		return activity{g.event, g.choices, 0}
	}
	return activity{g.event, g.choices, g.changes}
}

// RangeToSort says that the next range over a map only collects values, which are then sorted.
func RangeToSort() { active.current.rangesToSort = true }

// Next is one turn of a range over a map. The order is a choice, and so is whether a key that the loop has added comes.
func Next(address unsafe.Pointer, c *Cursor, site *Site, order Order) (ok bool, key, value unsafe.Pointer) {
	g := active.current
	ReadMap(address, site)
	m := mapAt(address, site.Type)
	if g.isLenient() {
		return g.nextInFixedOrder(m, c, order)
	}
	if !c.hasBegun {
		g.beginRange(c, site, order)
	} else if c.order != OrderMatters && c.lastTurn != g.activity(c.order) {
		g.learnOrderMatters(c)
	}
	if !c.hasBegun || c.lastTurn != g.activity(OrderMatters) && c.order != TurnsCommute {
		g.updateKeys(c, m)
	}
	keyCopy, valueCopy := reflect.New(site.Type.Key()), reflect.New(site.Type.Elem())
	if len(c.left) > 0 {
		ok = true
		i := g.chooseAmong(len(c.left), c.order == OrderMatters)
		keyCopy.Elem().Set(c.left[i])
		valueCopy.Elem().Set(m.MapIndex(c.left[i]))
		if g.Narrate && len(c.left) > 1 && valueText(c.left[i]) != "" {
			g.narrate("gets the key " + valueText(c.left[i]) + " next from " + site.Name)
		}
		c.left = slices.Delete(c.left, i, i+1)
	} else {
		g.openRanges = slices.DeleteFunc(g.openRanges, func(other *Cursor) bool { return other == c })
	}
	c.lastTurn = g.activity(c.order)
	return ok, keyCopy.UnsafePointer(), valueCopy.UnsafePointer()
}

func (g *goroutine) beginRange(c *Cursor, site *Site, order Order) {
	c.site, c.order = site, order
	switch {
	case g.rangesToSort:
		c.order, g.rangesToSort = TurnsCommute, false
	case g.facts[site]:
		c.order = OrderMatters
	}
	if c.order != OrderMatters {
		g.openRanges = append(g.openRanges, c)
	}
}

// learnOrderMatters notes that a loop's turns do not commute. A loop with a single turn has only one order.
func (r *Runtime) learnOrderMatters(c *Cursor) {
	if len(c.all) > 1 {
		r.learn(c.site)
	}
}

// updateKeys brings the cursor up to date with the map.
func (g *goroutine) updateKeys(c *Cursor, m reflect.Value) {
	c.left = slices.DeleteFunc(c.left, func(key reflect.Value) bool { return !m.MapIndex(key).IsValid() })
	g.work(m.Len())
	for _, key := range slices.SortedFunc(m.Seq(), g.memory.compareKeys) {
		if !key.Equal(key) {
			g.unseen("ranges over a map that has NaN as a key")
		}
		if i, isKnown := slices.BinarySearchFunc(c.all, key, g.memory.compareKeys); !isKnown {
			c.all = slices.Insert(c.all, i, key)
			if !c.hasBegun || g.choose(2) == 1 {
				c.left = append(c.left, key)
			}
		}
	}
	c.hasBegun = true
}
