package election

import "github.com/gophernb/gophernb/stdlib/sim"

// Elected carries the leader's id once round the ring, which takes n messages.
type Elected struct{ ID int }

// Announce makes the calling node leader and sends out the news.
func Announce(c *sim.Ctx) {
	c.SetState("leader")
	c.Decide(c.ID())
	c.Send(c.Next(), Elected{c.ID()})
}

// Follow accepts the leader and passes the news on, unless it has come home.
func Follow(c *sim.Ctx, m Elected) {
	if m.ID != c.ID() {
		c.Decide(m.ID)
		c.Send(c.Next(), m)
	}
}

// A Direction is a way round the ring. A message has to carry it, because in a ring of two
// the sender is both the next node and the previous one.
type Direction int8

// The two directions.
const (
	Forward Direction = iota
	Backward
)

// From returns the neighbour of the calling node in this direction.
func (d Direction) From(c *sim.Ctx) int {
	if d == Forward {
		return c.Next()
	}
	return c.Prev()
}

// Opposite returns the other direction.
func (d Direction) Opposite() Direction { return 1 - d }

func (d Direction) String() string {
	if d == Forward {
		return "→"
	}
	return "←"
}
