// Package kernel speaks the Jupyter messaging protocol, for any transport.
//
// A transport decodes messages and gives them to [Kernel.Handle], with a function that reaches their sender.
// Cells run one at a time in a worker process. All else is answered also while a cell runs.
package kernel

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/gophernb/gophernb/dsl/worker"
)

// turnWait is how long a shell request waits for the one before it. So requests are answered
// in order, and a completion sees the cell sent just before it, but a long cell holds nothing up.
const turnWait = 100 * time.Millisecond

// maxQueued is the number of cells that can wait to run before their senders have to.
const maxQueued = 1 << 14

// A Kernel is one session of cells, shared by any number of clients.
type Kernel struct {
	session   string
	worker    *worker.Client
	broadcast func(Message)
	cells     chan *request
	history   history
	count     int // of the cells stored in history; only runCells uses it

	done     chan struct{}
	shutdown func()

	mu        sync.Mutex
	lastShell <-chan struct{} // closed when the latest shell request has been answered
	running   *request
	input     chan string // takes the answer to the open input_request, if there is one
}

// New starts a kernel that sends its iopub messages to broadcast, which must not block.
func New(opts worker.Options, broadcast func(Message)) (*Kernel, error) {
	w, err := worker.Start(opts)
	if err != nil {
		return nil, err
	}
	k := &Kernel{
		session: rand.Text(), worker: w, broadcast: broadcast, cells: make(chan *request, maxQueued),
		done: make(chan struct{}),
	}
	k.shutdown = sync.OnceFunc(func() {
		_ = w.Close() // a crash between cells has been shown already
		close(k.done)
	})
	go k.runCells()
	return k, nil
}

// Interrupt stops the running cell. A second call for the same cell restarts the worker if need be.
func (k *Kernel) Interrupt() { k.worker.Interrupt() }

// Close ends the worker. Cells that are still queued are not run.
func (k *Kernel) Close() { k.shutdown() }

// Done is closed when the kernel has ended, by [Kernel.Close] or at a client's request.
func (k *Kernel) Done() <-chan struct{} { return k.done }

// Welcome returns the message that tells a new iopub subscriber that it will miss nothing from now on.
func (k *Kernel) Welcome(subscription string) Message {
	return k.message(IOPub, "iopub_welcome", emptyObject, object{"subscription": subscription})
}

// Status returns a message that announces a state for which no request is the cause, such as "starting" or "dead".
func (k *Kernel) Status(state string) Message {
	return k.message(IOPub, "status", emptyObject, object{"execution_state": state})
}

// Warning returns a message that prints text under the request with the header parent.
func (k *Kernel) Warning(parent json.RawMessage, text string) Message {
	return k.message(IOPub, "stream", parent, object{"name": worker.Stderr, "text": text})
}

// Busy reports whether a cell runs or waits to. The functions that take the kernel's messages must not call it.
func (k *Kernel) Busy() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.running != nil || len(k.cells) > 0
}

// Handle takes a message from a client and does not wait for the answer. Replies and requests for input
// go to send, which must not block. The error says that m is no Jupyter message.
func (k *Kernel) Handle(m Message, send func(Message)) error {
	var h header
	if err := json.Unmarshal(m.Header, &h); err != nil {
		return fmt.Errorf("malformed header: %w", err)
	}
	if h.Type == "" {
		return errors.New("the header has no msg_type")
	}
	r := &request{Message: m, kind: h.Type, send: send, answered: make(chan struct{})}
	switch m.Channel {
	case Stdin:
		k.takeInput(r)
		return nil
	case Shell:
		k.mu.Lock()
		r.previous, k.lastShell = k.lastShell, r.answered
		k.mu.Unlock()
	}
	if r.kind != "execute_request" {
		go k.answer(r)
		return nil
	}
	select {
	case k.cells <- r:
	case <-k.done:
	}
	return nil
}

// answer handles anything but a cell.
func (k *Kernel) answer(r *request) {
	k.begin(r)
	var reply object
	switch r.kind {
	case "kernel_info_request":
		reply = info()
	case "complete_request":
		reply = with(r, cursor{}, k.complete)
	case "inspect_request":
		reply = with(r, cursor{}, k.inspect)
	case "is_complete_request":
		reply = with(r, cursor{}, isComplete)
	case "history_request":
		reply = with(r, historyQuery{}, k.history.query)
	case "comm_info_request":
		reply = object{"comms": object{}}
	case "comm_open": // cells have no comm targets, and the protocol wants such a comm closed at once
		var comm struct {
			ID string `json:"comm_id"`
		}
		if json.Unmarshal(r.Content, &comm) == nil {
			k.publish(r, "comm_close", object{"comm_id": comm.ID, "data": object{}})
		}
	case "interrupt_request":
		k.Interrupt()
		reply = object{}
	case "shutdown_request":
		reply = with(r, shutdownParams{}, func(p shutdownParams) object { return object{"restart": p.Restart} })
		defer k.Close()
	default:
		if strings.HasSuffix(r.kind, "_request") {
			reply = refusal("this kernel does not support " + r.kind)
		}
	}
	k.finish(r, reply)
}

type shutdownParams struct {
	Restart bool `json:"restart"`
}

// begin waits for the turn of r and announces it.
func (k *Kernel) begin(r *request) {
	if r.previous != nil {
		select {
		case <-r.previous:
		case <-time.After(turnWait):
		}
	}
	k.publish(r, "status", object{"execution_state": "busy"})
}

// finish sends the reply to r, if it has one. Its status is "ok" unless it says otherwise.
func (k *Kernel) finish(r *request, reply object) {
	defer close(r.answered)
	if reply != nil {
		if reply["status"] == nil {
			reply["status"] = "ok"
		}
		r.send(k.message(r.Channel, strings.TrimSuffix(r.kind, "_request")+"_reply", r.Header, reply))
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.publish(r, "status", object{"execution_state": "idle"})
	if k.running == r {
		k.running = nil
	} else if k.running != nil && r.Channel == Shell {
		// Front ends show the latest status, whichever request it belongs to.
		k.publish(k.running, "status", object{"execution_state": "busy"})
	}
}

func (k *Kernel) publish(parent *request, kind string, content object) {
	k.broadcast(k.message(IOPub, kind, parent.Header, content))
}

func info() object {
	return object{
		"protocol_version":       protocolVersion,
		"implementation":         Name,
		"implementation_version": Version,
		"language_info":          LanguageInfo(),
		"banner":                 Banner(),
		"help_links":             []object{{"text": "Go standard library", "url": "https://pkg.go.dev/std"}},
		"debugger":               false,
	}
}
