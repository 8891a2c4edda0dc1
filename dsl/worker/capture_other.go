//go:build !linux

package worker

import (
	"bytes"
	"os"
	"sync"
)

// A capture reads the worker's standard output and error. Writes to the two
// that come within microseconds of each other may change places.
type capture struct {
	stdout, stderr *os.File // the ends that the worker writes

	mu     sync.Mutex
	marked chan struct{}
}

// drainMark is written behind the worker's output, to learn when all of that has been read.
// It starts with a byte that no UTF-8 text holds, so that no text is held back as its possible start.
const drainMark = "\xff\x00gophernb drain mark\x00\xfe"

func newCapture(emit func(stream string, text []byte)) (*capture, error) {
	c := &capture{marked: make(chan struct{})}
	for i, writer := range []**os.File{&c.stdout, &c.stderr} {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		*writer = w
		go c.read(r, func(text []byte) {
			if len(text) > 0 {
				emit(streams[i], text)
			}
		})
	}
	return c, nil
}

func (c *capture) read(r *os.File, emit func([]byte)) {
	defer func() { _ = r.Close() }()
	buffer := make([]byte, 64<<10)
	for held := 0; ; {
		n, err := r.Read(buffer[held:])
		if err != nil {
			return
		}
		text := buffer[:held+n]
		if before, after, found := bytes.Cut(text, []byte(drainMark)); found {
			emit(before)
			c.marked <- struct{}{}
			text = after
		}
		end := bytes.LastIndexByte(text, drainMark[0])
		if end < 0 || !bytes.HasPrefix([]byte(drainMark), text[end:]) {
			end = len(text)
		}
		emit(text[:end])
		held = copy(buffer, text[end:])
	}
}

// drain emits all that was written before the call.
func (c *capture) drain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range []*os.File{c.stdout, c.stderr} {
		if _, err := w.WriteString(drainMark); err == nil {
			<-c.marked
		}
	}
}

// close drains the pipes and frees them.
func (c *capture) close() {
	c.drain()
	closeAll(c.stdout, c.stderr)
}
