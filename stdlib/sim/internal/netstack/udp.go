package netstack

import (
	"bytes"
	"fmt"
	"net"
)

// A mailbox is a UDP socket.
type mailbox struct {
	socket
	local   *net.UDPAddr
	remote  *net.UDPAddr // if it was dialled
	letters []letter
}

type letter struct {
	from *net.UDPAddr
	data []byte
}

func (h *Host) listenUDP(address string) (*mailbox, error) {
	port, err := h.bind(address, func(port int) bool { return h.mailboxes[port] != nil })
	if err != nil {
		return nil, &net.OpError{Op: "listen", Net: "udp", Err: fmt.Errorf("%s: %w", address, err)}
	}
	h.mailboxes[port] = &mailbox{socket: h.newSocket(), local: &net.UDPAddr{IP: ipOf(h.id), Port: port}}
	return h.mailboxes[port], nil
}

func (h *Host) dialUDP(local, remote string) (*mailbox, error) {
	peer, port, err := h.route(remote)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: "udp", Err: err}
	}
	m, err := h.listenUDP(local)
	if err == nil {
		m.remote = &net.UDPAddr{IP: ipOf(peer), Port: port}
	}
	return m, err
}

func (h *Host) deliverDatagram(from int, p Packet) (isUsed bool) {
	m, sender := h.mailboxes[p.Port], &net.UDPAddr{IP: ipOf(from), Port: p.From.Port}
	if m == nil || m.remote != nil && m.remote.AddrPort() != sender.AddrPort() {
		return false
	}
	m.letters = append(m.letters, letter{sender, p.Data})
	m.changed.Broadcast()
	return true
}

func (m *mailbox) opError(op string, err error) error {
	return &net.OpError{Op: op, Net: "udp", Source: m.local, Err: err}
}

func (m *mailbox) ReadFromUDP(buffer []byte) (int, *net.UDPAddr, error) {
	if err := m.await(func() bool { return len(m.letters) > 0 }); err != nil {
		return 0, nil, m.opError("read", err)
	}
	first := m.letters[0]
	m.letters = m.letters[1:]
	return copy(buffer, first.data), first.from, nil
}

func (m *mailbox) ReadFrom(buffer []byte) (int, net.Addr, error) {
	n, from, err := m.ReadFromUDP(buffer)
	if err != nil {
		return 0, nil, err
	}
	return n, from, nil
}

func (m *mailbox) Read(buffer []byte) (int, error) {
	n, _, err := m.ReadFromUDP(buffer)
	return n, err
}

func (m *mailbox) WriteTo(buffer []byte, to net.Addr) (int, error) {
	peer, port, err := m.host.route(to.String())
	if err == nil {
		err = m.writeError()
	}
	if err != nil {
		return 0, m.opError("write", err)
	}
	m.host.machine.Sending(nil)
	from := end{Connection: Connection{Port: m.local.Port}}
	m.host.send(peer, Packet{Op: datagram, From: from, Port: port, Data: bytes.Clone(buffer)})
	return len(buffer), nil
}

func (m *mailbox) WriteToUDP(buffer []byte, to *net.UDPAddr) (int, error) {
	return m.WriteTo(buffer, to)
}

func (m *mailbox) Write(buffer []byte) (int, error) { return m.WriteTo(buffer, m.remote) }

func (m *mailbox) Close() error {
	if m.isClosed {
		return m.opError("close", net.ErrClosed)
	}
	m.isClosed = true
	delete(m.host.mailboxes, m.local.Port)
	m.changed.Broadcast()
	return nil
}

func (m *mailbox) LocalAddr() net.Addr  { return m.local }
func (m *mailbox) RemoteAddr() net.Addr { return m.remote }
