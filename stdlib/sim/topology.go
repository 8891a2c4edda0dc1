package sim

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// MaxNodes is the size of the largest network.
const MaxNodes = 1 << 24

// maxRandomLinks bounds the memory of a random graph.
const maxRandomLinks = 1 << 24

// Ring links each node, both ways, to the one that follows it in the list, and the last to the first.
func Ring(ids ...int) Scenario {
	ids = slices.Clone(ids)
	return fixed("ring", len(ids), func() (*network, error) { return newRing(ids) })
}

// RandomRing is a ring of the ids 1 to n in an order that the seed chooses.
func RandomRing(n int) Scenario {
	return seeded("ring", n, func(r *stream) (*network, error) { return newRing(r.shuffle(oneTo(n))) })
}

// AscendingRing is the ring 1, 2, ..., n: the best case of LCR, HS, Peterson and Franklin.
func AscendingRing(n int) Scenario {
	return fixed("ring", n, func() (*network, error) { return newRing(oneTo(n)) })
}

// DescendingRing is the ring n, ..., 2, 1: the worst case of LCR.
func DescendingRing(n int) Scenario {
	return fixed("ring", n, func() (*network, error) {
		ids := oneTo(n)
		slices.Reverse(ids)
		return newRing(ids)
	})
}

// AlternatingRing is a ring of the ids 1 to n in which every second id beats both its neighbours, and so on
// among those that remain. It takes the most phases of HS, and is the worst case of Peterson and Franklin.
func AlternatingRing(n int) Scenario {
	return fixed("ring", n, func() (*network, error) {
		ids := make([]int, n)
		next := 1
		for stride := 1; stride <= n; stride *= 2 {
			for i := stride - 1; i < n; i += 2 * stride {
				ids[i] = next
				next++
			}
		}
		return newRing(ids)
	})
}

// Complete links each of the nodes 1 to n to every other.
func Complete(n int) Scenario {
	return fixed("complete graph", n, func() (*network, error) { return newNetwork("complete graph", oneTo(n), nil) })
}

// Line links each of the nodes 1 to n to the next.
func Line(n int) Scenario { return tree("line", n, 1) }

// Star links node 1 to each of the nodes 2 to n.
func Star(n int) Scenario { return tree("star", n, n) }

// Tree is a balanced tree of the nodes 1 to n, numbered level by level from the root, with up to arity children a node.
func Tree(n, arity int) Scenario {
	if arity < 1 {
		return Scenario{}.refuse("Tree(%d, %d): the arity must be at least 1", n, arity)
	}
	return tree("tree", n, arity)
}

func tree(shape string, n, arity int) Scenario {
	return fixed(shape, n, func() (*network, error) {
		return newNetwork(shape, oneTo(n), func(link func(i, j int)) {
			for i := 1; i < n; i++ {
				link(i, (i-1)/arity)
			}
		})
	})
}

// Grid links each node to those above, below and beside it. Ids count from 1, row by row.
func Grid(rows, columns int) Scenario {
	if rows < 1 || columns < 1 || rows > MaxNodes/columns {
		const format = "Grid(%d, %d): a grid needs a row, a column, and at most %d nodes"
		return Scenario{}.refuse(format, rows, columns, MaxNodes)
	}
	n := rows * columns
	return fixed("grid", n, func() (*network, error) {
		return newNetwork("grid", oneTo(n), func(link func(i, j int)) {
			for i := range n {
				if i%columns > 0 {
					link(i, i-1)
				}
				if i >= columns {
					link(i, i-columns)
				}
			}
		})
	})
}

// RandomGraph is a connected graph on the nodes 1 to n that the seed chooses: a random tree,
// and further random links until there are that many in all.
func RandomGraph(n, links int) Scenario {
	s := seeded("random graph", n, func(r *stream) (*network, error) {
		chosen := make(map[[2]int]bool, links)
		choose := func(a, b int) {
			if a != b {
				chosen[[2]int{min(a, b), max(a, b)}] = true
			}
		}
		order := r.shuffle(oneTo(n))
		for i := 1; i < n; i++ {
			choose(order[i], order[r.below(i)])
		}
		for len(chosen) < links {
			choose(1+r.below(n), 1+r.below(n))
		}
		return newNetwork("random graph", oneTo(n), func(link func(i, j int)) {
			for pair := range chosen {
				link(pair[0]-1, pair[1]-1)
			}
		})
	})
	if most := min(n*(n-1)/2, maxRandomLinks); links < n-1 || links > most {
		return s.refuse("RandomGraph(%d, %d): the number of links must be from %d to %d", n, links, n-1, most)
	}
	return s
}

// Graph links each key to each id in its list, both ways. Its nodes are all the ids named, in ascending order.
func Graph(links map[int][]int) Scenario {
	var pairs [][2]int
	ids := slices.Sorted(maps.Keys(links))
	for _, a := range ids {
		for _, b := range links[a] {
			if a == b {
				return Scenario{}.refuse("the graph links node %d to itself", a)
			}
			pairs, ids = append(pairs, [2]int{a, b}), append(ids, b)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return fixed("graph", len(ids), func() (*network, error) {
		return newNetwork("graph", ids, func(link func(i, j int)) {
			for _, pair := range pairs {
				i, _ := slices.BinarySearch(ids, pair[0])
				j, _ := slices.BinarySearch(ids, pair[1])
				link(i, j)
			}
		})
	})
}

func newRing(ids []int) (*network, error) {
	return newNetwork("ring", ids, func(link func(i, j int)) {
		for i := 1; i < len(ids); i++ {
			link(i-1, i)
		}
		if len(ids) > 2 {
			link(len(ids)-1, 0)
		}
	})
}

// fixed makes a scenario whose network does not depend on the seed, and is built at most once.
func fixed(shape string, n int, build func() (*network, error)) Scenario {
	once := sync.OnceValues(build)
	return seeded(shape, n, func(*stream) (*network, error) { return once() })
}

func seeded(shape string, n int, build func(*stream) (*network, error)) Scenario {
	if n < 1 || n > MaxNodes {
		return Scenario{err: fmt.Errorf("a %s needs from 1 to %d nodes, not %d", shape, MaxNodes, n)}
	}
	return newScenario(func(seed int) (*network, error) {
		r := newStream(seed, forTopology)
		return build(&r)
	})
}

func oneTo(n int) []int {
	ids := make([]int, n)
	for i := range ids {
		ids[i] = i + 1
	}
	return ids
}
