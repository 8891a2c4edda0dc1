package sim

import (
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
)

// Faults counts the faults that really occurred in a run. A fault that was due after the run's end is not counted.
type Faults struct {
	Crashes, Restarts, Pauses, Partitions int

	// The rest count messages.
	Dropped    int // lost by a link
	Blocked    int // lost to a partition
	Lost       int // lost because the receiver had crashed
	Duplicated int
	Reordered  int // received after one that was sent later on the same link
	// Withheld and Altered are the work of Byzantine nodes; a message that one makes up counts as altered.
	Withheld, Altered int
	// Equivocated counts the lies that differ from what another node was told, in the same step, for the same message.
	Equivocated int
}

// String lists the counts that are not zero, or says "none".
func (f Faults) String() string {
	var parts []string
	add := func(n int, one, many string) {
		if n > 0 {
			parts = append(parts, phrase.CountAs(n, one, many))
		}
	}
	messages := func(n int, what string) { add(n, "message "+what, "messages "+what) }
	add(f.Crashes, "crash", "crashes")
	add(f.Restarts, "restart", "restarts")
	add(f.Pauses, "pause", "pauses")
	add(f.Partitions, "partition", "partitions")
	messages(f.Dropped, "lost on a link")
	messages(f.Blocked, "lost to a partition")
	messages(f.Lost, "lost to a crash")
	messages(f.Duplicated, "duplicated")
	messages(f.Reordered, "overtaken")
	messages(f.Withheld, "withheld")
	messages(f.Altered, "altered")
	add(f.Equivocated, "equivocation", "equivocations")
	if parts == nil {
		return "none"
	}
	return strings.Join(parts, ", ")
}

// Crashed tells whether a node is down at the end of the run.
func (r *Result) Crashed(id int) bool { return r.member(id).crashed }

// Outages returns when a node was down, from each crash to its restart or else to [Never].
func (r *Result) Outages(id int) []Span { return slices.Clone(r.outages[r.member(id).id]) }

// Pauses returns when a node was paused. A pause that outlasts the run lasts to [Never].
func (r *Result) Pauses(id int) []Span { return slices.Clone(r.pauses[r.member(id).id]) }

// Down tells whether a node was crashed at a time.
func (r *Result) Down(id, time int) bool {
	_, down := r.outages.at(r.member(id).id, time)
	return down
}

// at returns the span of a node that has the given time, if one does.
func (s spans) at(id, time int) (Span, bool) {
	i, _ := slices.BinarySearchFunc(s[id], time, func(s Span, time int) int {
		if s.To <= time && s.To != Never {
			return -1
		}
		return 1
	})
	if i < len(s[id]) && s[id][i].From <= time {
		return s[id][i], true
	}
	return Span{}, false
}

// Byzantine tells whether the scenario made a node Byzantine.
func (r *Result) Byzantine(id int) bool { return r.plan.lies[r.member(id).id] != nil }

// Clock returns what a node's own clock read at a time.
func (r *Result) Clock(id, time int) int { return r.plan.clockOf(r.member(id)).read(max(0, time)) }
