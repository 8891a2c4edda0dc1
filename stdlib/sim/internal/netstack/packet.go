package netstack

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/gophernb/gophernb/internal/phrase"
)

// A Packet is a segment of a TCP connection, or a UDP datagram.
type Packet struct {
	Op   op
	From end // of a datagram, only the Port is set
	Port int // at the receiver, for a Connect or a datagram
	Seq  int // counts the segments from one end
	Data []byte
	Caption
}

// A Caption says what a packet's data mean, if a protocol on top of TCP knows.
type Caption struct {
	Name  string // such as "Raft.AppendEntries"
	Value any    // a copy of the arguments or the reply, or nil
}

type op uint8

const (
	connect op = iota
	accept
	data
	finish
	reset
	datagram
)

var opNames = [...]string{"Connect", "Accept", "Data", "Close", "Reset", "Datagram"}

// A Connection names a connection by the host that has dialled it.
type Connection struct{ Dialer, Restarts, Port int }

// An end is one of a connection's two.
type end struct {
	Connection
	IsDialer bool
}

// MessageKind is the name under which the packet is counted.
func (p Packet) MessageKind() string {
	if p.Name != "" {
		return p.Name
	}
	return opNames[p.Op]
}

// Brief writes a value as sim.Label does.
var Brief func(value any) string

// String labels the packet's arrow.
func (p Packet) String() string {
	isText := !strings.ContainsFunc(string(p.Data), func(r rune) bool {
		return r == unicode.ReplacementChar || !unicode.IsPrint(r) && !unicode.IsSpace(r)
	})
	switch {
	case p.Value != nil:
		return p.Name + "(" + Brief(p.Value) + ")"
	case p.Name != "" || p.Data == nil:
		return p.MessageKind()
	case isText:
		return strconv.Quote(string(p.Data))
	}
	return phrase.Count(len(p.Data), "byte")
}
