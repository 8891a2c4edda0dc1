package sim

import "slices"

// A past stands for a node whose state cannot be copied, in a checker that has to copy nodes. It holds all that the
// node has been given. Before each handler a new node is taken through that again, with its actions left out.
type past []pastCall

// A pastCall is one call of a handler, with the answers that its Ctx has given.
type pastCall struct {
	from    int
	msg     any
	answers []any
}

// extend calls handle, which belongs to a new node, for each call of the past and then for the new one.
func (p *past) extend(c *Ctx, from int, msg any, handle func(c *Ctx, from int, msg any)) {
	inner := *c
	for _, call := range *p {
		inner.world = &rerun{world: c.world, answers: call.answers}
		handle(&inner, call.from, Copy(call.msg))
	}
	next := &answerLog{world: c.world}
	inner.world = next
	handle(&inner, from, Copy(msg))
	*p = append(slices.Clip(*p), pastCall{from, msg, next.answers})
}

// An answerLog is a world that notes what another answers.
type answerLog struct {
	world
	answers []any
}

func logged[T any](w *answerLog, answer T) T {
	w.answers = append(w.answers, Copy(any(answer)))
	return answer
}

func (w *answerLog) setTimer(delay int, value any) Timer {
	return logged(w, w.world.setTimer(delay, value))
}
func (w *answerLog) random(n int) int { return logged(w, w.world.random(n)) }
func (w *answerLog) clock() int       { return logged(w, w.world.clock()) }
func (w *answerLog) load(key any) any { return logged(w, w.world.load(key)) }

// A rerun is a world that repeats those answers, and does nothing.
type rerun struct {
	world
	answers []any
}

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
func (w *rerun) load(any) any            { return repeated[any](w) }
func (*rerun) send(int, any)             {}
func (*rerun) cancelTimer(Timer)         {}
func (*rerun) save(any, any)             {}
func (*rerun) setState(string)           {}
func (*rerun) retire()                   {}
func (*rerun) declare(Kind, any)         {}
