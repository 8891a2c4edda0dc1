package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/internal/search"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A Report is what a search found. It shows itself as a few sentences, and as a timeline if it has a schedule.
type Report struct {
	Findings
	// Property names the property that is violated.
	Property string
	// Run is the Schedule as a run, or nil. Unless the search was [Timed], its times only count the steps.
	Run *sim.Result
	// Bound is set if the search found no violation, and stopped only where [Within], [MaxDepth], [From] or [Random]
	// told it to. It says which schedules were covered. The verdict is then [Unknown].
	Bound string
	// Reached names the [Goal] that the Schedule leads to, if there is one.
	Reached string
	// Err is what the judge of a [Hunt] has said, or how the run has failed.
	Err error

	title, extent string
	story         *story
	examples      map[string]*Report
}

func (m *model) report(found search.Result) *Report {
	r := &Report{Findings: found.Findings(), extent: m.extent(found), examples: map[string]*Report{}}
	if found.Verdict == Violated || found.Path != nil {
		m.explain(r, found)
	}
	for _, g := range found.Goals {
		k, _ := strconv.Atoi(g.Name)
		name := m.properties[k].name
		example := &Report{title: fmt.Sprintf("%s: an example of %s", m.name, name)}
		example.Reason = "this is only an example"
		m.tell(example, g.Path, 0)
		r.examples[name] = example
	}
	if found.Bounded {
		r.Bound = m.bound(found)
	}
	if found.Bounded && found.Walks == 0 {
		r.Reason = "there is no violation in " + r.Bound + ", and no others were tried"
	}
	if r.Verdict == Holds || found.Bounded {
		m.complete(r, found)
	}
	if r.Verdict != Unknown || r.Bound != "" {
		if doubt := cmp.Or(m.recheckHandlers(), m.recheckViews()); doubt != "" {
			r.Verdict, r.Reason, r.Bound = Unknown, doubt, ""
			r.Property, r.Schedule, r.Run, r.story = "", "", nil, nil
		}
	}
	switch r.Verdict {
	case Holds:
		r.title = fmt.Sprintf("%s: holds on every schedule", m.name)
	case Violated:
		r.Problem = problemOf(r.Property)
		finding := map[Problem]string{Deadlock: "a deadlock is possible", Panic: "a handler can fail"}[r.Problem]
		r.title = fmt.Sprintf("%s: %s", m.name, cmp.Or(finding, inSentence(r.Property)+" is violated"))
	default:
		r.title = fmt.Sprintf("%s: unknown", m.name)
	}
	if r.Reached != "" {
		r.title = fmt.Sprintf("%s: the goal is reached", m.name)
	}
	return r
}

// inSentence quotes the name of a property if it has several words, which would run into those around them.
func inSentence(name string) string {
	if strings.Contains(name, " ") && !strings.Contains(name, `"`) {
		return `"` + name + `"`
	}
	return name
}

func problemOf(property string) Problem {
	switch property {
	case noPanic:
		return Panic
	case noDeadlock:
		return Deadlock
	}
	return BrokenProperty
}

// explain says what is wrong at the end of a path.
func (m *model) explain(r *Report, found search.Result) {
	m.tell(r, found.Path, found.Loop)
	// Judging the last state again gives the details.
	w, taken := m.newWorker(), 0
	expand := func(state []uint32, out *search.Out) {
		m.isInPrefix = taken < len(m.from)
		taken++
		w.expand(state, out)
	}
	defer func() { m.isInPrefix = false }()
	graph := search.Model{Initial: m.initial, NewExpander: func() search.Expander { return expand }}
	if _, err := search.Follow(graph, found.Path.Choices()); err != nil {
		fail("a schedule cannot be repeated: %w", err)
	}
	switch f := w.global.failure; {
	case f.text != "":
		r.story.failed = f.node
		r.Property, r.Reason = f.property, f.text
		if f.property == "" {
			r.Verdict = Unknown
		}
	case w.doubt != "":
		r.Verdict, r.Reason = Unknown, w.doubt
	case found.Loop > 0:
		isWaitedFor := func(c complaint) bool { return c.group == found.Group }
		c := w.complaints[slices.IndexFunc(w.complaints, isWaitedFor)]
		r.Reason = c.name + " depends on luck: a fair schedule can loop for ever, but only if a random choice " +
			"never falls the other way"
		if found.Verdict == Violated {
			r.Property = c.name
			r.Reason = "the schedule ends in a loop in which every message and timer gets its turn, and " + c.explain()
		}
	case found.Verdict != Violated:
	case len(w.complaints) == 0:
		r.Verdict = Unknown
		r.Reason = fmt.Sprintf("the property %s is not deterministic: it gave two answers for one state", found.Reason)
	case w.complaints[0].when == goal:
		r.Verdict, r.Reached = Unknown, w.complaints[0].name
		r.Reason = fmt.Sprintf("the search has stopped at its goal: %s", r.Reached)
	default:
		r.Property, r.Reason = found.Reason, w.complaints[0].explain()
	}
}

// explain adds what a property of liveness demands, where its condition has not said what is wrong.
func (c complaint) explain() string {
	switch {
	case c.text != errFalse.Error():
	case c.when == eventually:
		return c.text + ". Eventually demands that it is true where a schedule ends, and again and again if " +
			"a schedule loops; for something that need be true only once, use AtSomeTime"
	case c.cause != nil:
		return "the cause has been true, and the effect never follows"
	case c.when == leadsTo:
		return "it is never true on this schedule"
	}
	return c.text
}

// complete judges what only the whole search can: that each Sometimes and each Goal came true,
// and that each property was put to the test.
func (m *model) complete(r *Report, found search.Result) {
	for k, p := range m.properties {
		isExample := func(g search.Goal) bool { return g.Name == strconv.Itoa(k) }
		if p.when == goal || p.when == sometimes && !slices.ContainsFunc(found.Goals, isExample) {
			if r.Bound != "" {
				r.Reason, r.Bound = fmt.Sprintf("%s is true in none of %s", p.name, r.Bound), ""
				return
			}
			r.Verdict, r.Property, r.Reason = Violated, p.name, "no schedule makes it true"
			return
		}
	}
	for k, p := range m.properties {
		if p.vacuous != "" && !slices.ContainsFunc(m.workers, func(w *worker) bool { return w.met[k] }) {
			r.Verdict, r.Reason = Unknown, fmt.Sprintf("%s, so %s was never put to the test", p.vacuous, p.name)
			r.Bound = ""
			return
		}
	}
}

// extent says what was checked, under which assumptions.
func (m *model) extent(found search.Result) string {
	names := []string{}
	for _, p := range m.properties {
		if p.when != within && p.when != goal {
			names = append(names, p.name)
		}
	}
	links, timing := "FIFO links", "any timing"
	if m.unordered {
		links = "unordered links"
	}
	if m.timed && m.stage.MinDelay == m.stage.MaxDelay {
		timing = fmt.Sprint("a delay of ", m.stage.MinDelay)
	} else if m.timed {
		timing = fmt.Sprintf("delays of %d to %d", m.stage.MinDelay, m.stage.MaxDelay)
	}
	terms := []string{phrase.Count(m.n, "node"), links, timing}
	add := func(term string, given bool) {
		if given {
			terms = append(terms, term)
		}
	}
	add(fmt.Sprintf("until time %d", m.stage.Until), m.stage.Until != sim.Never)
	add("late starts", m.lateStarts)
	add("the scenario's crashes", len(slices.Concat(m.stage.Crashes...)) > 0)
	terms = append(terms, m.faultTerms(!m.midway)...)
	add("partial-order reduction", m.partialOrder)
	add(fmt.Sprintf("the nodes %v interchangeable", m.symmetric), m.symmetric != nil)
	checked := cmp.Or(strings.Join(names, ", "), noPanic)
	extent := fmt.Sprintf("Checked: %s; with %s. Searched: %v.", checked, strings.Join(terms, ", "), found.Stats)
	if m.watch == nil {
		extent += " " + search.NotObserved
	}
	return extent
}

// faultTerms lists the faults that may happen.
func (r *rules) faultTerms(isAtomic bool) (terms []string) {
	add := func(count int, one, many string) {
		if count > 0 {
			terms = append(terms, "up to "+phrase.CountAs(count, one, many))
		}
	}
	add(r.budget.crashes, "crash", "crashes")
	add(r.budget.restarts, "restart", "restarts")
	add(r.budget.losses, "loss", "losses")
	add(r.budget.duplicates, "duplicate", "duplicates")
	add(r.budget.partitions, "partition", "partitions")
	if r.budget.crashes > 0 && isAtomic {
		terms = append(terms, "atomic handlers")
	}
	return terms
}

// Example returns a report whose schedule makes the [Sometimes] property of that name true.
// It panics if the search found none.
func (r *Report) Example(name string) *Report {
	if r.examples[name] == nil {
		fail("Example: the search found no state in which a Sometimes property named %q is true", name)
	}
	return r.examples[name]
}

// String sums the report up in a few lines.
func (r *Report) String() string {
	lines := append([]string{r.title + "."}, r.details()...)
	if r.Schedule != "" {
		lines = append(lines, r.replayText())
	}
	return strings.Join(lines, "\n")
}

func (r *Report) details() (lines []string) {
	if r.extent == "" { // an example
		return nil
	}
	if r.Reason != "" {
		lines = append(lines, strings.ToUpper(r.Reason[:1])+r.Reason[1:]+".")
	}
	return append(lines, r.extent)
}

func (r *Report) replayText() string { return fmt.Sprintf("check.Replay(%q)", r.Schedule) }

// Failure returns nil unless the verdict is [Violated]. Then it returns an error that shows itself as the report does,
// for a test in which a search that finds nothing is to pass.
func (r *Report) Failure() error {
	if r.Verdict != Violated {
		return nil
	}
	return failedReport{r}
}

type failedReport struct{ *Report }

func (f failedReport) Error() string { return f.Reason }
