package threads

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Step is one step of a schedule, in words.
type Step struct{ Thread, Action string }

// A trace is a schedule with its states: one before each move, and one after the last.
type trace struct {
	*model
	schedule []move
	states   []state
	finding  finding
}

func (m *model) trace(schedule []move) *trace {
	r := &trace{model: m, schedule: schedule, states: []state{m.initial}}
	for _, v := range schedule {
		s := slices.Clone(r.last())
		m.step(s, v)
		r.states = append(r.states, s)
	}
	r.finding = m.inspect(r.last(), m.moves(nil, r.last()))
	return r
}

func (r *trace) last() state { return r.states[len(r.states)-1] }

// op returns the operation that step i belongs to.
func (r *trace) op(i int) *op { return &r.at(r.states[i], r.schedule[i].thread).op }

// wakes returns the other threads that step i wakes.
func (r *trace) wakes(i int) (threads []int) {
	for t := range r.names {
		if t != r.schedule[i].thread && r.states[i].phase(t) == asleep && r.states[i+1].phase(t) == woken {
			threads = append(threads, t)
		}
	}
	return threads
}

// next says what a thread's next step is, which may be a part of its operation.
func (m *model) next(s state, t int) string {
	o, phase := &m.at(s, t).op, s.phase(t)
	switch {
	case o.kind == readThenWrite && phase == fresh:
		return m.describe(&op{kind: load, object: o.object})
	case o.kind == readThenWrite:
		return m.describe(&op{kind: store, object: o.object, a: s.get(m.register(t)) + o.a})
	case phase == asleep:
		return "asleep on " + m.objects[o.object].name
	case phase >= woken && o.kind == arrive:
		return "leave " + m.objects[o.object].name
	case phase >= woken:
		return "awake: lock " + m.objects[m.objects[o.object].value].name
	}
	return m.describe(o)
}

// action says what step i did.
func (r *trace) action(i int) string {
	v, before, o := r.schedule[i], r.states[i], r.op(i)
	text := r.next(before, v.thread)
	result, phase := r.apply(slices.Clone(before), v, o)
	switch {
	case before.phase(v.thread) == asleep && phase == timedOut:
		return "time runs out"
	case before.phase(v.thread) == asleep:
		return "spurious wake-up"
	case o.kind == readThenWrite && phase == halfway:
		return fmt.Sprintf("%s → %d", text, before.get(r.places[o.object]))
	case o.kind == writeLock && phase == halfway:
		return text + ": readers must leave"
	case (o.kind == signal || o.kind == broadcast) && len(r.wakes(i)) == 0:
		return text + ": nobody waits"
	case o.kind == load || o.kind == add || o.kind == swap || o.kind == choose:
		return fmt.Sprintf("%s → %d", text, result)
	case o.kind.informs() && o.kind != timedWait:
		return fmt.Sprintf("%s → %t", text, result == 1)
	}
	return text
}

func (r *trace) steps() []Step {
	steps := make([]Step, len(r.schedule))
	for i, v := range r.schedule {
		steps[i] = Step{r.names[v.thread], r.action(i)}
	}
	return steps
}

// culprits returns the threads whose next steps are the problem.
func (r *trace) culprits() (threads []int) {
	switch f := r.finding; f.kind {
	case NoProblem:
	case DataRace:
		threads = []int{f.thread, f.other}
	case Deadlock:
		for t := range r.names {
			if r.last().history(t) != ended && r.mayRun(r.last(), t) {
				threads = append(threads, t)
			}
		}
	default:
		threads = []int{f.thread}
	}
	return threads
}

// holds reports whether a thread holds a lock, for writing or for reading.
func (m *model) holds(s state, t, object int) bool {
	kind, place := m.objects[object].kind, m.places[object]
	if !m.objects[object].isLock() {
		return false
	}
	return s.owner(place) == t && s.depth(place) > 0 || kind == rwMutex && m.readers(s, object)[t] > 0
}

// The kinds of span.
const (
	readKind    = "read"
	writeKind   = "write"
	syncKind    = "synchronisation"
	pendingKind = "next step"
	blockedKind = "blocked"
)

func (r *trace) kind(i int) string {
	switch o := r.op(i); o.kind {
	case load, await, choose:
		return readKind
	case store, add, increment, swap, compareAndSwap, output:
		return writeKind
	case readThenWrite:
		if _, writes := r.access(r.states[i], r.schedule[i].thread); writes {
			return writeKind
		}
		return readKind
	}
	return syncKind
}

// lanes draws a column for each thread and a row for each step. Span i is step i.
// A last row has the next steps of the threads that cause the problem.
// The step marked, unless that is none, is the one that the problem's description names.
func (r *trace) lanes(marked int) plot.Lanes {
	final := pendingKind
	if r.finding.kind == Deadlock {
		final = blockedKind
	}
	l := plot.Lanes{Names: r.names, Upright: true, TimeLabel: "step", Kinds: []string{readKind, writeKind, syncKind}}
	for _, o := range r.objects {
		if o.isLock() {
			l.Kinds = append(l.Kinds, "holds "+o.name)
		}
	}
	row := func(i int) float64 { return float64(i + 1) }
	for i, v := range r.schedule {
		span := plot.Span{Lane: v.thread, From: row(i), To: row(i + 1), Kind: r.kind(i), Label: r.action(i)}
		span.Marked = i == marked
		l.Spans = append(l.Spans, span)
		for _, t := range r.wakes(i) {
			if j := slices.IndexFunc(r.schedule[i:], func(v move) bool { return v.thread == t }); j >= 0 {
				l.Links = append(l.Links, plot.Link{From: i, To: i + j})
			}
		}
	}
	n := len(r.schedule)
	for _, t := range r.culprits() {
		l.Spans = append(l.Spans, plot.Span{
			Lane: t, From: row(n), To: row(n + 1),
			Kind: final, Label: r.next(r.last(), t), Shape: plot.Hollow, Marked: true,
		})
	}
	rows := n + min(1, len(l.Spans)-n)
	for object, o := range r.objects {
		for t := range r.names {
			for i := 1; i <= n; i++ {
				from := i - 1
				for i <= n && r.holds(r.states[i], t, object) {
					i++
				}
				if i > from+1 {
					l.Spans = append(l.Spans, plot.Span{
						Lane: t, From: row(from), To: row(min(i, rows)), Kind: "holds " + o.name, Shape: plot.Edging,
					})
				}
			}
		}
	}
	if rows > plot.MaxUprightRows { // The end is what matters, and the marked step. Lanes leaves out rows between them.
		first := rows - plot.MaxUprightRows
		if marked != none {
			first = min(first, max(0, marked-plot.MaxUprightRows/6))
		}
		l.Start, l.End = row(first), row(rows)
		l.Note = fmt.Sprintf("The last %d of %d steps. ", rows-first, rows)
	} else if rows == 0 {
		l.Start, l.End = row(0), row(1)
	}
	if values := r.outcome(r.last(), finding{}).values(); values != "" {
		l.Note += "At the end " + values + "."
	}
	return l
}

// text lists the steps, and the culprits' next ones.
func (r *trace) text() string {
	table := plot.NewTable("step", "thread", "action")
	for i, s := range r.steps() {
		table.Add(i+1, s.Thread, s.Action)
	}
	prefix := "next: "
	if r.finding.kind == Deadlock {
		prefix = "blocked: "
	}
	for _, t := range r.culprits() {
		table.Add(nil, r.names[t], prefix+r.next(r.last(), t))
	}
	return table.String()
}

func (m *model) list(threads []int) string {
	names := make([]string, len(threads))
	for i, t := range threads {
		names[i] = m.names[t]
	}
	return strings.Join(names, " and ")
}
