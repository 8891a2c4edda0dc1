package sched

import "fmt"

// A Policy chooses among the jobs in the queue.
type Policy struct {
	Name string
	// Rank is called whenever a job joins the queue or goes back to it.
	// The job of least rank runs next, and a tie goes to the lowest requester.
	Rank func(Task) int
	// Preempt makes a running job give way as soon as a job of lower rank is in the queue.
	Preempt bool
	// Quantum, if not zero, is the longest that a job runs before it goes back to the queue.
	Quantum int
}

// A Task is a job as a [Policy] sees it.
type Task struct {
	Job
	Ready     int // when its requester had it ready
	Remaining int // how much of it has not run
	Turn      int // rises each time that any job joins the queue or goes back to it
}

var (
	// SJF runs the shortest job to its end. Long jobs can starve.
	SJF = Policy{Name: "SJF", Rank: func(t Task) int { return t.Length }}
	// FCFS runs jobs to their ends in the order in which they joined the queue. Short jobs wait behind long ones.
	FCFS = Policy{Name: "FCFS", Rank: func(t Task) int { return t.Turn }}
	// SRTF always runs the job with the least time left. With independent jobs and no bound on the queue,
	// no policy has a lower mean waiting time.
	SRTF = Policy{Name: "SRTF", Rank: func(t Task) int { return t.Remaining }, Preempt: true}
)

// RoundRobin runs each job in turn for at most a quantum. A job that arrives just as a quantum ends goes ahead
// of the one that is sent back.
func RoundRobin(quantum int) Policy {
	if quantum < 1 {
		fail("the quantum is %d; it must be at least 1", quantum)
	}
	return Policy{Name: fmt.Sprintf("round robin (%d)", quantum), Rank: FCFS.Rank, Quantum: quantum}
}

// Aging is [SJF] in which a job counts as one unit shorter for each period that it has waited, so that none starves.
// All waiting jobs age at the same rate, so their order is already known when they join the queue.
func Aging(period int) Policy {
	if period < 1 || period > 1e6 {
		fail("the period of aging is %d; it must be from 1 to 1000000", period)
	}
	rank := func(t Task) int { return t.Length*period + t.Ready }
	return Policy{Name: fmt.Sprintf("SJF with aging (%d)", period), Rank: rank}
}

func fail(format string, args ...any) { panic(fmt.Errorf("sched: "+format, args...)) }
