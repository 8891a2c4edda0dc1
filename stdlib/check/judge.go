package check

import (
	"cmp"
	"strconv"

	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// expand tells the search about a state: its steps, and what the properties make of it.
func (w *worker) expand(state []uint32, out *search.Out) {
	if w.out != out {
		w.out, w.emit = out, out.Step
		if s := w.symmetry; s != nil {
			w.emit = func(label uint64, next []uint32) { out.Step(label, s.representative(next)) }
		}
	}
	w.enter(state)
	isRunning := w.global.starters == 0 && w.global.failure.text == ""
	if w.isBounded && isRunning && w.isOutside() {
		out.Prune()
		return
	}
	if w.addressees != nil && isRunning {
		w.movers = w.persistentSet()
	}
	w.noteArrival(move(out.Arrival()))
	busy := w.moves()
	if w.cut != "" {
		out.Cut(w.cut)
	}
	switch f := &w.global.failure; {
	case w.symmetry != nil && w.symmetry.broken != "":
		out.Violate(w.symmetry.broken)
	case f.text != "":
		out.Violate(cmp.Or(f.property, f.text))
	case isRunning:
		w.judge(!busy || w.allDone(), out)
	}
}

// enter loads a state, and notes in it which effects are owed from here on. The steps from it pass that on.
func (w *worker) enter(state []uint32) {
	w.load(state)
	w.doubt = ""
	if w.needs&needOwed == 0 || w.global.starters > 0 || w.global.failure.text != "" {
		return
	}
	g := *w.global
	for k, p := range w.properties {
		if p.when != leadsTo {
			continue
		}
		if p.cause != nil {
			if fault, _ := p.cause(w, nil); fault == "" {
				g.owed |= 1 << p.group
				w.met[k] = true
			}
		}
		if fault, _ := p.judge(w, nil); fault == "" {
			g.owed &^= 1 << p.group
		}
	}
	w.entered = append(w.entered[:0], state...)
	w.entered[0] = w.globalID(g)
	w.load(w.entered)
}

func (w *worker) allDone() (live bool) {
	for _, l := range w.nodes {
		if !l.down && !l.done {
			return false
		}
		live = live || !l.down
	}
	return live
}

// A complaint is a property that a state does not meet, and why.
type complaint struct {
	*property
	text string
}

// isToJudge reports whether a property says something about the loaded state.
func (w *worker) isToJudge(p *property, end bool) bool {
	switch p.when {
	case atEnd:
		return end
	case leadsTo:
		return w.global.owed>>p.group&1 != 0
	}
	return p.when != within
}

func (w *worker) judge(end bool, out *search.Out) {
	w.complaints = w.complaints[:0]
	var reached *property
	for k, p := range w.properties {
		if !w.isToJudge(p, end) {
			continue
		}
		fault, met := p.judge(w, out)
		if met && !w.met[k] && p.cause == nil {
			w.met[k] = true
		}
		switch {
		case w.doubt != "":
		case p.when == sometimes:
			if fault == "" {
				out.Reach(strconv.Itoa(k))
			}
		case p.when == goal:
			if fault == "" && !w.isInPrefix {
				reached = cmp.Or(reached, p)
			}
		case fault == "":
		case p.isLiveness() && !end:
			w.complaints = append(w.complaints, complaint{p, fault})
			out.Wait(p.group)
		default:
			w.complaints = append(w.complaints[:0], complaint{p, fault})
			out.Violate(p.name)
			return
		}
	}
	if w.doubt != "" {
		out.Violate(w.doubt)
	} else if reached != nil {
		w.complaints = append(w.complaints[:0], complaint{property: reached})
		out.Violate(reached.name)
	}
}

// action is [search.Model.Action]. A message is known by its link and its value, and a timer by its node and its value.
func (w *worker) action(state []uint32, label uint64) (action uint64, isOwed bool) {
	w.load(state)
	x := move(label)
	switch x.kind() {
	case fire:
		timers := w.memoryOf(w.nodes[x.subject()]).timers
		return uint64(newMove(fire, x.subject(), 0)) | uint64(w.shown(timers[x.place()].value)), true
	case deliver:
		letter := w.queueOf(state[1+w.n+x.subject()])[x.place()]
		return uint64(newMove(deliver, x.subject(), 0)) | uint64(letter), true
	case start, wake, tick:
		return uint64(newMove(x.kind(), x.subject(), x.place())), true
	}
	// What a partition cuts off is lost sooner or later, and a partition heals.
	isCutOff := x.kind() == lose && w.separates(x.subject())
	return uint64(newMove(x.kind(), x.subject(), x.place())), isCutOff || x.kind() == heal
}

// withdrawn is [search.Model.Withdrawn]. It lists the timers that a step cancels.
func (w *worker) withdrawn(state []uint32, label uint64) (actions []uint64) {
	w.load(state)
	x := move(label)
	var r *response
	switch {
	case x.isMidway():
		return nil
	case x.kind() == fire || x.kind() == wake:
		r = w.responseTo(x.kind(), x.subject(), x.subject(), uint32(x.place()))
	case x.kind() == deliver && !w.nodes[w.stage.Links[x.subject()][1]].down:
		ends := w.stage.Links[x.subject()]
		r = w.responseTo(deliver, ends[1], ends[0], w.queueOf(state[1+w.n+x.subject()])[x.place()])
	default:
		return nil
	}
	for _, e := range r.outcomes[x.outcome()].effects {
		if e.kind == sim.TimerCancelled && e.number < len(w.nodes[r.node].agenda) {
			action, _ := w.action(state, uint64(newMove(fire, r.node, e.number)))
			actions = append(actions, action)
		}
	}
	return actions
}
