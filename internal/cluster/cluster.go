// Package cluster is what "gophernb launch" and the processes that it starts have in common.
//
// A process reads two lines of JSON from its standard input. The first is its [Assignment]. The second has the ports on
// which all nodes take messages, and comes once every node has reported its own. The process sends each [Report] as an
// output of the type [MIME].
package cluster

import "net/netip"

// MIME is the type of an output that is a [Report] in JSON.
const MIME = "application/vnd.gophernb.report+json"

// An Assignment tells a process which node it is.
type Assignment struct {
	ID int
	// Hosts has the address of node 1, then that of node 2, and so on.
	Hosts []netip.Addr
	// Token is a secret with which a node shows the others that it belongs to the run.
	Token string

	// The rest is 0 or empty at a node's first start.
	Restarts int
	Port     int
	Storage  map[string][]byte
}

// A Report is one piece of news from a node. Only one of its fields is set.
type Report struct {
	// Port says that the node is ready, and where it takes messages.
	Port int `json:",omitzero"`
	// Printed is text that the node has printed. News is a line such as "decides 4".
	Printed string `json:",omitzero"`
	News    string `json:",omitzero"`
	Saved   *Saved `json:",omitzero"`
	IsDone  bool   `json:",omitzero"`

	// The last report is one of these, unless the function has returned.
	Failure   string `json:",omitzero"`
	WasKilled bool   `json:",omitzero"`
}

// Saved is a write to stable storage. An empty Value removes the key.
type Saved struct {
	Key   string
	Value []byte
}
