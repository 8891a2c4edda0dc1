// Package cellrun knows which run of a cell a goroutine comes from, so that its output can go to that cell.
//
// All cells print to one pair of pipes. A goroutine whose cell has ended writes its text between two marks:
// the first has the cell's ID, and the second returns to the latest cell. The process that reads the pipes
// takes the marks out with a [Splitter]. Text and marks share a pipe, so all output keeps its order.
package cellrun

import (
	"bytes"
	"encoding/binary"
	"os"
	"sync"
	"sync/atomic"
)

// A Run is one run of a cell. The nil Run stands for goroutines that no cell has started.
type Run struct {
	id    int
	ended atomic.Bool
}

var (
	latest atomic.Pointer[Run]
	// writing is held for reading during each write. So a run cannot end between
	// the decision that some text needs no marks and the writing of that text.
	writing sync.RWMutex
)

// Begin starts a run, and returns the function that ends it. The output of a run with the ID 0 is never marked.
// If a run is under way, the caller joins it. So the worker can give an ID to the run that a session then begins.
func Begin(id int) (end func()) {
	if open := Latest(); open != nil && !open.ended.Load() {
		return func() {}
	}
	r := &Run{id: id}
	latest.Store(r)
	return func() {
		writing.Lock()
		defer writing.Unlock()
		r.ended.Store(true)
	}
}

// Latest returns the run that began last.
func Latest() *Run { return latest.Load() }

// Late returns the run's ID if it has ended, and otherwise 0.
func (r *Run) Late() int {
	if r == nil || !r.ended.Load() {
		return 0
	}
	return r.id
}

// Write writes text to standard output or error for one of the run's goroutines.
func (r *Run) Write(file *os.File, text []byte) (int, error) {
	writing.RLock()
	defer writing.RUnlock()
	id := r.Late()
	if id == 0 {
		return file.Write(text)
	}
	var room [256]byte // spares a short line an allocation
	marked := appendMark(room[:0], id)
	marked = appendMark(append(marked, text...), 0)
	if _, err := file.Write(marked); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Claim gives the run all that is written to the file until release is called. It holds up other goroutines' writes,
// and is for the built-in print, which writes in pieces.
func (r *Run) Claim(file *os.File) (release func()) {
	writing.Lock()
	id := r.Late()
	if id == 0 {
		return writing.Unlock
	}
	_, _ = file.Write(appendMark(nil, id)) // The built-in print ignores errors too.
	return func() {
		_, _ = file.Write(appendMark(nil, 0))
		writing.Unlock()
	}
}

// A mark is markPrefix and an ID of four bytes. No UTF-8 text holds the first byte.
const (
	markPrefix = "\xfe\x00gophernb cell\x00"
	markSize   = len(markPrefix) + 4
)

func appendMark(text []byte, id int) []byte {
	return binary.BigEndian.AppendUint32(append(text, markPrefix...), uint32(id))
}

// A Splitter takes the marks out of one stream, which may arrive in any pieces.
type Splitter struct {
	// Emit receives the text, with the ID of its run or 0 for the latest. It must not keep the text.
	Emit func(id int, text []byte)

	id     int
	held   []byte // may be the start of a mark
	joined []byte // the buffer in which Split joins one run's writes
}

// Split takes the next piece of the stream.
func (s *Splitter) Split(text []byte) {
	if len(s.held) > 0 {
		text = append(s.held, text...)
		s.held = nil
	}
	joined, owner := s.joined[:0], s.id
	for {
		at := markStart(text)
		if at > 0 && owner != s.id {
			s.emit(owner, joined)
			joined, owner = joined[:0], s.id
		}
		joined = append(joined, text[:at]...)
		text = text[at:]
		if len(text) < markSize {
			break
		}
		s.id = int(binary.BigEndian.Uint32(text[len(markPrefix):]))
		text = text[markSize:]
	}
	s.emit(owner, joined)
	s.joined, s.held = joined, append(s.held, text...)
}

func (s *Splitter) emit(id int, text []byte) {
	if len(text) > 0 {
		s.Emit(id, text)
	}
}

// markStart returns the offset of the first mark, even if the end of text cuts it short, or else len(text).
func markStart(text []byte) int {
	for at := 0; ; at++ {
		skipped := bytes.IndexByte(text[at:], markPrefix[0])
		if skipped < 0 {
			return len(text)
		}
		at += skipped
		n := min(len(text)-at, len(markPrefix))
		if string(text[at:at+n]) == markPrefix[:n] {
			return at
		}
	}
}

// Flush emits the bytes that were held back in case they began a mark, unless a mark is due.
func (s *Splitter) Flush() {
	if s.id == 0 {
		s.emit(0, s.held)
		s.held = nil
	}
}
