package sim

import (
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
)

// A network is an immutable graph. Inside the package a node is known by its index in ids.
type network struct {
	shape string
	ids   []int
	// An id is looked up in a table of index+1 if the ids lie close together, and otherwise in a map.
	lowest int
	table  []int32
	sparse map[int]int32
	// The neighbours of node i are adjacent[first[i]:first[i+1]], in ascending order.
	// A complete graph, whose ids are 1 to n, stores neither.
	first, adjacent []int32
}

// newNetwork builds a graph from the links that the function each reports. It calls that function twice.
// If the function is nil, the graph is complete.
func newNetwork(shape string, ids []int, each func(link func(i, j int))) (*network, error) {
	g := &network{shape: shape, ids: ids, lowest: slices.Min(ids)}
	if g.lowest == NoNode {
		return nil, fmt.Errorf("the id %d is reserved", NoNode)
	}
	if span := uint(slices.Max(ids) - g.lowest); span < 8*uint(len(ids)) {
		g.table = make([]int32, span+1)
	} else {
		g.sparse = make(map[int]int32, len(ids))
	}
	for i, id := range ids {
		if j, taken := g.index(id); taken {
			return nil, fmt.Errorf("duplicate id %d, at positions %d and %d of the %s", id, j+1, i+1, shape)
		}
		if g.table != nil {
			g.table[id-g.lowest] = int32(i + 1)
		} else {
			g.sparse[id] = int32(i)
		}
	}
	if each == nil {
		return g, nil
	}

	g.first = make([]int32, len(ids)+1)
	each(func(i, j int) { g.first[i]++; g.first[j]++ })
	for i := range ids {
		g.first[i+1] += g.first[i]
	}
	// Each list is filled from its end, which leaves first at its beginning.
	lists := make([]int32, g.first[len(ids)])
	each(func(i, j int) {
		g.first[i]--
		g.first[j]--
		lists[g.first[i]], lists[g.first[j]] = int32(j), int32(i)
	})
	g.adjacent = lists[:0]
	for i := range ids {
		list := lists[g.first[i]:g.first[i+1]]
		slices.Sort(list)
		g.first[i] = int32(len(g.adjacent))
		g.adjacent = append(g.adjacent, slices.Compact(list)...)
	}
	g.first[len(ids)] = int32(len(g.adjacent))
	return g, nil
}

func (g *network) String() string {
	return fmt.Sprintf("a %s of %s", g.shape, phrase.Count(len(g.ids), "node"))
}

func (g *network) index(id int) (int32, bool) {
	if offset := uint(id - g.lowest); offset < uint(len(g.table)) {
		return g.table[offset] - 1, g.table[offset] > 0
	}
	i, ok := g.sparse[id]
	return i, ok
}

func (g *network) complete() bool { return g.first == nil }

func (g *network) after(i int32) int32 {
	if int(i)+1 == len(g.ids) {
		return 0
	}
	return i + 1
}

func (g *network) before(i int32) int32 {
	if i == 0 {
		return int32(len(g.ids) - 1)
	}
	return i - 1
}

func (g *network) degree(i int32) int {
	if g.complete() {
		return len(g.ids) - 1
	}
	return int(g.first[i+1] - g.first[i])
}

// neighbor returns the k-th neighbour of node i.
func (g *network) neighbor(i int32, k int) int32 {
	switch {
	case !g.complete():
		return g.adjacent[int(g.first[i])+k]
	case int32(k) < i:
		return int32(k)
	}
	return int32(k + 1)
}

// links bounds the numbers that link returns.
func (g *network) links() int {
	if g.complete() {
		return len(g.ids) * len(g.ids)
	}
	return len(g.adjacent)
}

// link finds the neighbour of node i that has the given id, and numbers the one-way link to it.
func (g *network) link(i int32, id int) (to int32, number int, ok bool) {
	if g.complete() {
		return int32(id - 1), int(i)*len(g.ids) + id - 1, id >= 1 && id <= len(g.ids) && id-1 != int(i)
	}
	list := g.adjacent[g.first[i]:g.first[i+1]]
	if len(list) > 16 {
		to, known := g.index(id)
		if k := to - list[0]; known && k >= 0 && int(k) < len(list) && list[k] == to { // as at the hub of a star
			return to, int(g.first[i]) + int(k), true
		}
		k, found := slices.BinarySearch(list, to)
		return to, int(g.first[i]) + k, known && found
	}
	for k, to := range list {
		if g.ids[to] == id {
			return to, int(g.first[i]) + k, true
		}
	}
	return 0, 0, false
}

// noLink says why node i cannot send to the given id.
func (g *network) noLink(i int32, id int) string {
	to, known := g.index(id)
	switch {
	case !known:
		return fmt.Sprintf("there is no node %d", id)
	case to == i:
		return "a node is not its own neighbour; After delivers to oneself"
	}
	return fmt.Sprintf("node %d is not its neighbour in the %s", id, g.shape)
}
