package sched

import (
	"math"
	"math/rand/v2"

	"github.com/gophernb/gophernb/stdlib/display"
)

// A Job is ready at its arrival, or when the previous job of its requester has finished, if that is later.
type Job struct{ Requester, Arrival, Length int }

// A Workload is the input of a simulation.
type Workload struct {
	// Jobs lists each requester's jobs in their order. Requesters are numbered from 0.
	Jobs []Job
	// Queue is how many jobs the queue holds. A job keeps its place while it runs.
	Queue int
	// Seed decides who gets a place when several requesters want it, as the operating system does for real threads.
	Seed int
}

// The limits of a simulation.
const (
	MaxRequesters = 10_000_000
	MaxLength     = 1_000_000_000
	MaxArrival    = 1_000_000_000_000_000
	MaxQuanta     = 20_000_000
)

// Batch is the input of [Serve]: a queue size, and each requester's job lengths, all there from the start.
func Batch(queue int, requesters ...[]int) Workload {
	w := Workload{Queue: queue}
	for r, lengths := range requesters {
		for _, length := range lengths {
			w.Jobs = append(w.Jobs, Job{Requester: r, Length: length})
		}
	}
	return w
}

// Arrivals is the textbook's input: independent jobs, and a queue with room for all.
func Arrivals(times, lengths []int) Workload {
	if len(times) != len(lengths) {
		fail("there are %d arrival times and %d lengths", len(times), len(lengths))
	}
	w := Workload{Queue: max(1, len(times))}
	for i := range times {
		w.Jobs = append(w.Jobs, Job{i, times[i], lengths[i]})
	}
	return w
}

// Random returns n independent jobs with geometric lengths of mean 10 and Poisson arrivals,
// which keep the processor busy for about the share load of the time.
func Random(n int, load float64, seed int) Workload {
	if n < 0 || n > MaxRequesters {
		fail("the number of jobs is %d; it must be from 0 to %d", n, MaxRequesters)
	}
	if !(load >= 1e-6) {
		fail("the load is %v; it must be at least 0.000001", load)
	}
	display.Seeded(seed)
	const mean = 10.0
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	times, lengths, now := make([]int, n), make([]int, n), 0.0
	for i := range n {
		times[i], lengths[i] = int(now), 1+int(random.ExpFloat64()/-math.Log(1-1/mean))
		now += random.ExpFloat64() * mean / load
	}
	return Arrivals(times, lengths)
}

// Seeded returns w with another Seed.
func (w Workload) Seeded(seed int) Workload {
	w.Seed = seed
	return w
}

// check panics if w cannot be simulated under p, and otherwise returns the number of requesters.
func (w Workload) check(p Policy) (requesters int) {
	if err := checkQueue(w.Queue); err != nil {
		panic(err)
	}
	if p.Rank == nil || p.Quantum < 0 {
		fail("the policy %q needs a Rank function, and a Quantum that is not negative", p.Name)
	}
	quanta := 0
	for i, job := range w.Jobs {
		switch {
		case job.Requester < 0 || job.Requester >= MaxRequesters:
			fail("job %d has requester %d; it must be from 0 to %d", i, job.Requester, MaxRequesters-1)
		case job.Length < 0 || job.Length > MaxLength:
			fail("job %d has length %d; it must be from 0 to %d", i, job.Length, MaxLength)
		case job.Arrival < 0 || job.Arrival > MaxArrival:
			fail("job %d arrives at %d; it must be from 0 to %d", i, job.Arrival, MaxArrival)
		}
		requesters = max(requesters, job.Requester+1)
		if p.Quantum > 0 {
			quanta += job.Length / p.Quantum
		}
	}
	if quanta > MaxQuanta {
		fail("the jobs take %d quanta, and the limit is %d: use a larger quantum", quanta, MaxQuanta)
	}
	return requesters
}
