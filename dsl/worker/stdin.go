package worker

import (
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

// stdin turns a cell's reads of os.Stdin into questions to the user.
//
// os.Stdin stays one value, so that a bufio.Reader made in one cell works in the next. What changes
// is the file behind it: a fresh pipe while a cell may ask, and otherwise what the worker started with.
type stdin struct {
	file *os.File // os.Stdin, whatever a cell assigns to that variable
	base *os.File

	mu    sync.Mutex
	cell  int
	r, w  *os.File // the pipe, or nil
	moved bool     // base is not behind file
	asked bool
	waits int // polls in a row that found a reader waiting
	timer *time.Timer
}

const stdinPoll = 10 * time.Millisecond

func newStdin() *stdin { return &stdin{file: os.Stdin, base: duplicate(os.Stdin)} }

// begin prepares for a cell. If the cell may ask, ask is called whenever it waits for a line.
func (s *stdin) begin(cell int, mayAsk bool, ask func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cell = cell
	if !mayAsk {
		return
	}
	s.renew()
	s.timer = time.AfterFunc(stdinPoll, func() {
		if s.poll(cell) {
			ask()
		}
	})
}

// poll reports whether it is time to ask. A reader that has just taken the last byte
// looks for a moment like one that waits, so one sighting is not enough.
func (s *stdin) poll(cell int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cell != cell || s.w == nil {
		return false
	}
	s.timer.Reset(stdinPoll)
	if s.asked || !beingRead(s.file) || hasData(s.r) {
		s.waits = 0
		return false
	}
	s.waits++
	s.asked = s.waits == 3
	return s.asked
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
	s.asked, s.waits = false, 0
	// A long line does not fit in the pipe. The write fails only if the cell has ended.
	go func(w *os.File) { _, _ = w.WriteString(line + "\n") }(s.w)
}

// hangUp makes the rest of the cell read the end of the file.
func (s *stdin) hangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.renew()
	s.closePipe()
	if beingRead(s.file) {
		restartReads() // it may be a read of base, which cannot be closed
	}
}

// end drops the input that the cell has left unread, and frees goroutines that still wait for some.
func (s *stdin) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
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
	s.r, s.w, s.moved, s.asked, s.waits = r, w, true, false, 0
}

func (s *stdin) closePipe() {
	if s.w != nil {
		_ = s.w.Close()
		_ = s.r.Close()
		s.r, s.w = nil, nil
	}
}

// beingRead reports whether a goroutine is inside f.Read. No system call tells that a pipe has a waiting reader,
// so this looks at the read lock that package os keeps for each file.
func beingRead(f *os.File) bool {
	const readLocked = 1 << 1 // mutexRLock in internal/poll
	v := reflect.ValueOf(f).Elem()
	for _, name := range []string{"pfd", "fdmu", "state"} {
		if v = v.FieldByName(name); !v.IsValid() {
			return false
		}
	}
	return atomic.LoadUint64((*uint64)(v.Addr().UnsafePointer()))&readLocked != 0
}
