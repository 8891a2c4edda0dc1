package consensus

import "fmt"

// An Op is what a [Command] does to the value of a key. Each gives the value that it leaves.
type Op int32

// The operations of the store.
const (
	Get Op = iota
	Put
	Add
)

func (o Op) String() string {
	if o < Get || o > Add {
		return fmt.Sprintf("Op(%d)", int(o))
	}
	return [...]string{Get: "get", Put: "put", Add: "add"}[o]
}

// A Command is a client's Seq-th operation, counted from 1. The zero Command does nothing.
type Command struct {
	Client, Seq int32
	Op          Op
	Key         int32
	Value       int
}

// on returns what the command makes of its key's value.
func (m Command) on(value int) int {
	switch m.Op {
	case Put:
		return m.Value
	case Add:
		return value + m.Value
	}
	return value
}

func (m Command) String() string {
	switch {
	case m == Command{}:
		return "no-op"
	case m.Op == Put:
		return fmt.Sprintf("k%d=%d", m.Key, m.Value)
	case m.Op == Add:
		return fmt.Sprintf("k%d+=%d", m.Key, m.Value)
	}
	return fmt.Sprintf("k%d?", m.Key)
}

// An Actor is the [*sim.Ctx] of a handler, or the [*sim.Process] of a server that is written as a program.
type Actor interface {
	ID() int
	N() int
	Send(to int, msg any)
	Record(value any)
}

// A Store is the state machine that servers replicate: integer keys with integer values, all 0 at first.
// Its zero value is ready to use.
type Store struct {
	applied  int
	values   map[int32]int
	sessions []session // by client
}

// A session is a client's latest command and its result.
type session struct {
	seq    int32
	result int
}

// Applied is the record that a server has applied a command as the Index-th of its log, counted from 1.
type Applied struct {
	Index   int
	Command Command
}

func (a Applied) String() string { return fmt.Sprintf("#%d %v", a.Index, a.Command) }

// Apply takes the next command of the log, and records that for [Check]. A command that is in the log twice,
// because its client tried again, takes effect only once.
func (s *Store) Apply(c Actor, m Command) {
	s.applied++
	c.Record(Applied{s.applied, m})
	if s.values == nil {
		s.values, s.sessions = map[int32]int{}, make([]session, c.N()+1)
	}
	if s.Seen(m) || m.Client < 1 || int(m.Client) > c.N() {
		return
	}
	result := m.on(s.values[m.Key])
	s.values[m.Key], s.sessions[m.Client] = result, session{m.Seq, result}
}

// Applied returns how many commands have been applied.
func (s *Store) Applied() int { return s.applied }

// Value returns the value of a key.
func (s *Store) Value(key int32) int { return s.values[key] }

// Seen tells whether the command has taken effect.
func (s *Store) Seen(m Command) bool { return m.Seq <= s.session(m.Client).seq }

func (s *Store) session(client int32) session {
	if client < 1 || int(client) >= len(s.sessions) {
		return session{}
	}
	return s.sessions[client]
}

// Answer sends a client the result of the command, if that is the last of its commands to have taken effect.
// The reply names the server to which the next request should go.
func (s *Store) Answer(c Actor, m Command, leader int) {
	if last := s.session(m.Client); m.Seq > 0 && last.seq == m.Seq {
		c.Send(int(m.Client), Reply{m.Seq, int32(leader), last.result})
	}
}
