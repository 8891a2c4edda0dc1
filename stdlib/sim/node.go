package sim

import (
	"cmp"
	"reflect"
	"strings"
)

// A Node is one process. Its two handlers run one at a time and take no time.
// They should depend only on the node's own fields and their arguments.
type Node interface {
	// Start is called when the node wakes by itself, or restarts. A node woken by a message gets no Start.
	Start(c *Ctx)
	// Receive is called with each message, and with the value of each timer, which comes from the node itself.
	Receive(c *Ctx, from int, msg any)
}

// A Protocol makes a new node each time it is called.
type Protocol func() Node

// A Namer is a [Node] that names its protocol in figures.
type Namer interface {
	Name() string
}

// A NodeNamer is a [Node] with a name of its own, such as "coordinator", which timelines write after its id.
type NodeNamer interface {
	NodeName() string
}

// A KindNamer is a message that names its own kind. Counts, colours and [OfKind] then go by that and not by its type.
// It is for protocols that send all their messages in one type.
type KindNamer interface {
	MessageKind() string
}

// KindOf returns the name under which a message is counted.
func KindOf(msg any) string {
	if named, ok := msg.(KindNamer); ok {
		return named.MessageKind()
	}
	return TypeName(msg)
}

// A Reporter is a [Node] that adds a sentence to the summary of a run. Only the first node is asked.
type Reporter interface {
	Report(run *Result) string
}

// Name is what figures call the protocol: the Name of a node that is a [Namer],
// or else the name of the node's type, without a final "Node". It makes one node to find out.
func (p Protocol) Name() string { return nameOf(p()) }

func nameOf(n Node) string {
	if namer, ok := n.(Namer); ok {
		return namer.Name()
	}
	name := TypeName(n)
	return cmp.Or(strings.TrimSuffix(name, "Node"), name)
}

// TypeName names a value's type without its package, and a pointer by what it points to.
func TypeName(value any) string {
	t := reflect.TypeOf(value)
	if t == nil {
		return "nil"
	}
	if t.Kind() == reflect.Pointer && t.Name() == "" {
		t = t.Elem()
	}
	return cmp.Or(t.Name(), t.String())
}
