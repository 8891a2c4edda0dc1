package lab

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// A mistake is a typical wrong solution: the master's own, with one text replaced.
type mistake struct{ name, old, new, marks, words string }

var mistakes = map[string][]mistake{
	"ring-election": {
		{"a woken node never stands", "} else if !n.awake {", "} else if false {", "+--+++", "no leader"},
		{"no node swallows an id", "if m.ID > c.ID() {\n\t\t\tn.awake", "if m.ID != c.ID() {\n\t\t\tn.awake", "---+++",
			"the smaller id"},
		{"part 1 again for part 2", "return &Frugal{}", "return &Simple{}", "++++--", "is like n²"},
		{"an early message is lost", "n.behind = append(n.behind, m)", "n.behind = []Bid{m}", "+++-++",
			"on some schedule"},
		{"the library's election", "return &Frugal{}", "return election.Franklin()", "+++---",
			"may not use election.Franklin"},
	},
	"bully": {
		{"nobody misses the leader", `n.become(c, "follower", patience, Doubt{})`,
			`n.become(c, "follower", 999, Doubt{})`, "+-+-+", "crashes at time"},
		{"waits for ever after an OK", `n.become(c, "waiting", patience, Doubt{})`,
			`n.become(c, "waiting", 999, Doubt{})`, "+-+-+", "no leader"},
		{"old timers run on", "\tc.Cancel(n.timer)\n", "", "-----", ""},
	},
	"ricart-agrawala": {
		{"ties are not broken", " || l.stamp == m.Stamp && c.ID() < from", "", "----", "held"},
		{"both sides win a tie", " && c.ID() < from", "", "----", "deadlock"},
		{"the clock ignores stamps", "l.clock = max(l.clock, m.Stamp)", "", "----", "safety is violated"},
		{"old replies are sent again", "l.stamp, l.deferred = 0, nil", "l.stamp = 0", "+---", ""},
	},
	"clocks-and-snapshots": {
		{"tick changes its argument", "next := slices.Clone(v)", "next := v", "-+++++", "tick("},
		{"an event is before itself", "return !slices.Equal(a, b)", "return true", "+-++++", "before("},
		{"only neighbours are compared", "for _, other := range cut {",
			"for _, other := range cut[i:min(i+2, len(cut))] {", "+++-++", "consistent("},
		{"links are not recorded", "if slices.Contains(r.open, from) {", "if false {", "++++--", "was in transit"},
		{"a link is recorded past its marker", "if slices.Contains(r.open, from) {", "if r.saved && from != c.ID() {",
			"++++--", "was not in transit"},
	},
	"sjf-scheduler": {
		{"a tie goes to the last", "length < lengths[best]", "length <= lengths[best]", "-++-", "goes first"},
		{"serves before the queue is full", "m.queued.Load() == min(m.size, m.active.Load())", "m.queued.Load() > 0",
			"++--", "could hold"},
		{"waits for requesters that are done", "min(m.size, m.active.Load())", "m.size", "++--", "deadlock"},
		{"writes outside the lock", "\tm.mu.Lock()\n\tm.changed.WaitUntil(func() bool { return m.queued.Load() < " +
			"m.size })\n\tm.lengths[r].Store(length)",
			"\tm.lengths[r].Store(length)\n\tm.mu.Lock()\n\tm.changed.WaitUntil(func() bool { return " +
				"m.queued.Load() < m.size })", "+-+-", "data race"},
	},
	"bounded-buffer": {
		{"a producer waits only once", "for len(b.items) == b.capacity &&", "if len(b.items) == b.capacity &&",
			"+-++++++", "one item was taken"},
		{"a consumer waits only once", "for len(b.items) == 0 &&", "if len(b.items) == 0 &&", "+++-++++",
			"the consumers took"},
		{"no bound", "len(b.items) == b.capacity &&", "false &&", "+-+++-++", "has room for 2"},
		{"Close wakes one consumer", "b.notEmpty.Broadcast()", "b.notEmpty.Signal()", "++++-+++", "deadlock"},
		{"Close forgets the producers", "b.notFull.Broadcast()", "", "+++++-++", "deadlock"},
		{"Close takes no lock", "b.mu.Lock()\n\tdefer b.mu.Unlock()\n\tb.closed", "b.closed", "++++----", "data race"},
		{"a producer that has waited ignores Close", "b.notFull.Wait()\n\t}\n\tif b.closed {",
			"b.notFull.Wait()\n\t}\n\tif b.closed && len(b.items) == 0 {", "+++++-++", "Put has returned true"},
	},
	"merge-sort": {
		{"not stable", "less(b[0], a[0])", "!less(a[0], b[0])", "+-++++-", "element"},
		{"merges serially", "if len(out) > cutoff {", "if false {", "+++++-+", "on 16 workers the speed-up is"},
		{"never forks", "const cutoff = 32", "const cutoff = 1 << 30", "++++--+", "the speed-up is 1,"},
		{"the library's binary search is no mistake", "low, high := 0, len(xs)",
			"low := sort.Search(len(xs), func(i int) bool { return !has(xs[i]) })\nhigh := low", "+++++++", ""},
		{"work that the record cannot see", "par.Do(func() { mergeSort(a, less) }, func() { mergeSort(b, less) })",
			"done := make(chan bool)\ngo func() { mergeSort(a, less); done <- true }()\n<-done\nmergeSort(b, less)",
			"-++---+", "not with go"},
		{"the library's sort", "if len(xs) < 2 {", "if sort.SliceStable(xs, func(i, " +
			"j int) bool { return less(xs[i], xs[j]) }); true {", "-------", "does not allow sort.SliceStable"},
	},
}

// submissionOf returns a master with one text replaced, as a submission.
func submissionOf(tb testing.TB, m *Master, old, new string) Submission {
	nb := must(notebook.Parse("lab.ipynb", m.Data))
	for _, c := range nb.Cells {
		if strings.Contains(c.Source, old) {
			c.Source = strings.Replace(c.Source, old, new, 1)
			return inMemory("student", "lab.ipynb", must(nb.JSON()))
		}
	}
	tb.Fatalf("there is no %q to replace", old)
	return Submission{}
}

func TestShippedLabs(t *testing.T) {
	paths := must(filepath.Glob("../../notebooks/labs/*.ipynb"))
	if len(paths) != len(mistakes) {
		t.Errorf("there are %d labs, and mistakes for %d", len(paths), len(mistakes))
	}
	for _, path := range paths {
		m := must(Load(path))
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			if err := m.Verify(t.Context()); err != nil {
				t.Fatal(err)
			}
			untouched := must(m.Grade(t.Context(), inMemory("", "lab.ipynb", must(must(m.Assign(t.Context())).JSON()))))
			expect(t, untouched, strings.Repeat("-", len(m.Tests)), "")
			for _, c := range mistakes[m.Name] {
				t.Run(c.name, func(t *testing.T) {
					expect(t, must(m.Grade(t.Context(), submissionOf(t, m, c.old, c.new))), c.marks, c.words)
				})
			}
		})
	}
}
