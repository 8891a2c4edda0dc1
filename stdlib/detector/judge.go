package detector

import (
	"cmp"
	"slices"

	"github.com/gophernb/gophernb/stdlib/internal/blame"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A Report is how a detector did in one run. What Byzantine nodes say is ignored.
type Report struct {
	Crashes []Crash // in order of time
	// FalseAlarms are the times that a node came to hold one dead that was up. A paused node is up.
	FalseAlarms []Alarm
	// Standing are the pairs of live nodes of which one holds the other dead at the end.
	Standing []Alarm
	// Live counts the honest nodes that are up at the end.
	Live int
	// MaxLoad and MeanLoad are the messages that a node sends and receives, per unit of time.
	MaxLoad, MeanLoad float64

	run *sim.Result
}

// A Crash is one outage of a node, and what became known of it. A time is [sim.Never] if that did not happen.
type Crash struct {
	ID       int
	From, To int // when it was down
	// Noticed is when a node first suspected it or held it dead, and Declared when one first held it dead.
	Noticed, Declared int
	// Known counts the live nodes that hold it dead at the end, if it is still down then.
	Known int
}

// An Alarm is node By's declaration, at a time, that node ID is dead.
type Alarm struct{ Time, By, ID int }

// Judge reads the verdicts of a run. It panics if the run failed, or if a verdict is about no node.
func Judge(run *sim.Result) Report {
	r, err := judge(run)
	if err != nil {
		panic(err)
	}
	return r
}

// A ledger follows who holds whom dead.
type ledger struct {
	Report
	beliefs map[int]map[int]int // by subject, then by observer: since when
	latest  map[int]*Crash      // by node, of those that have begun
	begun   int                 // of the Crashes
}

func judge(run *sim.Result) (Report, error) {
	if err := blame.Unusable(run); err != nil {
		return Report{}, err
	}
	l := ledger{Report: Report{run: run}, beliefs: map[int]map[int]int{}, latest: map[int]*Crash{}}
	ids := run.IDs()
	exists := make(map[int]bool, len(ids))
	for _, id := range ids {
		exists[id] = true
		for _, outage := range run.Outages(id) {
			crash := Crash{ID: id, From: outage.From, To: outage.To, Noticed: sim.Never, Declared: sim.Never}
			l.Crashes = append(l.Crashes, crash)
		}
		if !run.Crashed(id) && !run.Byzantine(id) {
			l.Live++
		}
		load := float64(run.Sent(id)+run.Received(id)) / float64(max(1, run.End()))
		l.MaxLoad, l.MeanLoad = max(l.MaxLoad, load), l.MeanLoad+load/float64(len(ids))
	}
	slices.SortStableFunc(l.Crashes, func(a, b Crash) int { return cmp.Compare(a.From, b.From) })

	for _, e := range run.Records() {
		v, ok := e.Value.(Verdict)
		if !ok || run.Byzantine(e.Node) {
			continue
		}
		if !exists[v.ID] {
			return Report{}, blame.At(run, e.Node, e.Time).
				Errorf("it has a verdict on node %d, but there is no such node", v.ID)
		}
		l.advance(e.Time)
		l.enter(e.Time, e.Node, v)
	}
	l.advance(run.End())
	l.close()
	return l.Report, nil
}

// holds tells whether an observer holds a node dead. A crash makes it forget.
func (l *ledger) holds(observer, id int) bool {
	since, found := l.beliefs[id][observer]
	crash := l.latest[observer]
	return found && (crash == nil || crash.From <= since)
}

// advance begins the crashes up to a time. The crash of a node that was already held dead counts as noticed at once.
func (l *ledger) advance(time int) {
	first := l.begun
	for ; l.begun < len(l.Crashes) && l.Crashes[l.begun].From <= time; l.begun++ {
		crash := &l.Crashes[l.begun]
		l.latest[crash.ID] = crash
		if l.begun+1 < len(l.Crashes) && l.Crashes[l.begun+1].From == crash.From {
			continue // begin all crashes of one instant first, so that the beliefs of those nodes do not count
		}
		for ; first <= l.begun; first++ {
			crash := &l.Crashes[first]
			for observer := range l.beliefs[crash.ID] {
				if crash.From < crash.To && l.holds(observer, crash.ID) {
					crash.Noticed, crash.Declared = crash.From, crash.From
				}
			}
		}
	}
}

func (l *ledger) enter(time, observer int, v Verdict) {
	crash := l.latest[v.ID]
	down := crash != nil && time < crash.To
	if down && v.Status != Alive {
		crash.Noticed = min(crash.Noticed, time)
	}
	switch {
	case v.Status == Alive:
		delete(l.beliefs[v.ID], observer)
	case v.Status == Dead && !l.holds(observer, v.ID):
		if l.beliefs[v.ID] == nil {
			l.beliefs[v.ID] = map[int]int{}
		}
		l.beliefs[v.ID][observer] = time
		if down {
			crash.Declared = min(crash.Declared, time)
		} else {
			l.FalseAlarms = append(l.FalseAlarms, Alarm{time, observer, v.ID})
		}
	}
}

// close counts the beliefs that are held at the end.
func (l *ledger) close() {
	for id, believers := range l.beliefs {
		for observer, since := range believers {
			switch {
			case !l.holds(observer, id):
			case l.run.Crashed(id):
				l.latest[id].Known++
			default:
				l.Standing = append(l.Standing, Alarm{since, observer, id})
			}
		}
	}
	slices.SortFunc(l.Standing, func(a, b Alarm) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.By, b.By), cmp.Compare(a.ID, b.ID))
	})
}
