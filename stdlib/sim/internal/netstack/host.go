// Package netstack is the network stack of a simulated process. It supplies what the process calls in place of the
// functions of net, net/rpc and net/http, and turns those calls into messages of the simulator.
//
// Node 3 is the host n3, whose address is 10.0.0.3.
package netstack

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/rpc"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
)

// A Wire is what a host needs from its node.
type Wire interface {
	// IsNeighbor reports whether the node has a link to another.
	IsNeighbor(id int) bool
	// Transmit sends a packet to a neighbour, and reports whether the link has lost it.
	Transmit(to int, p Packet) (isLost bool)
	// After calls f later, even if the process has exited by then, but not after a crash.
	After(delay time.Duration, f func())
}

// A Host is the stack of one process.
type Host struct {
	id, restarts int
	machine      hosting.Machine
	wire         Wire

	lastPort  int
	listeners map[int]*listener
	mailboxes map[int]*mailbox
	conns     map[end]*conn
	finished  map[end]bool // so that a late copy of a Connect opens nothing
	// handles has the sockets that the process knows as a *net.TCPListener, a *net.TCPConn or a *net.UDPConn.
	handles map[uintptr]handle
	// caption describes what is written next to a connection.
	caption Caption

	rpcServer   *rpc.Server
	rpcClients  map[*rpc.Client]*rpcClient
	mux         *http.ServeMux
	httpServers map[*http.Server]*httpServer
	idle        map[string][]httpConn // by address
}

// firstFreePort is where the ports begin that a process gets without asking.
const firstFreePort = 49152

// New returns the stack for one life of a node.
func New(id, restarts int, machine hosting.Machine, wire Wire) *Host {
	return &Host{
		id: id, restarts: restarts, machine: machine, wire: wire, lastPort: firstFreePort - 1,
		listeners: map[int]*listener{}, mailboxes: map[int]*mailbox{}, conns: map[end]*conn{}, finished: map[end]bool{},
		handles: map[uintptr]handle{}, rpcServer: rpc.NewServer(), rpcClients: map[*rpc.Client]*rpcClient{},
		mux: http.NewServeMux(), httpServers: map[*http.Server]*httpServer{}, idle: map[string][]httpConn{},
	}
}

// Deliver takes a packet that has arrived, and reports whether anything has come of it.
func (h *Host) Deliver(from int, p Packet) (isUsed bool) {
	if p.Op == datagram {
		return h.deliverDatagram(from, p)
	}
	own := end{p.From.Connection, !p.From.IsDialer}
	switch c := h.conns[own]; {
	case c != nil:
		return c.deliver(p)
	case p.Op == connect && h.listeners[p.Port] != nil && !h.finished[own]:
		h.listeners[p.Port].admit(h.newConn(own, from, p.Port, p.From.Port))
		return true
	case p.Op == data || p.Op == accept || p.Op == connect && !h.finished[own]:
		h.sendSurely(from, Packet{Op: reset, From: own}, nil)
		return true
	}
	return false
}

// Exit closes every socket, as the operating system does for a process that has returned.
func (h *Host) Exit() {
	clear(h.listeners)
	clear(h.mailboxes)
	for _, c := range h.openConns() {
		c.Close()
	}
}

// A Farewell is a reset that a crash has sent and a link has lost.
type Farewell struct {
	To     int
	Packet Packet
}

// Crash resets every connection. The host's next life should give the result to [Host.Recover].
func (h *Host) Crash() (lost []Farewell) {
	for _, c := range h.openConns() {
		p := Packet{Op: reset, From: c.end}
		if c.peer != h.id && h.send(c.peer, p) {
			lost = append(lost, Farewell{c.peer, p})
		}
	}
	return lost
}

// Recover tells the peers that have not heard of the last crash.
func (h *Host) Recover(lost []Farewell) {
	for _, f := range lost {
		h.sendSurely(f.To, f.Packet, nil)
	}
}

// openConns returns the connections in an order that is the same in every run.
func (h *Host) openConns() (all []*conn) {
	for _, c := range h.conns {
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b *conn) int { return cmp.Compare(a.serial, b.serial) })
	return all
}

func (h *Host) send(to int, p Packet) (isLost bool) {
	if to != h.id {
		return h.wire.Transmit(to, p)
	}
	h.wire.After(0, func() { h.Deliver(to, p) })
	return false
}

// As on Linux, a segment is sent again after 200 ms, then after twice as long each time, 15 times in all.
const firstRetry, longestRetry, retries = 200 * time.Millisecond, 2 * time.Minute, 15

// sendSurely sends a packet until it gets through, or else calls giveUp, if that is set.
// The sender learns of a loss from the simulator, which spares the timeline an acknowledgement for each segment.
func (h *Host) sendSurely(to int, p Packet, giveUp func()) { h.attempt(0, to, p, giveUp) }

func (h *Host) attempt(failures, to int, p Packet, giveUp func()) {
	switch {
	case !h.send(to, p):
	case failures < retries:
		h.wire.After(min(firstRetry<<failures, longestRetry), func() { h.attempt(failures+1, to, p, giveUp) })
	case giveUp != nil:
		giveUp()
	}
}

func (h *Host) freePort() int {
	h.lastPort++
	return h.lastPort
}

// hasPassed reports whether a deadline is set and has come.
func (h *Host) hasPassed(deadline time.Time) bool {
	return !deadline.IsZero() && !h.machine.Now().Before(deadline)
}

// earlier returns the earlier of two deadlines, of which a zero one is none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// within returns the deadline for a time-out, of which zero is none.
func (h *Host) within(timeout time.Duration) time.Time {
	if timeout == 0 {
		return time.Time{}
	}
	return h.machine.Now().Add(timeout)
}

func ipOf(id int) net.IP { return net.IPv4(10, byte(id>>16), byte(id>>8), byte(id)) }

// lookUp returns the node that a host's name or address stands for.
func (h *Host) lookUp(name string) (id int, err error) {
	ip := net.ParseIP(name)
	id, err = strconv.Atoi(strings.TrimPrefix(name, "n"))
	switch v4 := ip.To4(); {
	case name == "" || name == "localhost" || ip.IsLoopback() || ip.IsUnspecified():
		return h.id, nil
	case v4 != nil && v4[0] == 10:
		return int(v4[1])<<16 | int(v4[2])<<8 | int(v4[3]), nil
	case err == nil && name[0] == 'n':
		return id, nil
	}
	return 0, &net.DNSError{Name: name, IsNotFound: true, Err: "no such host; the simulated hosts are n1, n2 and so on"}
}

// resolve returns the node and the port in an address such as "n3:7000".
func (h *Host) resolve(address string) (id, port int, err error) {
	name, service, err := net.SplitHostPort(address)
	if err != nil {
		return 0, 0, err
	}
	port, err = strconv.Atoi(cmp.Or(service, "0"))
	if err != nil || port < 0 {
		return 0, 0, &net.AddrError{Err: "invalid port", Addr: service}
	}
	id, err = h.lookUp(name)
	return id, port, err
}

// route is resolve for an address that the process wants to reach.
func (h *Host) route(address string) (id, port int, err error) {
	id, port, err = h.resolve(address)
	if err == nil && id != h.id && !h.wire.IsNeighbor(id) {
		err = fmt.Errorf("%w: node %d has no link to node %d", syscall.EHOSTUNREACH, h.id, id)
	}
	return id, port, err
}

// bind returns the port on which to listen.
func (h *Host) bind(address string, isTaken func(port int) bool) (int, error) {
	id, port, err := h.resolve(address)
	switch {
	case err != nil:
		return 0, err
	case id != h.id:
		return 0, os.NewSyscallError("bind", syscall.EADDRNOTAVAIL)
	case port == 0:
		return h.freePort(), nil
	case isTaken(port):
		return 0, os.NewSyscallError("bind", syscall.EADDRINUSE)
	}
	return port, nil
}
