package zmq

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
)

// The layout of ZMTP 3: a greeting, and then frames, each a byte of flags, a length and a body.
const (
	greetingBytes = 64
	moreFlag      = 1
	longFlag      = 2
	commandFlag   = 4
)

// A wire buffers a connection, and checks the length of each frame before zmq4, which allocates whatever it is told,
// sees it.
type wire struct {
	net.Conn
	in      *bufio.Reader
	out     *bufio.Writer
	greeted bool

	rest          int // bytes left of the greeting or of the current frame
	limit         int // on the bytes of a message
	bytes, frames int // of the current message so far
}

func (w *wire) Write(b []byte) (int, error) { return w.out.Write(b) }

func (w *wire) Read(b []byte) (int, error) {
	if !w.greeted {
		if err := w.out.Flush(); err != nil {
			return 0, err
		}
	}
	if w.rest == 0 {
		if err := w.checkFrame(); err != nil {
			return 0, err
		}
	}
	n, err := w.in.Read(b[:min(len(b), w.rest)])
	w.rest -= n
	return n, err
}

func (w *wire) checkFrame() error {
	head, err := w.in.Peek(2)
	if err != nil {
		return err
	}
	flags, length := head[0], uint64(head[1])
	if flags&longFlag != 0 {
		head, err = w.in.Peek(9)
		if err != nil {
			return err
		}
		length = binary.BigEndian.Uint64(head[1:])
	}
	switch {
	case flags > moreFlag|longFlag|commandFlag, flags&commandFlag != 0 && (flags&moreFlag != 0 || w.frames > 0):
		return fmt.Errorf("malformed frame with flags %#x", flags)
	case length > uint64(w.limit-w.bytes) || w.frames == maxFrames:
		return fmt.Errorf("a message has more than %d bytes or %d frames", w.limit, maxFrames)
	}
	w.rest = len(head) + int(length)
	w.bytes, w.frames = w.bytes+int(length), w.frames+1
	if flags&moreFlag == 0 {
		w.bytes, w.frames = 0, 0
	}
	return nil
}
