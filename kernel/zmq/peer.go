package zmq

import (
	"bufio"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

const (
	handshakeTime  = 10 * time.Second
	handshakeBytes = 4 << 10
	// maxMessage and maxFrames bound a message from a peer.
	maxMessage = 32 << 20
	maxFrames  = 1024

	// A peer is dropped when stalledBytes wait for it and it has taken nothing for stalledTime, or when maxQueued wait.
	stalledBytes = 32 << 20
	stalledTime  = 10 * time.Second
	maxQueued    = 512 << 20
)

// A peer is one connection, after its handshake.
type peer struct {
	identity string
	wire     *wire
	conn     *zmq4.Conn
	writeMu  sync.Mutex // held while writing to wire
	wake     chan struct{}
	finished chan struct{} // closed when nothing more will be written

	mu       sync.Mutex
	queue    [][][]byte
	queued   int       // bytes
	progress time.Time // when the peer last took a message, or had none to take
	closing  bool
}

// greet does the handshake of a new connection.
func greet(conn net.Conn, kind zmq4.SocketType) (p *peer, err error) {
	defer func() {
		if r := recover(); r != nil { // zmq4 trusts the lengths and names in a handshake
			err = fmt.Errorf("malformed handshake: %v", r)
		}
	}()
	w := &wire{
		Conn: conn, in: bufio.NewReader(conn), out: bufio.NewWriter(conn), rest: greetingBytes, limit: handshakeBytes,
	}
	_ = conn.SetDeadline(time.Now().Add(handshakeTime))
	z, err := zmq4.Open(w, null.Security(), kind, nil, true, nil)
	if err != nil {
		return nil, err
	}
	_ = conn.SetDeadline(time.Time{})
	w.limit, w.greeted = maxMessage, true
	p = &peer{identity: z.Peer.Meta["Identity"], wire: w, conn: z}
	p.wake, p.finished = make(chan struct{}, 1), make(chan struct{})
	return p, w.out.Flush()
}

// read returns the next message, and answers the commands before it.
func (p *peer) read() ([][]byte, error) {
	for {
		flags, err := p.wire.in.Peek(1)
		if err != nil {
			return nil, err
		}
		if flags[0]&commandFlag == 0 {
			m, err := p.conn.RecvMsg()
			return m.Frames, err
		}
		p.writeMu.Lock()
		_, err = p.conn.RecvMsg()
		if err == nil { // a PING gets its PONG here
			err = p.wire.out.Flush()
		}
		p.writeMu.Unlock()
		if err != nil {
			return nil, err
		}
	}
}

// send queues a message and never blocks.
func (p *peer) send(frames [][]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closing:
		return
	case p.queued == 0:
		p.progress = time.Now()
	case p.queued > maxQueued, p.queued > stalledBytes && time.Since(p.progress) > stalledTime:
		p.queue, p.closing = nil, true
		_ = p.wire.Close()
		return
	}
	p.queue = append(p.queue, frames)
	p.queued += size(frames)
	p.notify()
}

// hangUp makes the writer stop when the queue is empty, or at the deadline.
func (p *peer) hangUp(deadline time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closing = true
	_ = p.wire.SetWriteDeadline(deadline)
	p.notify()
}

func (p *peer) notify() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// write sends the queue until the peer is gone.
func (p *peer) write() {
	defer close(p.finished)
	defer func() { _ = p.wire.Close() }()
	for range p.wake {
		p.mu.Lock()
		batch, closing := p.queue, p.closing
		p.queue = nil
		p.mu.Unlock()
		if p.writeBatch(batch) != nil || closing {
			return
		}
	}
}

func (p *peer) writeBatch(batch [][][]byte) error {
	p.writeMu.Lock()
	defer p.writeMu.Unlock()
	for i, frames := range batch {
		if err := p.conn.SendMsg(zmq4.NewMsgFrom(frames...)); err != nil {
			return err
		}
		batch[i] = nil
		p.mu.Lock()
		p.queued, p.progress = p.queued-size(frames), time.Now()
		p.mu.Unlock()
	}
	return p.wire.out.Flush()
}

// size estimates the memory of a message.
func size(frames [][]byte) (bytes int) {
	for _, f := range frames {
		bytes += 32 + len(f)
	}
	return bytes
}
