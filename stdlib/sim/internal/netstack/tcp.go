package netstack

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
)

// A socket is what connections, listeners and mailboxes have in common.
type socket struct {
	host                        *Host
	changed                     hosting.Signal
	isClosed                    bool
	readDeadline, writeDeadline time.Time
}

func (h *Host) newSocket() socket { return socket{host: h, changed: h.machine.NewSignal()} }

func (s *socket) SetReadDeadline(t time.Time) error {
	s.readDeadline = t
	s.changed.Broadcast()
	return nil
}

func (s *socket) SetWriteDeadline(t time.Time) error {
	s.writeDeadline = t
	return nil
}

func (s *socket) SetDeadline(t time.Time) error {
	s.writeDeadline = t
	return s.SetReadDeadline(t)
}

// await returns when there is something to read, or else the reason why there will not be.
func (s *socket) await(isReady func() bool) error {
	for {
		switch {
		case s.isClosed:
			return net.ErrClosed
		case s.host.hasPassed(s.readDeadline):
			return os.ErrDeadlineExceeded
		case isReady():
			s.host.machine.Reading()
			return nil
		}
		s.changed.Wait(s.readDeadline)
	}
}

// writeError returns the reason why nothing can be written, if there is one. Writes never wait.
func (s *socket) writeError() error {
	if s.isClosed {
		return net.ErrClosed
	}
	if s.host.hasPassed(s.writeDeadline) {
		return os.ErrDeadlineExceeded
	}
	return nil
}

// A conn is one end of a TCP connection.
type conn struct {
	socket
	end           end
	serial, peer  int
	local, remote *net.TCPAddr

	sent, delivered int            // segments
	early           map[int]Packet // those that have overtaken others
	unread          bytes.Buffer
	// hasFinished says that this end writes no more, and peerHasFinished that the other does not.
	hasFinished, peerHasFinished bool
	failure                      error
}

func (h *Host) newConn(own end, peer, localPort, remotePort int) *conn {
	c := &conn{socket: h.newSocket(), end: own, serial: len(h.conns) + len(h.finished), peer: peer,
		local: &net.TCPAddr{IP: ipOf(h.id), Port: localPort}, remote: &net.TCPAddr{IP: ipOf(peer), Port: remotePort}}
	h.conns[own] = c
	return c
}

// As on Linux, a Connect is sent again after a second, then after twice as long each time, seven times in all.
const firstConnectRetry, connects = time.Second, 7

func (h *Host) dialTCP(ctx context.Context, address string, deadline time.Time) (*conn, error) {
	peer, port, err := h.route(address)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: err}
	}
	own := end{Connection{h.id, h.restarts, h.freePort()}, true}
	c := h.newConn(own, peer, own.Port, port)
	c.sent = 1
	defer h.machine.AfterDone(ctx, func() { c.fail(ctx.Err()) })()
	h.machine.Sending(nil)
	var retry time.Time
	for attempts := 0; c.delivered == 0 && c.failure == nil; {
		isDue := attempts == 0 || h.hasPassed(retry)
		switch {
		case h.hasPassed(deadline):
			c.fail(os.ErrDeadlineExceeded)
		case isDue && attempts == connects:
			c.fail(os.NewSyscallError("connect", syscall.ETIMEDOUT))
		case isDue:
			h.send(peer, Packet{Op: connect, From: own, Port: port})
			retry = h.within(firstConnectRetry << attempts)
			attempts++
		default:
			c.changed.Wait(earlier(deadline, retry))
		}
	}
	if c.delivered == 0 {
		return nil, c.opError("dial", c.failure)
	}
	return c, nil
}

func (c *conn) deliver(p Packet) (isUsed bool) {
	switch _, isKnown := c.early[p.Seq]; {
	case p.Op == reset && c.delivered == 0:
		c.fail(os.NewSyscallError("connect", syscall.ECONNREFUSED))
	case p.Op == reset:
		c.fail(syscall.ECONNRESET)
	case p.Seq < c.delivered || isKnown:
		return false
	case p.Seq > c.delivered:
		if c.early == nil {
			c.early = map[int]Packet{}
		}
		c.early[p.Seq] = p
	default:
		for more := true; more; p, more = c.early[c.delivered] {
			delete(c.early, c.delivered)
			c.delivered++
			c.unread.Write(p.Data)
			c.peerHasFinished = p.Op == finish
		}
		c.changed.Broadcast()
	}
	return true
}

// fail breaks the connection. What has arrived can still be read.
func (c *conn) fail(err error) {
	if c.failure == nil {
		c.failure = err
	}
	c.forget()
}

func (c *conn) forget() {
	delete(c.host.conns, c.end)
	c.host.finished[c.end] = true
	c.changed.Broadcast()
}

func (c *conn) transmit(p Packet) {
	p.From, p.Seq = c.end, c.sent
	c.sent++
	c.host.sendSurely(c.peer, p, func() { c.fail(syscall.ETIMEDOUT) })
}

func (c *conn) opError(op string, err error) error {
	return &net.OpError{Op: op, Net: "tcp", Source: c.local, Addr: c.remote, Err: err}
}

// isUsable reports whether the connection is open both ways, as far as this end knows.
func (c *conn) isUsable() bool { return !c.isClosed && !c.peerHasFinished && c.failure == nil }

func (c *conn) Read(buffer []byte) (int, error) {
	err := c.await(func() bool { return c.unread.Len() > 0 || !c.isUsable() })
	switch {
	case err != nil:
		return 0, c.opError("read", err)
	case c.unread.Len() > 0:
		return c.unread.Read(buffer)
	case c.peerHasFinished:
		return 0, io.EOF
	}
	return 0, c.opError("read", c.failure)
}

func (c *conn) Write(buffer []byte) (int, error) {
	switch err := c.writeError(); {
	case err != nil:
		return 0, c.opError("write", err)
	case c.failure != nil:
		return 0, c.opError("write", c.failure)
	case c.hasFinished:
		return 0, c.opError("write", syscall.EPIPE)
	case len(buffer) > 0:
		c.host.machine.Sending(nil)
		c.transmit(Packet{Op: data, Data: bytes.Clone(buffer), Caption: c.host.caption})
	}
	return len(buffer), nil
}

func (c *conn) CloseWrite() error {
	if !c.hasFinished && c.failure == nil && c.delivered > 0 {
		c.transmit(Packet{Op: finish})
	}
	c.hasFinished = true
	return nil
}

func (c *conn) Close() error {
	if c.isClosed {
		return c.opError("close", net.ErrClosed)
	}
	c.isClosed = true
	c.forget()
	return c.CloseWrite()
}

func (c *conn) LocalAddr() net.Addr  { return c.local }
func (c *conn) RemoteAddr() net.Addr { return c.remote }

// The options of a real connection change nothing here.

func (*conn) SetNoDelay(bool) error                  { return nil }
func (*conn) SetKeepAlive(bool) error                { return nil }
func (*conn) SetKeepAlivePeriod(time.Duration) error { return nil }

type listener struct {
	socket
	address *net.TCPAddr
	backlog []*conn
}

func (h *Host) listenTCP(address string) (*net.TCPListener, error) {
	port, err := h.bind(address, func(port int) bool { return h.listeners[port] != nil })
	if err != nil {
		return nil, &net.OpError{Op: "listen", Net: "tcp", Err: fmt.Errorf("%s: %w", address, err)}
	}
	h.listeners[port] = &listener{socket: h.newSocket(), address: &net.TCPAddr{IP: ipOf(h.id), Port: port}}
	return newHandle[net.TCPListener](h, h.listeners[port]), nil
}

func (l *listener) admit(c *conn) {
	c.delivered = 1
	c.transmit(Packet{Op: accept})
	l.backlog = append(l.backlog, c)
	l.changed.Broadcast()
}

func (l *listener) Accept() (net.Conn, error) {
	if err := l.await(func() bool { return len(l.backlog) > 0 }); err != nil {
		return nil, &net.OpError{Op: "accept", Net: "tcp", Addr: l.address, Err: err}
	}
	c := l.backlog[0]
	l.backlog = l.backlog[1:]
	return c, nil
}

func (l *listener) AcceptTCP() (*net.TCPConn, error) {
	c, err := l.Accept()
	if err != nil {
		return nil, err
	}
	return newHandle[net.TCPConn](l.host, c), nil
}

func (l *listener) Close() error {
	if l.isClosed {
		return &net.OpError{Op: "close", Net: "tcp", Addr: l.address, Err: net.ErrClosed}
	}
	l.isClosed = true
	delete(l.host.listeners, l.address.Port)
	for _, c := range l.backlog {
		c.Close()
	}
	l.changed.Broadcast()
	return nil
}

func (l *listener) Addr() net.Addr { return l.address }
