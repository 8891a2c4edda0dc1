package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gophernb/gophernb/internal/cluster"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/sim/internal/mesh"
	"github.com/gophernb/gophernb/stdlib/sim/internal/payload"
)

// Join runs the function of [Main] for real, as one node of "gophernb launch". That command calls it for you.
func Join(main func(p *Process)) {
	var assignment cluster.Assignment
	orders := json.NewDecoder(os.Stdin)
	if orders.Decode(&assignment) != nil || assignment.ID == 0 {
		panic(errors.New("sim.Join: this process was not started by gophernb launch"))
	}
	links, err := mesh.Listen(assignment)
	if err != nil {
		panic(fmt.Errorf("node %d cannot listen: %w", assignment.ID, err))
	}
	w := newRealWorld(links)
	report(cluster.Report{Port: links.Port})
	var ports []int
	if err := orders.Decode(&ports); err != nil {
		panic(fmt.Errorf("sim.Join: %w", err))
	}
	assignment.UseNames()
	w.started = time.Now()
	links.Open(ports, w.deliver)
	defer links.Flush()
	main(w.process)
}

func report(r cluster.Report) {
	text, _ := json.Marshal(r)
	hosting.Current().Show(hosting.Output{Bundle: map[string]string{cluster.MIME: string(text)}})
}

// A realWorld is the [world], the [home] and the [machine] of a process that runs for real.
type realWorld struct {
	noWorld
	c       Ctx
	process *Process
	links   *mesh.Mesh
	codec   *payload.Codec
	inbox   *mesh.Queue[Message]
	started time.Time

	mu    sync.Mutex // for the state and the storage
	state string
}

func newRealWorld(links *mesh.Mesh) *realWorld {
	w := &realWorld{links: links, codec: payload.NewCodec(hosting.Current().Types())}
	graph, _ := newNetwork("complete graph", oneTo(len(links.Hosts)), nil)
	self := int32(links.ID - 1)
	w.c = Ctx{self: &member{id: links.ID, index: self, next: graph.ids[graph.after(self)]}, net: graph, world: w}
	w.process = newProcess(w, w, links.Restarts)
	w.inbox = mesh.NewQueue(func(m Message) { w.process.inbox <- m })
	return w
}

func (w *realWorld) ctx() *Ctx         { return &w.c }
func (w *realWorld) setName(string)    {}
func (w *realWorld) restartCount() int { return w.links.Restarts }
func (w *realWorld) retire()           { report(cluster.Report{IsDone: true}) }

func (w *realWorld) send(to int, msg any) {
	if to == w.links.ID {
		panic(fmt.Errorf("node %d sends to itself, but a node is not its own neighbour", to))
	}
	w.post(to, msg)
}

func (w *realWorld) post(to int, msg any) {
	if !w.c.Exists(to) {
		panic(fmt.Errorf("node %d sends to node %d, but there is no such node", w.links.ID, to))
	}
	var frame mesh.Frame
	switch m := msg.(type) {
	case request:
		frame, msg = mesh.Frame{Call: m.call.number, Restarts: m.call.restarts}, m.value
	case reply:
		frame, msg = mesh.Frame{Call: m.call.number, Restarts: m.call.restarts, IsReply: true}, m.value
	}
	frame.Value = w.codec.Encode(msg)
	w.links.Send(to, frame)
}

func (w *realWorld) deliver(frame mesh.Frame) {
	msg, call := w.codec.Decode(frame.Value), callID{frame.Restarts, frame.Call}
	if frame.IsReply {
		msg = reply{call: call, value: msg}
	} else if frame.Call != 0 {
		msg = request{call, msg}
		// The process gets a moment to install its handlers, which in a simulation takes no time.
		time.Sleep(time.Until(w.started.Add(cluster.HeadStart)))
	}
	w.process.deliver(frame.From, msg)
}

func keyText(key any) string { return fmt.Sprintf("%T %#[1]v", key) }

func (w *realWorld) save(key, value any) {
	saved := cluster.Saved{Key: keyText(key)}
	if value != nil {
		saved.Value = w.codec.Encode(value)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.links.Storage[saved.Key] = saved.Value
	report(cluster.Report{Saved: &saved})
}

func (w *realWorld) load(key any) any {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.codec.Decode(w.links.Storage[keyText(key)])
}

func (w *realWorld) setState(label string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if label != w.state {
		report(cluster.Report{News: "is now " + label})
	}
	w.state = label
}

func (w *realWorld) declare(kind Kind, value any) {
	verb := map[Kind]string{Decided: "decides", Recorded: "records", Noted: "notes"}[kind]
	report(cluster.Report{News: fmt.Sprint(verb, " ", value)})
}

func (*realWorld) Go(body func())            { go body() }
func (*realWorld) Now() time.Time            { return time.Now() }
func (*realWorld) Sending(any)               {}
func (*realWorld) Publishing()               {}
func (*realWorld) Receiving(any)             {}
func (*realWorld) NewSignal() hosting.Signal { return make(realSignal, 1) }
func (w *realWorld) Send(_, message any)     { w.inbox.Put(message.(Message)) }
func (w *realWorld) Receive(any) any         { return <-w.process.inbox }

// A realSignal is given at most once, to one goroutine.
type realSignal chan struct{}

func (s realSignal) Broadcast() { s <- struct{}{} }

func (s realSignal) Wait(deadline time.Time) {
	var timeout <-chan time.Time
	if !deadline.IsZero() {
		timeout = time.After(time.Until(deadline))
	}
	select {
	case <-s:
	case <-timeout:
	}
}
