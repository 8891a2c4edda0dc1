package check

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// Symmetry keeps one state of those that differ only by a renaming of some nodes.
//
// The search cannot tell which of a node's numbers are ids, so it lets the protocol do the renaming. The image of a
// node's state is the state that the renamed node reaches by the renamed events. That also tests the declaration:
// a protocol is not symmetric if one state gets two images, or if an image acts differently.

// maxSymmetric keeps the number of renamings at 720.
const maxSymmetric = 6

// Symmetric declares that these nodes are interchangeable, for the protocol and for the properties. Of the states that
// differ only in which of them is which, one is searched. If the protocol treats the nodes differently, the verdict is
// [Unknown]. The search uses one core.
func Symmetric(ids ...int) Option {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	if len(ids) < 2 || len(ids) > maxSymmetric {
		fail("Symmetric needs from 2 to %d different nodes, not %d", maxSymmetric, len(ids))
	}
	return search.Rule("check.Symmetric", func(r *rules) { r.symmetric = ids })
}

type symmetry struct {
	*model
	// places has, for each renaming, the place to which it moves each word of a state. The first changes nothing.
	places   [][]int
	sources  [][]int // the inverses
	products [][]int // products[a][b] is the renaming that does b and then a
	images   map[thing][]uint32
	verified map[*response]bool
	broken   string // why the protocol is not symmetric
	words    [][]uint32
	result   []uint32
}

// A thing is a node's state, a link's queue, or a letter on a link, at its place in a state.
type thing struct {
	place    int
	id       uint32
	isLetter bool
}

func (m *model) newSymmetry() *symmetry {
	s := &symmetry{model: m, images: map[thing][]uint32{}, verified: map[*response]bool{}}
	numbers := map[string]int{}
	orders := combin.Permutations(len(m.symmetric), len(m.symmetric))
	slices.SortFunc(orders, slices.Compare)
	for k, order := range orders {
		s.addRenaming(order)
		numbers[fmt.Sprint(order)] = k
	}
	for _, a := range orders {
		var row []int
		for _, b := range orders {
			product := make([]int, len(a))
			for i := range product {
				product[i] = a[b[i]]
			}
			row = append(row, numbers[fmt.Sprint(product)])
		}
		s.products = append(s.products, row)
	}
	for i := range m.n {
		var images []uint32
		for _, places := range s.places {
			images = append(images, m.initial[places[1+i]])
		}
		s.addState(i, images)
	}
	return s
}

func (s *symmetry) addRenaming(order []int) {
	places := make([]int, len(s.initial))
	for i := range 1 + s.n {
		places[i] = i
	}
	for k, id := range s.symmetric {
		node, image := s.index(id), s.index(s.symmetric[order[k]])
		if s.stage.Spared[node] != s.stage.Spared[image] {
			fail("Symmetric: the scenario spares only one of the nodes %d and %d", id, s.stage.IDs[image])
		}
		places[1+node] = 1 + image
	}
	for link, ends := range s.stage.Links {
		image := slices.Index(s.stage.Links, [2]int{places[1+ends[0]] - 1, places[1+ends[1]] - 1})
		if image < 0 {
			fail("Symmetric: the nodes %v do not have the same links", s.symmetric)
		}
		places[1+s.n+link] = 1 + s.n + image
	}
	sources := make([]int, len(places))
	for from, to := range places {
		sources[to] = from
	}
	s.places, s.sources = append(s.places, places), append(s.sources, sources)
}

func (s *symmetry) differs(node int, what string) {
	if s.broken == "" {
		s.broken = fmt.Sprintf("the nodes %v are not interchangeable: once they are renamed, node %d has %s",
			s.symmetric, s.stage.IDs[node], what)
	}
}

// add notes the images of a thing, and those of its images. It reports whether they agree with what was known.
func (s *symmetry) add(place int, isLetter bool, images []uint32) (agree bool) {
	if known, ok := s.images[thing{place, images[0], isLetter}]; ok {
		return slices.Equal(known, images)
	}
	for b, id := range images {
		own := make([]uint32, len(images))
		for a := range own {
			own[a] = images[s.products[a][b]]
		}
		image := thing{s.places[b][place], id, isLetter}
		if known, ok := s.images[image]; ok && !slices.Equal(known, own) {
			return false
		}
		s.images[image] = own
		s.bytes += 60 + 4*len(own)
	}
	return true
}

func (s *symmetry) addState(node int, images []uint32) {
	own := s.locals[node].items[images[0]]
	for k, id := range images {
		other := s.locals[s.places[k][1+node]-1].items[id]
		sameLife := own.down == other.down && own.done == other.done && own.doomed == other.doomed
		if !sameLife || own.label != other.label || !slices.Equal(own.agenda, other.agenda) {
			s.differs(node, "another label, other timers or another fate")
		}
		if !slices.Equal(own.decided, other.decided) {
			s.differs(node, "other decisions")
		}
	}
	if !s.add(1+node, false, images) {
		s.differs(node, "a state that its counterpart does not have")
	}
}

// verify gives the renamed events to the renamed nodes, and learns the images of what comes of a response.
func (s *symmetry) verify(r *response) {
	if s.verified[r] || s.broken != "" {
		return
	}
	var others []*response
	for k, places := range s.places {
		image := r.stimulus
		image.node, image.from = places[1+r.node]-1, places[1+r.from]-1
		image.local = s.images[thing{1 + r.node, r.local, false}][k]
		if r.kind == deliver {
			link := slices.Index(s.stage.Links, [2]int{r.from, r.node})
			image.which = s.images[thing{1 + s.n + link, r.which, true}][k]
		}
		other := s.respond(image)
		if len(other.outcomes) != len(r.outcomes) {
			s.differs(r.node, "other random outcomes")
			return
		}
		others, s.verified[other] = append(others, other), true
	}
	for k := range r.outcomes {
		s.addOutcome(others, k)
	}
}

// addOutcome takes the k-th outcomes of a response and of its images.
func (s *symmetry) addOutcome(responses []*response, k int) {
	node, own := responses[0].node, &responses[0].outcomes[k]
	states, letters := []uint32{}, make([][]uint32, len(own.sends))
	for renaming, r := range responses {
		other := &r.outcomes[k]
		if other.failure.property != own.failure.property || !slices.Equal(other.passed, own.passed) {
			s.differs(node, "another failure or another label")
		}
		states = append(states, other.after)
		unmatched := slices.Clone(other.sends)
		for i, x := range own.sends {
			link := s.places[renaming][1+s.n+int(x.link)] - 1 - s.n
			at := slices.IndexFunc(unmatched, func(y send) bool { return int(y.link) == link })
			if at < 0 || len(other.sends) != len(own.sends) {
				s.differs(node, "other messages to send, as when it crashes in the middle of a broadcast")
				return
			}
			letters[i] = append(letters[i], unmatched[at].letter)
			unmatched = slices.Delete(unmatched, at, at+1)
		}
		if len(unmatched) > 0 {
			s.differs(node, "other messages to send")
		}
	}
	s.addState(node, states)
	for i, x := range own.sends {
		if !s.add(1+s.n+int(x.link), true, letters[i]) {
			s.differs(node, "a message to send that its counterpart does not have")
		}
	}
}

// imagesOf returns the images of a word of a state.
func (s *symmetry) imagesOf(place int, id uint32) []uint32 {
	images, ok := s.images[thing{place, id, false}]
	if ok {
		return images
	}
	images = make([]uint32, len(s.places))
	for _, letter := range s.queues.items[id] {
		for k, image := range s.images[thing{place, letter, true}] {
			images[k] = s.edit(images[k], adding, image)
		}
	}
	s.images[thing{place, id, false}] = images
	s.bytes += 60 + 4*len(images)
	return images
}

// representative returns the least image of a state, which is valid until the next call.
func (s *symmetry) representative(state []uint32) []uint32 {
	if g := s.globals.items[state[0]]; s.broken != "" || g.starters > 0 || g.failure.text != "" {
		return state
	}
	s.words = append(s.words[:0], nil)
	for place := 1; place < len(state); place++ {
		s.words = append(s.words, s.imagesOf(place, state[place]))
	}
	s.result = append(s.result[:0], state...)
	for k, sources := range s.sources {
		place := 1
		for place < len(state) && s.words[sources[place]][k] == s.result[place] {
			place++
		}
		if place == len(state) || s.words[sources[place]][k] > s.result[place] {
			continue
		}
		for ; place < len(state); place++ {
			s.result[place] = s.words[sources[place]][k]
		}
	}
	return s.result
}
