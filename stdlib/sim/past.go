package sim

import (
	"fmt"
	"slices"
)

// A past stands for a node whose state cannot be copied, in a checker that has to copy nodes. It holds all that the
// node has been given. Before each handler a new node is taken through that again, with its actions left out.
type past []pastCall

// A pastCall is one call of a handler, with the answers that its Ctx has given.
type pastCall struct {
	from    int
	msg     any
	answers []any
}

// repeat calls handle, which belongs to a new node, for each call of the past.
// It returns what the node has got from Disk.
func (p past) repeat(c *Ctx, handle func(c *Ctx, from int, msg any)) (disks *[]diskEntry) {
	disks = new([]diskEntry)
	for _, call := range p {
		c.world = &rerun{world: noWorld{}, answers: call.answers, disks: disks}
		handle(c, call.from, Copy(call.msg))
	}
	return disks
}

// extend repeats the past, and then calls handle for the new call.
func (p *past) extend(c *Ctx, from int, msg any, handle func(c *Ctx, from int, msg any)) {
	inner := *c
	next := &answerLog{world: c.world, disks: p.repeat(&inner, handle)}
	inner.world = next
	handle(&inner, from, Copy(msg))
	next.flush()
	*p = append(slices.Clip(*p), pastCall{from, msg, next.answers})
}

// A rerunNode is any node in the form of its past.
type rerunNode struct {
	protocol Protocol
	past     past
}

func (n *rerunNode) Start(c *Ctx) { n.Receive(c, c.ID(), wakeUpCall{}) }

func (n *rerunNode) Receive(c *Ctx, from int, msg any) {
	n.past.extend(c, from, msg, handlerOf(n.protocol()))
}

func handlerOf(n Node) func(c *Ctx, from int, msg any) {
	return func(c *Ctx, from int, msg any) {
		if _, isStart := msg.(wakeUpCall); isStart {
			n.Start(c)
		} else {
			n.Receive(c, from, msg)
		}
	}
}

// Inner makes the node that a rerunNode stands for.
func (st *stage) Inner(node int, standIn Node) Node {
	net, n := st.ctx.net, standIn.(*rerunNode)
	self := member{id: net.ids[node], index: int32(node), next: net.ids[net.after(int32(node))]}
	inner := n.protocol()
	n.past.repeat(&Ctx{self: &self, net: net, staged: true}, handlerOf(inner))
	return inner
}

// A diskEntry is a node's own copy of a value from Disk. The real one would be changed again by each repetition.
type diskEntry struct{ key, value any }

func onDisk(disks *[]diskEntry, key any, load func(key any) any, create func() any) any {
	if i := slices.IndexFunc(*disks, func(d diskEntry) bool { return d.key == key }); i >= 0 {
		return (*disks)[i].value
	}
	value := load(key)
	if value == nil {
		value = create()
	}
	*disks = append(*disks, diskEntry{key, value})
	return value
}

// An answerLog is a world that notes what another answers.
type answerLog struct {
	world
	answers []any
	disks   *[]diskEntry
}

// flush writes the node's copies to the real stable storage, with no moment between them at which it could crash.
func (w *answerLog) flush() {
	for _, d := range *w.disks {
		w.world.(*staged).storage(d.key)[d.key] = Copy(d.value) // Only a rerunNode has disks, and nothing wraps it.
	}
}

func (w *answerLog) save(key, value any) {
	w.flush()
	w.world.save(key, value)
}

func (w *answerLog) declare(kind Kind, value any) {
	w.flush()
	w.world.declare(kind, value)
}

func (w *answerLog) send(to int, msg any) {
	w.flush()
	w.world.send(to, msg)
}

func (w *answerLog) disk(key any, create func() any) any { return onDisk(w.disks, key, w.load, create) }

func logged[T any](w *answerLog, answer T) T {
	w.answers = append(w.answers, Copy(any(answer)))
	return answer
}

func (w *answerLog) setTimer(delay int, value any) Timer {
	return logged(w, w.world.setTimer(delay, value))
}
func (w *answerLog) random(n int) int  { return logged(w, w.world.random(n)) }
func (w *answerLog) clock() int        { return logged(w, w.world.clock()) }
func (w *answerLog) restartCount() int { return logged(w, w.world.restartCount()) }
func (w *answerLog) load(key any) any  { return logged(w, w.world.load(key)) }

// A rerun is a world that repeats those answers, and does nothing.
type rerun struct {
	world
	answers []any
	disks   *[]diskEntry
}

func (*rerun) fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func (w *rerun) disk(key any, create func() any) any { return onDisk(w.disks, key, w.load, create) }

func repeated[T any](w *rerun) T {
	if len(w.answers) == 0 {
		w.fail("the node did not do the same when it was given the same messages again")
	}
	answer, _ := Copy(w.answers[0]).(T)
	w.answers = w.answers[1:]
	return answer
}

func (w *rerun) setTimer(int, any) Timer { return repeated[Timer](w) }
func (w *rerun) random(int) int          { return repeated[int](w) }
func (w *rerun) clock() int              { return repeated[int](w) }
func (w *rerun) restartCount() int       { return repeated[int](w) }
func (w *rerun) load(any) any            { return repeated[any](w) }
func (*rerun) send(int, any)             {}
func (*rerun) cancelTimer(Timer)         {}
func (*rerun) save(any, any)             {}
func (*rerun) setState(string)           {}
func (*rerun) retire()                   {}
func (*rerun) declare(Kind, any)         {}
