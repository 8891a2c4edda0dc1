package sched

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Result is a simulated schedule. It shows as a lane chart with the length of the queue.
type Result struct {
	Policy string
	Jobs   []Served // in the workload's order
	Slices []Slice  // in the order of time

	requesters int
	size       int   // of the queue
	log        []int // holds a job's index i when it joins the queue, and ^i when it first runs
}

// Served is a job with the times at which it was ready, joined the queue, first ran and finished.
type Served struct {
	Job
	Ready, Queued, Started, Finished int
}

// Turnaround is the time from ready to finished.
func (j Served) Turnaround() int { return j.Finished - j.Ready }

// Waiting is the part of the turnaround in which the job did not run, in the queue or outside it.
func (j Served) Waiting() int { return j.Turnaround() - j.Length }

// Response is the time from ready to first running.
func (j Served) Response() int { return j.Started - j.Ready }

// A Slice is a stretch of time in which one job, an index of Jobs, has the processor.
type Slice struct{ Job, From, To int }

// Mean returns the mean of a measure such as [Served.Waiting] over all jobs, or NaN if there are none.
func (r *Result) Mean(measure func(Served) int) float64 {
	sum := 0.0
	for _, j := range r.Jobs {
		sum += float64(measure(j))
	}
	return sum / float64(len(r.Jobs))
}

// MeanWaiting is the mean of the jobs' waiting times.
func (r *Result) MeanWaiting() float64 { return r.Mean(Served.Waiting) }

// MeanTurnaround is the mean of the jobs' turnaround times.
func (r *Result) MeanTurnaround() float64 { return r.Mean(Served.Turnaround) }

// LongestWait is the greatest waiting time. Where it grows with the workload, a job is starving.
func (r *Result) LongestWait() int {
	longest := 0
	for _, j := range r.Jobs {
		longest = max(longest, j.Waiting())
	}
	return longest
}

// Log returns the lines that the scheduler would print. A job's service is when it first runs.
func (r *Result) Log() []Event {
	events := make([]Event, len(r.log))
	for i, job := range r.log {
		j := r.Jobs[max(job, ^job)]
		events[i] = Event{j.Requester, j.Length, job < 0}
	}
	return events
}

// Check is the function [Check] for a simulated run: it returns an error for the first event that breaks the rules
// of the shortest-job-first scheduler. A simulation does not wait for later arrivals, so the rule that the queue
// must be full applies only if all jobs are there from the start.
func (r *Result) Check() error {
	requesters := make([][]int, r.requesters)
	allFromStart := true
	for _, j := range r.Jobs {
		requesters[j.Requester] = append(requesters[j.Requester], j.Length)
		allFromStart = allFromStart && j.Arrival == 0
	}
	return checkLog(r.size, requesters, r.Log(), allFromStart)
}

// QueueLength returns the number of jobs in the queue, the running one included, over time.
func (r *Result) QueueLength() plot.Level {
	// A change is twice its time, plus one if a job joins. So plain integers sort into the order of time.
	changes := make([]int, 0, 2*len(r.Jobs))
	for _, j := range r.Jobs {
		changes = append(changes, 2*j.Queued+1, 2*j.Finished)
	}
	slices.Sort(changes)
	level, length := plot.Level{Name: "queue"}, 0
	for i, change := range changes {
		length += change%2*2 - 1
		if i+1 == len(changes) || changes[i+1]/2 != change/2 {
			level.Times, level.Values = append(level.Times, float64(change/2)), append(level.Values, float64(length))
		}
	}
	return level
}

// Lanes has a lane for each requester.
func (r *Result) Lanes() plot.Lanes {
	const running, queued, outside = "running", "in the queue", "waiting for a place"
	l := plot.Lanes{Title: r.Policy, Kinds: []string{running, outside, queued}, Level: r.QueueLength()}
	if len(r.Jobs) > 0 {
		l.Title += fmt.Sprintf(": mean waiting %v, mean turnaround %v, longest wait %d",
			rounded(r.MeanWaiting()), rounded(r.MeanTurnaround()), r.LongestWait())
	}
	for i := range r.requesters {
		l.Names = append(l.Names, "requester "+strconv.Itoa(i))
	}
	add := func(j Served, from, to int, kind, label string, shape plot.SpanShape) {
		if to > from || shape == plot.Solid {
			l.Spans = append(l.Spans, plot.Span{
				Lane: j.Requester, From: float64(from), To: float64(to), Kind: kind, Label: label, Shape: shape,
			})
		}
	}
	for _, s := range r.Slices {
		add(r.Jobs[s.Job], s.From, s.To, running, strconv.Itoa(s.To-s.From), plot.Solid)
	}
	for _, j := range r.Jobs {
		add(j, j.Ready, j.Queued, outside, "", plot.Thin)
		if j.Finished-j.Queued > j.Length {
			add(j, j.Queued, j.Finished, queued, "", plot.Thin)
		}
	}
	return l
}

// Display draws the lanes.
func (r *Result) Display() display.Bundle { return r.Lanes().Display() }

func (r *Result) String() string { return r.Lanes().String() }

// Table has a row for each job.
func (r *Result) Table() *plot.Table {
	t := plot.NewTable("requester", "length", "ready", "queued", "started", "finished", "waiting", "turnaround")
	t.Title = r.Policy
	for _, j := range r.Jobs {
		t.Add(j.Requester, j.Length, j.Ready, j.Queued, j.Started, j.Finished, j.Waiting(), j.Turnaround())
	}
	return t
}

// Compare runs the workload under each policy and returns a table of their measures.
// With no policies it takes FCFS, SJF, SRTF and round robin with a quantum of 2.
func (w Workload) Compare(policies ...Policy) *plot.Table {
	if len(policies) == 0 {
		policies = []Policy{FCFS, SJF, SRTF, RoundRobin(2)}
	}
	t := plot.NewTable("policy", "mean waiting", "mean turnaround", "mean response", "longest wait", "preemptions")
	for _, p := range policies {
		r := w.Run(p)
		preemptions := len(r.Slices) - len(r.Jobs)
		t.Add(p.Name, r.MeanWaiting(), r.MeanTurnaround(), r.Mean(Served.Response), r.LongestWait(), preemptions)
	}
	return t
}

func rounded(x float64) string { return strconv.FormatFloat(math.Round(x*100)/100, 'f', -1, 64) }
