package worker

import (
	"encoding/gob"
	"io"
	"log"
	"os"
	"os/signal"
	"sync"
	"time"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/dsl/cellrun"
	"github.com/gophernb/gophernb/dsl/confine"
	"github.com/gophernb/gophernb/dsl/replace"
	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/display"
)

// Main serves and exits if this process was started as a worker, and otherwise returns at once.
// A program that calls [Start] calls Main first, in main or TestMain.
func Main() {
	serveIfWorker(func(o dsl.Options) (evaluator, error) { return dsl.New(o) })
}

// An evaluator is a [dsl.Session], or a test's stand-in for one.
type evaluator interface {
	Run(dsl.Cell) (display.Bundle, *dsl.Error)
	Interrupt()
	Host() hosting.Host
	Restore([]dsl.Cell) []string
	Complete(source string, offset int) dsl.Completion
	Inspect(source string, offset int, detail bool) display.Bundle
}

// A server is the worker's end of the connection.
type server struct {
	open    func(dsl.Options) (evaluator, error)
	session evaluator // set before the reply to opStart, for which the client waits
	stdin   *stdin
	alarm   *alarm
	spares  map[*os.File]*os.File // a copy of each standard file

	sendMu  sync.Mutex
	encoder *gob.Encoder

	showMu  sync.Mutex
	shown   chan struct{}
	watcher watcher

	runMu   sync.Mutex
	running int // the ID of the running cell's request, or 0
}

func serveIfWorker(open func(dsl.Options) (evaluator, error)) {
	if len(os.Args) != 5 || os.Args[1] != workerArg {
		return
	}
	in, out, alarms := inherited(os.Args[2]), inherited(os.Args[3]), inherited(os.Args[4])
	if in == nil || out == nil || alarms == nil {
		return
	}
	// SIGINT is meant for the cells' child processes. They would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	s := &server{open: open, stdin: newStdin(), encoder: gob.NewEncoder(out), shown: make(chan struct{}, 1)}
	s.alarm = newAlarm(alarms, s.interruptOnce, s.askIfWaiting)
	s.spares = map[*os.File]*os.File{
		os.Stdin: s.stdin.base, os.Stdout: duplicate(os.Stdout), os.Stderr: duplicate(os.Stderr),
	}
	s.serve(in)
	exitWithChildren()
}

// serve handles requests until the client is gone. It never waits for a cell, so it notices that at once.
func (s *server) serve(in io.Reader) {
	decoder := gob.NewDecoder(in)
	for {
		var r request
		if decoder.Decode(&r) != nil {
			return
		}
		switch r.Op {
		case opShown:
			s.shown <- struct{}{}
		case opInput:
			s.stdin.answer(r.ID, r.Text, r.EOF)
		case opInterrupt:
			go s.interrupt(r.ID)
		case opRun:
			s.reopen()
			s.setRunning(r.ID)
			s.alarm.checkEvery(busyAlarmCheck)
			s.stdin.begin(r.ID, r.Ask)
			fallthrough
		default:
			go func() {
				reply := s.handle(r)
				reply.Op, reply.ID = opReply, r.ID
				s.send(reply)
			}()
		}
	}
}

func (s *server) handle(r request) (reply response) {
	switch r.Op {
	case opStart:
		os.Args = r.Args
		if err := s.start(r.Confine); err != nil {
			reply.Err = failure("StartError", "the evaluator cannot start: "+err.Error())
		} else if len(r.Restore) > 0 {
			reply.Lost = s.session.Restore(r.Restore)
		}
	case opInputs:
		reply.Inputs = s.watcher.inputs()
	case opRun:
		if r.Watch {
			s.watcher.beginCell()
		}
		endRun := cellrun.Begin(r.CellID)
		reply.Bundle, reply.Err = s.session.Run(r.Cell)
		endRun()
		s.setRunning(0)
		s.watcher.endCell()
		s.alarm.checkEvery(idleAlarmCheck)
		s.stdin.end()
	case opComplete:
		reply.Completion = s.session.Complete(r.Text, r.Offset)
	case opInspect:
		reply.Bundle = s.session.Inspect(r.Text, r.Offset, r.Detail)
	}
	return reply
}

func (s *server) start(rules *confine.Rules) error {
	limit, err := memoryLimit()
	if err != nil {
		return err
	}
	guardMemory(limit)
	options := dsl.Options{Committed: func(c dsl.Cell) { s.send(response{Op: opCommitted, Cell: c}) }}
	if rules != nil {
		return s.startConfined(*rules, options, limit)
	}
	s.session, err = s.open(options)
	if err != nil {
		return err
	}
	hosting.Install(&host{s.session.Host(), s.show})
	log.SetOutput(replace.Routed(os.Stderr))
	return nil
}

// A host is the session's host, with the worker's way of showing outputs.
type host struct {
	hosting.Host
	show func(display.Output)
}

func (h *host) Show(o display.Output) { h.show(o) }

// reopen undoes the closing of a standard file, which a pasted program may do as it ends.
func (s *server) reopen() {
	for f, spare := range s.spares {
		if raw, err := f.SyscallConn(); err != nil || raw.Control(func(uintptr) {}) != nil {
			*f = *duplicate(spare)
		}
	}
}

func (s *server) setRunning(id int) {
	s.runMu.Lock()
	defer s.runMu.Unlock()
	s.running = id
}

// interrupt stops the cell with the given ID. It insists, because the session may not have begun the cell yet.
func (s *server) interrupt(id int) {
	for s.interruptOnce(id) {
		time.Sleep(20 * time.Millisecond)
	}
}

func (s *server) interruptOnce(id int) (running bool) {
	s.runMu.Lock()
	defer s.runMu.Unlock()
	if s.running != id {
		return false
	}
	s.session.Interrupt()
	s.stdin.hangUp()
	return true
}

func (s *server) askIfWaiting() {
	if cell := s.stdin.poll(); cell != 0 {
		s.send(response{Op: opAsk, ID: cell})
	}
}

func (s *server) show(o display.Output) {
	if o.Mark != 0 {
		s.watcher.mark(o, s.deliver)
		return
	}
	s.deliver(o)
}

// deliver returns when the client has the output, so that it keeps its place among what the cell prints.
func (s *server) deliver(o display.Output) {
	s.showMu.Lock()
	defer s.showMu.Unlock()
	s.send(response{Op: opShow, ID: rt.Current().Group().CellRun.Late(), Output: o})
	<-s.shown
}

func (s *server) send(r response) {
	s.sendMu.Lock()
	defer s.sendMu.Unlock()
	if s.encoder.Encode(r) != nil {
		exitWithChildren()
	}
}
