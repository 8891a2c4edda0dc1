package sched

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

var course = [][]int{{5, 3}, {2, 8}, {4}}

func serve(t *testing.T, size int, requesters [][]int) (log []Event) {
	t.Helper()
	if err := Serve(size, requesters, func(e Event) { log = append(log, e) }); err != nil {
		t.Fatal(err)
	}
	return log
}

func TestCourseExample(t *testing.T) {
	for _, log := range [][]Event{serve(t, 3, course), Batch(3, course...).Run(SJF).Log()} {
		var order []int
		for _, e := range log {
			if e.Service {
				order = append(order, e.Length)
			}
		}
		if !slices.Equal(order, []int{2, 4, 5, 3, 8}) {
			t.Errorf("served %v", order)
		}
	}
}

func randomJobs(random *rand.Rand, requesters int, jobs func() int, longest int) [][]int {
	all := make([][]int, requesters)
	for r := range all {
		for range jobs() {
			all[r] = append(all[r], random.IntN(longest))
		}
	}
	return all
}

func TestRealAndSimulatedKeepTheRules(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range 1000 {
		size, jobs := 1+random.IntN(7), randomJobs(random, random.IntN(8), func() int { return random.IntN(5) }, 4)
		for _, log := range [][]Event{serve(t, size, jobs), Batch(size, jobs...).Seeded(seed).Run(SJF).Log()} {
			if err := Check(size, jobs, log); err != nil {
				t.Fatalf("size %d, jobs %v: %v", size, jobs, err)
			}
		}
	}
}

func TestCheckOfASimulatedRun(t *testing.T) {
	for _, w := range []Workload{Batch(3, course...), Batch(2, course...), Random(50, 0.9, 1)} {
		if err := w.Run(SJF).Check(); err != nil {
			t.Error(err)
		}
		if err := w.Run(FCFS).Check(); !strings.Contains(fmt.Sprint(err), "goes first") {
			t.Errorf("FCFS passes for SJF: %v", err)
		}
	}
}

func TestCheckFindsEachBrokenRule(t *testing.T) {
	jobs := [][]int{{4}, {4}, {1}}
	a, b, c := Event{0, 4, false}, Event{1, 4, false}, Event{2, 1, false}
	for want, log := range map[string][]Event{
		"3 of the requesters": {},
		"no job left":         {{3, 1, false}},
		"has length 4":        {{0, 0, false}},
		"already":             {a, a},
		"is full":             {a, b, c},
		"not in the queue":    {a, b, {2, 1, true}},
		"could hold 2":        {a, {0, 4, true}},
		"requester 0's job":   {a, b, {1, 4, true}},
		"requester 2's job":   {a, c, {0, 4, true}},
	} {
		if err := Check(2, jobs, log); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestPanicInReportStopsEveryGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	for at := range 10 {
		calls := 0
		got := panicOf(func() {
			_ = Serve(2, course, func(Event) {
				calls++
				if calls > at {
					panic("stop")
				}
			})
		})
		if got != "stop" || calls != at+1 {
			t.Errorf("panic %v after %d calls, want %d", got, calls, at+1)
		}
	}
	for start := time.Now(); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("goroutines are left")
		}
	}
}

func TestReadFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs")
	for text, want := range map[string]string{
		"5\n3\n": "[[5 3]]", "5\r\n3": "[[5 3]]", "5\r3\r": "[[5 3]]",
		"\ufeff5\n\n \t3\u00a0\n\n": "[[5 3]]", "": "[[]]",
		"\xff\xfe5\x00\r\x00\n\x003\x00": "[[5 3]]", "\xfe\xff\x005\x00\n\x003": "[[5 3]]",
		"5\r\n\r\nx\r\n": `jobs:3: "x" is not`, "5 3": `jobs:1: "5 3" is not`,
		"1\n-2": "jobs:2: the job length -2 is negative",
		"2.5":   "jobs:1:", "99999999999999999999": "too large",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(ReadFiles(path)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestWorkedExample(t *testing.T) {
	w := Arrivals([]int{0, 1, 2, 3}, []int{8, 4, 9, 5})
	for want, p := range map[float64]Policy{8.75: FCFS, 7.75: SJF, 6.5: SRTF, 11.75: RoundRobin(4)} {
		if got := w.Run(p).MeanWaiting(); got != want {
			t.Errorf("%s: mean waiting %v, want %v", p.Name, got, want)
		}
	}
	want := "{queue [0 1 2 3 8 12 17 26] [1 2 3 4 3 2 1 0]}"
	if got := fmt.Sprint(w.Run(SJF).QueueLength()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := w.Run(SRTF).String(); !strings.Contains(got, "requester 0: [0, 1) 1, [10, 17) 7") {
		t.Errorf("got %s", got)
	}
}

// tickByTick returns when independent jobs finish, by a scan of a list at each unit of time.
func tickByTick(jobs []Job, p Policy) []int {
	finished, ran := make([]int, len(jobs)), make([]int, len(jobs))
	var list []int
	rank := func(j int) int {
		return p.Rank(Task{jobs[j], jobs[j].Arrival, jobs[j].Length - ran[j], slices.Index(list, j)})
	}
	for now, running, used := 0, none, 0; slices.Contains(finished, 0); now++ {
		for j := range jobs {
			if jobs[j].Arrival == now {
				list = append(list, j)
			}
		}
		outranks := func(j int) bool { return rank(j) < rank(running) }
		if running != none && (used == p.Quantum || p.Preempt && slices.ContainsFunc(list, outranks)) {
			list, running = append(list, running), none
		}
		if running == none && len(list) > 0 {
			running, used = slices.MinFunc(list, func(a, b int) int { return (rank(a)-rank(b))*len(jobs) + a - b }), 0
			list = slices.DeleteFunc(list, func(j int) bool { return j == running })
		}
		if running != none {
			used++
			ran[running]++
			if ran[running] == jobs[running].Length {
				finished[running], running = now+1, none
			}
		}
	}
	return finished
}

func TestAgainstTickByTick(t *testing.T) {
	for seed := range 200 {
		w := Random(12, 1.2, seed)
		for _, p := range []Policy{FCFS, SJF, SRTF, RoundRobin(1), RoundRobin(3), Aging(2)} {
			r := w.Run(p)
			for j, want := range tickByTick(w.Jobs, p) {
				if r.Jobs[j].Finished != want {
					t.Fatalf("%s, seed %d: job %d finished at %d, want %d", p.Name, seed, j, r.Jobs[j].Finished, want)
				}
			}
			if r.MeanWaiting() < w.Run(SRTF).MeanWaiting() {
				t.Fatalf("seed %d: %s beats SRTF", seed, p.Name)
			}
		}
	}
}

func TestStarvation(t *testing.T) {
	for _, n := range []int{100, 1000} {
		w := Batch(2, []int{9}, slices.Repeat([]int{2}, n))
		if got := w.Run(SJF).LongestWait(); got != 2*n {
			t.Errorf("SJF: longest wait %d, want %d", got, 2*n)
		}
		if got := w.Run(Aging(2)).LongestWait(); got != 14 {
			t.Errorf("aging: longest wait %d, want 14", got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, f := range map[string]func(){
		"queue size is 0":    func() { panic(Serve(0, course, nil)) },
		"negative length -1": func() { panic(Serve(1, [][]int{{-1}}, nil)) },
		"queue size is -1":   func() { Batch(-1).Run(SJF) },
		"has length -1":      func() { Batch(1, []int{-1}).Run(SJF) },
		"quantum is 0":       func() { RoundRobin(0) },
		"larger quantum":     func() { Batch(1, []int{1e9}).Run(RoundRobin(1)) },
		"needs a Rank":       func() { Batch(1).Run(Policy{}) },
		"load is 0":          func() { Random(1, 0, 1) },
	} {
		if got := fmt.Sprint(panicOf(f)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// BenchmarkMillionJobs serves 1,000,000 jobs from 1,000 requesters, and from 100,000 to show how the cost grows.
func BenchmarkMillionJobs(b *testing.B) {
	const total = 1_000_000
	for _, c := range [][2]int{{1000, 1}, {1000, 10}, {1000, 100}, {1000, 1000}, {100_000, 100_000}} {
		size, jobs := c[1], randomJobs(rand.New(rand.NewPCG(1, 2)), c[0], func() int { return total / c[0] }, 1000)
		measure := func(name string, served func() int) {
			b.Run(fmt.Sprintf("%s/requesters=%d/queue=%d", name, c[0], size), func(b *testing.B) {
				for b.Loop() {
					if n := served(); n != total {
						b.Fatalf("served %d", n)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/total, "ns/job")
			})
		}
		measure("goroutines", func() (events int) {
			if err := Serve(size, jobs, func(Event) { events++ }); err != nil {
				b.Fatal(err)
			}
			return events / 2
		})
		w := Batch(size, jobs...)
		measure("simulated", func() int { return len(w.Run(SJF).Slices) })
	}
}
