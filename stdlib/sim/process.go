package sim

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
)

// Main returns the protocol whose nodes are programs. Each node runs the function, which may start goroutines, block,
// sleep, and use net, net/rpc and net/http. Node 3 is the host n3, and one unit of time is a millisecond.
//
//	sim.Ring(1, 2, 3).Run(sim.Main(func(p *sim.Process) {
//		p.Send(p.Next(), p.ID())
//		_, id := p.Receive()
//		p.Decide(id)
//	}))
//
// As in Go, a process exits when the function returns. A crash ends its goroutines without running their deferred
// calls, and a restart runs the function again. A panic or a data race fails the run.
// The command "gophernb launch" runs the same function in real processes.
//
// The function must come from a cell or a script, because gophernb has to observe its code.
func Main(main func(p *Process)) Protocol {
	if main == nil {
		panic(errors.New("sim.Main: the function is nil"))
	}
	return func() Node { return &processNode{main: main} }
}

// A Process is how a program that is a node sees and acts on the world. All its goroutines may use it at once.
type Process struct {
	home     home
	machine  machine
	restarts int
	inbox    chan Message
	isDone   atomic.Bool

	mu       sync.Mutex // for the rest
	handlers map[reflect.Type]func(from int, request any) any
	calls    map[int]*openCall
	called   int
}

// The home of a process is its life in a simulation, or the real world.
type home interface {
	ctx() *Ctx
	// post sends a message of a call, which may be to the process itself.
	post(to int, msg any)
	setName(name string)
}

// A machine is the part of a [hosting.Machine] that a real process has too.
type machine interface {
	Go(body func())
	Now() time.Time
	NewSignal() hosting.Signal
	Send(channel, value any)
	Receive(channel any) any
	Sending(value any)
	Receiving(target any)
	Publishing()
}

func newProcess(home home, machine machine, restarts int) *Process {
	return &Process{
		home: home, machine: machine, restarts: restarts, inbox: make(chan Message),
		handlers: map[reflect.Type]func(int, any) any{}, calls: map[int]*openCall{},
	}
}

// A Message is what another node has sent.
type Message struct {
	From  int
	Value any
}

func (p *Process) ctx() *Ctx { return p.home.ctx() }

// ID returns the node's id.
func (p *Process) ID() int { return p.ctx().ID() }

// N returns the number of nodes.
func (p *Process) N() int { return p.ctx().N() }

// Next returns the id that follows this node's in the scenario's list; the first follows the last.
func (p *Process) Next() int { return p.ctx().Next() }

// Prev returns the id of the node whose Next is this one.
func (p *Process) Prev() int { return p.ctx().Prev() }

// Neighbors returns the ids of the other nodes that this one has links to.
func (p *Process) Neighbors() []int { return p.ctx().Neighbors() }

// Restarts returns how many times the node has restarted.
func (p *Process) Restarts() int { return p.ctx().Restarts() }

// Address returns the address of a port of a node, such as "n3:7000", for package net.
func (p *Process) Address(id, port int) string { return fmt.Sprintf("n%d:%d", id, port) }

// Send sends a copy of a message to a neighbour, and does not wait.
func (p *Process) Send(to int, msg any) {
	p.machine.Sending(msg)
	p.ctx().Send(to, msg)
}

// Broadcast sends a message to each neighbour.
func (p *Process) Broadcast(msg any) {
	p.machine.Sending(msg)
	p.ctx().Broadcast(msg)
}

// Receive waits for the next message.
func (p *Process) Receive() (from int, msg any) {
	m := p.machine.Receive(p.inbox).(Message)
	return m.From, m.Value
}

// Incoming returns the channel that [Process.Receive] takes its messages from, for use in a select.
func (p *Process) Incoming() <-chan Message { return p.inbox }

// SetName gives the node a name, such as "coordinator", which timelines write after its id.
func (p *Process) SetName(name string) { p.home.setName(name) }

// SetState labels the node's state, such as "leader". Figures draw it as a band.
func (p *Process) SetState(label string) { p.ctx().SetState(label) }

// Decide records a copy of the node's answer. A later decision replaces it.
func (p *Process) Decide(value any) {
	p.machine.Sending(value)
	p.ctx().Decide(value)
}

// Record adds a copy of value to [Result.Records].
func (p *Process) Record(value any) {
	p.machine.Sending(value)
	p.ctx().Record(value)
}

// Note writes a few words on the node's lane of the timeline.
func (p *Process) Note(text string) { p.ctx().Note(text) }

// Done says that the node's own work is over, though it goes on serving others. Returning says so too.
// A run ends when all nodes that are not crashed have said so.
func (p *Process) Done() {
	p.isDone.Store(true)
	p.ctx().Done()
}

// Save puts a copy of value in the node's stable storage, which outlasts a crash. Saving nil removes the key.
func (p *Process) Save(key, value any) {
	p.machine.Sending(value)
	p.ctx().Save(key, value)
}

// Load returns a copy of what the node last saved under key, or nil.
func (p *Process) Load(key any) any { return p.ctx().Load(key) }

// ErrTimeout is the error of a call that has got no reply in time. The other node may or may not have handled it.
var ErrTimeout = errors.New("no reply came before the time-out")

// Call sends a request to a node and waits for the reply of its handler; see [Handle]. The network may lose or
// duplicate either, and Call does not try again. A time-out of zero waits for ever.
//
//	sum, err := sim.Call[int](p, 1, Add{2, 3}, 100*time.Millisecond)
func Call[Reply any](p *Process, to int, request any, timeout time.Duration) (Reply, error) {
	value, err := p.Call(to, request, timeout)
	reply, ok := value.(Reply)
	if !ok && value != nil {
		panic(fmt.Errorf("sim.Call: the reply to %T is a %T, and not a %T", request, value, reply))
	}
	return reply, err
}

// Handle has the process answer the requests of one type, each in a goroutine of its own.
// A request that comes before its handler is lost.
//
//	sim.Handle(p, func(from int, a Add) int { return a.X + a.Y })
func Handle[Request, Reply any](p *Process, handler func(from int, request Request) Reply) {
	var example Request
	p.Handle(example, func(from int, request any) any { return handler(from, request.(Request)) })
}

// A request and a reply are the messages of a call.
type (
	request struct {
		call  callID
		value any
	}
	reply struct {
		call  callID
		kind  string
		value any
	}
	callID struct{ restarts, number int }
)

func (r request) MessageKind() string { return KindOf(r.value) }
func (r request) String() string      { return Label(r.value) }
func (r reply) MessageKind() string   { return r.kind + " reply" }
func (r reply) String() string        { return Label(r.value) }

type openCall struct {
	answered  hosting.Signal
	hasAnswer bool
	answer    any
}

// Call is the function [Call] for a reply of any type.
func (p *Process) Call(to int, value any, timeout time.Duration) (any, error) {
	var deadline time.Time
	if timeout != 0 {
		deadline = p.machine.Now().Add(timeout)
	}
	p.mu.Lock()
	p.called++
	id, call := callID{p.restarts, p.called}, &openCall{answered: p.machine.NewSignal()}
	p.calls[id.number] = call
	p.mu.Unlock()
	p.machine.Sending(value)
	p.home.post(to, request{id, Copy(value)})
	call.answered.Wait(deadline)
	p.mu.Lock()
	delete(p.calls, id.number)
	p.mu.Unlock()
	if !call.hasAnswer {
		return nil, ErrTimeout
	}
	p.machine.Receiving(nil)
	return call.answer, nil
}

// Handle is the function [Handle] for the requests that have the type of the example.
func (p *Process) Handle(example any, handler func(from int, request any) any) {
	if example == nil {
		panic(errors.New("sim.Handle: the type of a request must not be an interface"))
	}
	p.machine.Publishing()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handlers[reflect.TypeOf(example)] = handler
}

// deliver takes a message, and reports whether the process has any use for it.
func (p *Process) deliver(from int, msg any) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch m := msg.(type) {
	case request:
		handler := p.handlers[reflect.TypeOf(m.value)]
		if handler == nil {
			return false
		}
		p.machine.Go(func() {
			answer := handler(from, m.value)
			p.machine.Sending(answer)
			p.home.post(from, reply{m.call, m.MessageKind(), Copy(answer)})
		})
	case reply:
		call := p.calls[m.call.number]
		if call == nil || call.hasAnswer || m.call.restarts != p.restarts {
			return false
		}
		call.hasAnswer, call.answer = true, m.value
		call.answered.Broadcast()
	default:
		p.machine.Send(p.inbox, Message{from, msg})
	}
	return true
}
