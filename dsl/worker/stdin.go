package worker

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/dsl/layout"
)

// stdin turns a cell's reads of os.Stdin into questions to the user.
//
// os.Stdin stays one value, so that a bufio.Reader made in one cell works in the next. What changes
// is the file behind it: a fresh pipe while a cell may ask, and otherwise what the worker started with.
type stdin struct {
	file *os.File // os.Stdin, whatever a cell assigns to that variable
	base *os.File

	writing atomic.Int32 // answers that are not all in the pipe yet

	mu      sync.Mutex
	cell    int
	r, w    *os.File // the pipe, or nil
	moved   bool     // base is not behind file
	asked   bool
	waiting time.Time // since when every poll has found a reader waiting
}

// settleTime tells a reader that waits from one that has just taken the last byte.
const settleTime = 15 * time.Millisecond

func newStdin() *stdin { return &stdin{file: os.Stdin, base: duplicate(os.Stdin)} }

// begin prepares for a cell.
func (s *stdin) begin(cell int, mayAsk bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cell = cell
	if mayAsk {
		s.renew()
	}
}

// poll returns the running cell if it is time to ask for a line, and otherwise 0.
func (s *stdin) poll() (cell int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.w == nil || s.asked || s.writing.Load() > 0 || !layout.IsBeingRead(s.file) || hasData(s.r):
		s.waiting = time.Time{}
	case s.waiting.IsZero():
		s.waiting = time.Now()
	case time.Since(s.waiting) > settleTime:
		s.asked = true
		return s.cell
	}
	return 0
}

// answer gives the cell a line, or one end of file as Ctrl-D does on a terminal.
func (s *stdin) answer(cell int, line string, eof bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cell != cell || s.w == nil {
		return
	}
	if eof {
		s.renew()
		return
	}
	s.asked, s.waiting = false, time.Time{}
	// A long line does not fit in the pipe. The write fails only if the cell has ended.
	s.writing.Add(1)
	go func(w *os.File) {
		defer s.writing.Add(-1)
		_, _ = w.WriteString(line + "\n")
	}(s.w)
}

// hangUp makes the rest of the cell read the end of the file.
func (s *stdin) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.renew()
	s.closePipe()
	if layout.IsBeingRead(s.file) {
		restartReads() // it may be a read of base, which cannot be closed
	}
}

// end drops the input that the cell has left unread, and frees goroutines that still wait for some.
func (s *stdin) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.moved {
		redirect(s.file, s.base)
	}
	s.closePipe()
	s.cell, s.moved = 0, false
}

// renew puts an empty pipe behind os.Stdin. Readers of the last one get the end of the file.
func (s *stdin) renew() {
	r, w, err := os.Pipe()
	if err == nil {
		redirect(s.file, r)
	}
	s.closePipe()
	s.r, s.w, s.moved, s.asked, s.waiting = r, w, true, false, time.Time{}
}

func (s *stdin) closePipe() {
	if s.w != nil {
		closeAll(s.w, s.r)
		s.r, s.w = nil, nil
	}
}
