// Package sched is the shortest-job-first scheduler with a bounded queue, and the policies that it is compared with.
//
//	[ReadFiles]                      job files, one for each requester
//	[Serve]                          the scheduler on real goroutines
//	[Check], [Result.Check]          whether a log, or a simulated run, keeps the rules
//	[Batch], [Arrivals], [Random]    a [Workload], to simulate under a [Policy] with Run or Compare
//
// The rules: each requester has at most one request in the queue. The scheduler serves the shortest queued job,
// and a tie goes to the lowest requester. It serves only when the queue is as full as it can be: the queue is at
// its size, or holds a request from every requester that has work left.
package sched

import (
	"fmt"
	"strconv"
)

// An Event is a request entering the queue, or being served.
type Event struct {
	Requester, Length int
	Service           bool
}

// String returns the line that the scheduler prints.
func (e Event) String() string {
	verb := "requester "
	if e.Service {
		verb = "service requester "
	}
	return verb + strconv.Itoa(e.Requester) + " joblength " + strconv.Itoa(e.Length)
}

func checkQueue(size int) error {
	if size < 1 {
		return fmt.Errorf("sched: the queue size is %d; it must be at least 1", size)
	}
	return nil
}

// CheckInput returns the number of requesters that have work, or an error if the size or a job length is invalid.
func CheckInput(size int, requesters [][]int) (active int, err error) {
	for r, jobs := range requesters {
		for i, length := range jobs {
			if length < 0 {
				return 0, fmt.Errorf("sched: job %d of requester %d has the negative length %d", i, r, length)
			}
		}
		active += min(1, len(jobs))
	}
	return active, checkQueue(size)
}

// Check returns an error that names the first event of log that breaks a rule, or the jobs that were never served.
func Check(size int, requesters [][]int, log []Event) error {
	return checkLog(size, requesters, log, true)
}

func checkLog(size int, requesters [][]int, log []Event, mustFillQueue bool) error {
	active, err := CheckInput(size, requesters)
	if err != nil {
		return err
	}
	var queue queue
	served, inQueue := make([]int, len(requesters)), map[int]bool{}
	for i, e := range log {
		broken := func(format string, args ...any) error {
			return fmt.Errorf("sched: line %d, %q: %s", i+1, e, fmt.Sprintf(format, args...))
		}
		r := e.Requester
		queued := inQueue[r]
		switch {
		case r < 0 || r >= len(requesters) || served[r] == len(requesters[r]):
			return broken("that requester has no job left")
		case e.Length != requesters[r][served[r]]:
			return broken("that requester's next job has length %d", requesters[r][served[r]])
		case !e.Service && queued:
			return broken("that requester has a request in the queue already")
		case !e.Service && len(queue) == size:
			return broken("the queue is full")
		case !e.Service:
			queue.add(entry{e.Length, r})
			inQueue[r] = true
			continue
		case !queued:
			return broken("that job is not in the queue")
		case mustFillQueue && len(queue) < min(size, active):
			return broken("the queue holds %d and could hold %d", len(queue), min(size, active))
		}
		if best := queue.take(); best.requester != r {
			return broken("requester %d's job of length %d goes first", best.requester, best.rank)
		}
		delete(inQueue, r)
		served[r]++
		if served[r] == len(requesters[r]) {
			active--
		}
	}
	if active > 0 {
		return fmt.Errorf("sched: the log ends while %d of the requesters have work left", active)
	}
	return nil
}
