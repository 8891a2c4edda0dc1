package worker

import (
	"encoding/binary"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/gophernb/gophernb/dsl"
)

// A process is one life of the worker, as the client sees it.
type process struct {
	family   family
	out      *output
	capture  *capture
	filter   crashFilter
	router   router
	requests chan request
	asks     chan int // the IDs of cells that wait for input

	ready   chan struct{} // closed when the worker has started, failed to, or died
	started response      // set before ready is closed
	dead    chan struct{} // closed when the worker has ended and all its output has been read
	cause   *dsl.Error    // set before dead is closed

	mu        sync.Mutex
	lastID    int
	replies   map[int]chan response
	committed []dsl.Cell
	ended     bool       // the family is gone, and its number may be another's
	killedFor *dsl.Error // why the client has ended the worker
}

// aliveCheck is how long a worker has to live on after printing what looks like a crash, for that to be shown.
const aliveCheck = 250 * time.Millisecond

// spawn starts a worker that declares again what the cells in restore have declared.
func spawn(opts Options, out *output, restore []dsl.Cell) (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{
		out: out, requests: make(chan request, 64), asks: make(chan int, 8), replies: map[int]chan response{},
		ready: make(chan struct{}), dead: make(chan struct{}),
	}
	p.router.connect(out)
	p.filter = crashFilter{emit: p.router.write, suspect: func() { time.AfterFunc(aliveCheck, p.checkAlive) }}
	p.capture, err = newCapture(p.filter.write)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, workerArg)
	cmd.Dir, cmd.Stdout, cmd.Stderr = opts.Dir, p.capture.stdout, p.capture.stderr
	if opts.FindDir != nil {
		cmd.Dir = opts.FindDir()
	}
	cmd.Env = append(cmd.Environ(), opts.Env...)
	if opts.Stdin != nil {
		cmd.Stdin = opts.Stdin
	}
	workerIn, toWorker, err1 := os.Pipe()
	fromWorker, workerOut, err2 := os.Pipe()
	workerAlarms, alarms, err3 := os.Pipe()
	err = errors.Join(err1, err2, err3)
	if err == nil {
		p.family, err = startFamily(cmd, workerIn, workerOut, workerAlarms)
	}
	closeAll(workerIn, workerOut, workerAlarms)
	if err != nil {
		closeAll(toWorker, fromWorker, alarms)
		p.capture.close()
		return nil, err
	}
	go p.write(toWorker, alarms)
	go func() {
		p.read(fromWorker)
		p.bury(cmd)
	}()
	go p.start(request{Op: opStart, Args: opts.Args, Restore: restore, Confine: opts.Confine})
	return p, nil
}

func (p *process) start(r request) {
	defer close(p.ready)
	_, reply := p.call(r)
	select {
	case p.started = <-reply:
		if p.started.Err != nil {
			p.kill(p.started.Err)
			<-p.dead
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.committed = r.Restore // whether or not Restore has reported them again
	case <-p.dead:
		p.started.Err = p.cause
	}
}

// call sends a request, and returns its ID and where the reply will arrive.
func (p *process) call(r request) (int, <-chan response) {
	reply := make(chan response, 1)
	p.mu.Lock()
	p.lastID++
	r.ID = p.lastID
	p.replies[r.ID] = reply
	p.mu.Unlock()
	p.send(r)
	return r.ID, reply
}

// send queues a request. It does not block, even if the worker has stopped reading.
func (p *process) send(r request) {
	select {
	case p.requests <- r:
	default:
		go func() {
			select {
			case p.requests <- r:
			case <-p.dead:
			}
		}()
	}
}

func (p *process) write(pipe, alarms *os.File) {
	defer closeAll(pipe, alarms)
	encoder := gob.NewEncoder(pipe)
	for {
		select {
		case r := <-p.requests:
			// A broken pipe means a dead worker, which read notices.
			_ = encoder.Encode(r)
			if r.Op == opInterrupt {
				_ = binary.Write(alarms, binary.LittleEndian, int64(r.ID))
			}
		case <-p.dead:
			return
		}
	}
}

// read handles the worker's messages until it ends.
func (p *process) read(pipe *os.File) {
	defer closeAll(pipe)
	decoder := gob.NewDecoder(pipe)
	for {
		var r response
		if decoder.Decode(&r) != nil {
			return
		}
		switch r.Op {
		case opShow:
			p.sync()
			p.out.show(r.ID, r.Output)
			p.send(request{Op: opShown})
		case opAsk:
			select {
			case p.asks <- r.ID:
			default: // only questions that their cells did not wait for can pile up
			}
		case opCommitted:
			p.mu.Lock()
			p.committed = append(p.committed, r.Cell)
			p.mu.Unlock()
		case opReply:
			p.mu.Lock()
			if reply := p.replies[r.ID]; reply != nil {
				reply <- r
				delete(p.replies, r.ID)
			}
			p.mu.Unlock()
		}
	}
}

// sync passes on all that the worker has printed. The caller has just heard from the worker.
func (p *process) sync() {
	p.capture.drain()
	p.filter.release(false)
	p.router.flush()
}

func (p *process) checkAlive() {
	_, reply := p.call(request{Op: opPing})
	select {
	case <-reply:
		p.filter.release(false)
	case <-p.dead:
	}
}

// bury ends what is left of the worker's family and finds the cause of death.
func (p *process) bury(cmd *exec.Cmd) {
	p.mu.Lock()
	p.family.kill()
	p.ended = true
	p.cause = p.killedFor
	p.mu.Unlock()
	_ = cmd.Wait() // the state says more than the error
	p.capture.close()
	// The run time ends with status 2, or by a signal.
	code := cmd.ProcessState.ExitCode()
	report := p.filter.release(p.cause == nil && (code == 2 || code == -1))
	p.router.flush()
	if p.cause == nil {
		p.cause = explain(cmd.ProcessState, report)
	}
	close(p.dead)
}

// signal calls f with the worker's family, if that still exists.
func (p *process) signal(f func(family)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		f(p.family)
	}
}

// kill ends the worker and its children, and makes why the cause of death.
func (p *process) kill(why *dsl.Error) {
	p.signal(func(f family) {
		p.killedFor = why
		f.kill()
	})
}

func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close()
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
