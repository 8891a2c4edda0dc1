package sched

import (
	"math/rand/v2"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

const none = -1

// A simulation is one processor, its queue, and the requesters. Each requester has one current job.
type simulation struct {
	*Result
	policy    Policy
	random    *rand.Rand
	now, turn int
	current   []int // by requester: an index of Jobs
	remaining []int // by requester: of its current job
	following []int // by job: its requester's next

	future   queue // requesters by the time at which their job is ready
	outside  []int // requesters whose job is ready and has no place
	waiting  queue
	occupied int // places in the queue, with the running job's
}

// Run simulates the workload on one processor. The same workload always gives the same result.
// The processor chooses only after all ready jobs that fit have joined the queue, so that under [SJF]
// a [Batch] is served in an order that [Serve] can give too. A choice costs O(log requesters).
//
// Run panics with an error that names a parameter that is out of range.
func (w Workload) Run(p Policy) *Result {
	n := w.check(p)
	display.Seeded(w.Seed)
	s := simulation{
		Result: &Result{Policy: p.Name, Jobs: make([]Served, len(w.Jobs)), requesters: n, size: w.Queue},
		policy: p, random: rand.New(rand.NewPCG(uint64(w.Seed), 0)),
		current: make([]int, n), remaining: make([]int, n), following: make([]int, len(w.Jobs)),
	}
	s.Slices, s.log = make([]Slice, 0, len(w.Jobs)), make([]int, 0, 2*len(w.Jobs))
	for r := range s.current {
		s.current[r] = none
	}
	for i := len(w.Jobs) - 1; i >= 0; i-- {
		r := w.Jobs[i].Requester
		s.Jobs[i] = Served{Job: w.Jobs[i], Started: none}
		s.following[i], s.current[r] = s.current[r], i
	}
	for r, job := range s.current {
		s.prepare(r, job)
	}
	for choices := 0; s.occupied > 0 || len(s.future) > 0; choices++ {
		if choices%4096 == 0 {
			interrupt.Check()
		}
		if s.occupied == 0 {
			s.now = s.future[0].rank
			s.admit()
		}
		s.run(s.waiting.take().requester)
	}
	return s.Result
}

// prepare makes a job its requester's current one.
func (s *simulation) prepare(r, job int) {
	s.current[r] = job
	if job != none {
		j := &s.Jobs[job]
		j.Ready, s.remaining[r] = max(s.now, j.Arrival), j.Length
		s.future.add(entry{j.Ready, r})
	}
}

// admit fills the queue with jobs that are ready.
func (s *simulation) admit() {
	for len(s.future) > 0 && s.future[0].rank <= s.now {
		s.outside = append(s.outside, s.future.take().requester)
	}
	// While more jobs are ready than there are places, the seed decides which job gets the next place.
	for s.occupied < s.size && len(s.outside) > s.size-s.occupied {
		i, last := s.random.IntN(len(s.outside)), len(s.outside)-1
		s.join(s.outside[i])
		s.outside[i], s.outside = s.outside[last], s.outside[:last]
	}
	if s.occupied < s.size {
		for _, r := range s.outside {
			s.join(r)
		}
		s.outside = s.outside[:0]
	}
}

func (s *simulation) join(r int) {
	s.occupied++
	s.Jobs[s.current[r]].Queued = s.now
	s.log = append(s.log, s.current[r])
	s.waiting.add(s.entry(r))
}

func (s *simulation) entry(r int) entry {
	s.turn++
	j := &s.Jobs[s.current[r]]
	return entry{s.policy.Rank(Task{j.Job, j.Ready, s.remaining[r], s.turn}), r}
}

// run gives the processor to a requester's job until it ends, uses up its quantum or is preempted.
func (s *simulation) run(r int) {
	job, start := s.current[r], s.now
	if s.Jobs[job].Started == none {
		s.Jobs[job].Started = start
		s.log = append(s.log, ^job)
	}
	end := start + s.remaining[r]
	if s.policy.Quantum > 0 {
		end = start + min(s.remaining[r], s.policy.Quantum)
	}
	for len(s.future) > 0 && s.future[0].rank < end {
		s.advance(r, s.future[0].rank)
		s.admit()
		if s.policy.Preempt && len(s.waiting) > 0 && s.waiting[0].rank < s.entry(r).rank {
			end = s.now
		}
	}
	s.advance(r, end)
	if n := len(s.Slices); n > 0 && s.Slices[n-1].Job == job {
		s.Slices[n-1].To = end
	} else {
		s.Slices = append(s.Slices, Slice{job, start, end})
	}
	if s.remaining[r] > 0 {
		s.admit()
		s.waiting.add(s.entry(r))
		return
	}
	s.Jobs[job].Finished = end
	s.occupied--
	s.prepare(r, s.following[job])
	s.admit()
}

func (s *simulation) advance(running, to int) {
	s.remaining[running] -= to - s.now
	s.now = to
}
