package par_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
	"github.com/gophernb/gophernb/stdlib/par"
)

var schedules = []par.Option{
	par.Static(0), par.Static(1), par.Static(7), par.Dynamic(0), par.Dynamic(5), par.Guided(0), par.Guided(4),
	par.Auto(), par.Dynamic(math.MaxInt), par.Static(math.MaxInt),
}

// onCrews runs a test with several numbers of workers, so that it means the same on any machine.
func onCrews(t *testing.T, test func(t *testing.T)) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, workers := range []int{1, 2, 5} {
		runtime.GOMAXPROCS(workers)
		t.Run(fmt.Sprint(workers), test)
	}
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestEachIterationRunsOnce(t *testing.T) {
	onCrews(t, func(t *testing.T) {
		for s, schedule := range schedules {
			for _, n := range []int{-1, 0, 1, 2, 13, 101, 9001} {
				counts := make([]int, max(0, n))
				par.For(n, func(i int) { counts[i]++ }, schedule)
				par.Range(n, func(lo, hi int) {
					for i := lo; i < hi; i++ {
						counts[i]++
					}
				}, schedule, par.Threads(3))
				par.Team(3, func(th *par.Thread) { th.For(n, func(i int) { counts[i]++ }, schedule) })
				if i := slices.IndexFunc(counts, func(c int) bool { return c != 3 }); i >= 0 {
					t.Fatalf("schedule %d, n = %d: iteration %d ran %d times in three loops", s, n, i, counts[i])
				}
			}
		}
	})
}

func chunksOf(n int, options ...par.Option) string {
	var sizes []int
	starts := map[int]int{}
	par.Range(n, func(lo, hi int) { par.Critical("chunks", func() { starts[lo] = hi }) }, options...)
	for lo := 0; lo < n; lo = starts[lo] {
		sizes = append(sizes, starts[lo]-lo)
	}
	return fmt.Sprint(sizes)
}

func TestChunks(t *testing.T) {
	four := par.Threads(4)
	equal(t, "static", chunksOf(10, par.Static(0), four), "[3 3 2 2]")
	equal(t, "static 4", chunksOf(10, par.Static(4), four), "[4 4 2]")
	equal(t, "dynamic", chunksOf(10, par.Dynamic(3), four), "[3 3 3 1]")
	equal(t, "guided", chunksOf(100, par.Guided(5), four), "[25 19 14 11 8 6 5 5 5 2]")
	const nearlyAll = math.MaxInt - 1
	equal(t, "the longest loop", chunksOf(math.MaxInt, par.Dynamic(nearlyAll)), fmt.Sprint([]int{nearlyAll, 1}))
	for text, want := range map[string]string{
		"static":                "[3 3 2 2]",
		" DYNAMIC , 4 ":         "[4 4 2]",
		"nonmonotonic:guided,2": "[3 2 2 2 1]",
		"":                      "[1 1 1 1 1 1 1 1 1 1]",
	} {
		t.Setenv("OMP_SCHEDULE", text)
		equal(t, text, chunksOf(10, par.Runtime(), four), want)
	}
	owners := make([]int, 8)
	par.Team(3, func(th *par.Thread) { th.For(8, func(i int) { owners[i] = th.ID() }, par.Static(2)) })
	equal(t, "owners", fmt.Sprint(owners), "[0 0 1 1 2 2 0 0]")
}

func TestCollapse(t *testing.T) {
	var square [3][5]int
	var cube [2][3][4]int
	par.For2(3, 5, func(i, j int) { square[i][j] += 10*i + j })
	par.For3(2, 3, 4, func(i, j, k int) { cube[i][j][k] += 100*i + 10*j + k })
	par.For2(-2, -2, func(int, int) { t.Error("an empty loop has run") })
	equal(t, "square", square[2], [5]int{20, 21, 22, 23, 24})
	equal(t, "cube", cube[1][2], [4]int{120, 121, 122, 123})
}

func TestOrdered(t *testing.T) {
	onCrews(t, func(t *testing.T) {
		for _, schedule := range schedules {
			var order []int
			body := func(i int) func() {
				if i%3 == 0 {
					return nil
				}
				return func() { order = append(order, i) }
			}
			par.Ordered(60, body, schedule)
			par.Team(4, func(th *par.Thread) { th.Ordered(60, body, schedule) })
			if len(order) != 80 || !slices.IsSorted(order[:40]) || !slices.Equal(order[:40], order[40:]) {
				t.Fatal(order)
			}
		}
	})
}

func TestReductions(t *testing.T) {
	term := func(i int) float64 { return math.Sin(float64(i)) * math.Exp(float64(i%40)) }
	want := par.Sum(20_011, term, par.Threads(1))
	for i, schedule := range schedules {
		equal(t, "bits", par.Sum(20_011, term, schedule, par.Threads(1+i)), want)
	}
	var serial strings.Builder
	for i := range 2501 {
		fmt.Fprint(&serial, i)
	}
	concat := func(a, b string) string { return a + b }
	equal(t, "order", par.Reduce(2501, func(i int) string { return fmt.Sprint(i) }, concat), serial.String())
	equal(t, "sum", par.Sum(100_001, func(i int) int { return i }), 5_000_050_000)
	equal(t, "no terms", par.Sum(-3, func(int) int { return 1 }), 0)
	par.Team(5, func(th *par.Thread) {
		for round := range 3 {
			equal(t, "all", par.AllReduce(th, fmt.Sprint(th.ID()+round), concat), "0123456"[round:round+5])
		}
	})
}

func TestMutualExclusion(t *testing.T) {
	onCrews(t, func(t *testing.T) {
		plain, whole, real, greatest := 0, int32(0), 0.0, float32(0)
		par.For(3000, func(i int) {
			par.Critical("plain", func() { par.Critical("inner", func() { plain++ }) })
			par.Add(&whole, -2)
			par.Add(&real, 0.5)
			par.Update(&greatest, func(old float32) float32 { return max(old, float32(i)) })
		}, par.Dynamic(1), par.Threads(4))
		equal(t, "totals", fmt.Sprint(plain, whole, real, greatest), "3000 -6000 1500 2999")
	})
}

func TestTeam(t *testing.T) {
	onCrews(t, func(t *testing.T) {
		for _, size := range []int{1, 2, 40, 300} {
			values, singles, masters, sections, tasks := make([]int, size), 0, 0, [2]int{}, atomic.Int32{}
			par.Team(size, func(th *par.Thread) {
				for round := 1; round <= 3; round++ {
					values[th.ID()] = round
					par.Go(func() { par.Go(func() { tasks.Add(1) }) })
					th.Barrier()
					equal(t, "neighbour", values[(th.ID()+1)%th.Size()], round)
					equal(t, "tasks", int(tasks.Load()), round*size)
					th.Master(func() { masters += 1 + th.ID() })
					th.Sections([]func(){func() { sections[0]++ }, func() { sections[1]++ }}, par.NoWait())
					th.Single(func() { singles++ })
				}
			})
			equal(t, "counts", fmt.Sprint(singles, masters, sections), "3 3 [3 3]")
		}
	})
}

func TestThreadsRunAtOnce(t *testing.T) {
	onCrews(t, func(*testing.T) {
		var all sync.WaitGroup
		all.Add(3 * 4)
		par.Team(3, func(*par.Thread) { par.Team(4, func(*par.Thread) { all.Done(); all.Wait() }) })

		all.Add(9)
		par.For(9, func(int) { all.Done(); all.Wait() }, par.Threads(9))

		passed := make(chan bool)
		par.Team(2, func(th *par.Thread) {
			th.For(2, func(i int) {
				if i == 0 {
					<-passed
				}
			}, par.Static(0), par.NoWait())
			if th.ID() == 1 {
				close(passed)
			}
		})
	})
}

// nest runs a random tree of constructs, and counts its leaves.
func nest(seed uint64, depth int, leaves *atomic.Int64, parallel bool) {
	r := rand.New(rand.NewPCG(seed, 1))
	if depth == 0 {
		par.Cost(float64(seed % 7))
		leaves.Add(1)
		return
	}
	n, construct, schedule := 1+r.IntN(4), r.IntN(8), schedules[r.IntN(len(schedules))]
	child := func(i int) { nest(seed*5+uint64(i), depth-1, leaves, parallel) }
	var x, y int
	switch {
	case !parallel:
		for i := range n {
			child(i)
		}
	case construct == 0:
		par.For(n, child, schedule)
	case construct == 1:
		var sections []func()
		for i := range n {
			sections = append(sections, func() { child(i) })
		}
		par.Do(sections...)
	case construct == 2:
		par.Team(n, func(th *par.Thread) { child(th.ID()); th.Barrier() })
	case construct == 3:
		par.Team(2, func(th *par.Thread) { th.For(n, func(i int) { par.Go(func() { child(i) }) }, schedule) })
	case construct == 4:
		par.Ordered(n, func(i int) func() { return func() { child(i) } }, schedule)
	case construct == 5:
		par.For(n, func(i int) { par.Critical(fmt.Sprint("depth ", depth), func() { child(i) }) })
	default:
		par.Tasks(func() {
			for i := range n {
				uses := []par.Option{{}, par.In(&x), par.Out(&x, &y), par.MutexInOut(&y), par.Priority(i)}[r.IntN(5)]
				par.Go(func() { par.Go(func() { child(i) }) }, uses)
				if r.IntN(3) == 0 {
					par.Wait()
				}
			}
		})
	}
}

func TestNestingCannotDeadlock(t *testing.T) {
	onCrews(t, func(t *testing.T) {
		var callers sync.WaitGroup
		for caller := range uint64(3) {
			callers.Go(func() {
				for seed := caller; seed < 60; seed += 3 {
					var got, want atomic.Int64
					nest(seed, 5, &got, true)
					nest(seed, 5, &want, false)
					equal(t, "leaves", got.Load(), want.Load())
				}
			})
		}
		callers.Wait()
	})
}

func TestAWaiterRunsNothingThatNeedsItsLock(t *testing.T) {
	var mu sync.Mutex
	total := 0
	par.Tasks(func() {
		for range 100 {
			par.Go(func() {
				mu.Lock()
				defer mu.Unlock()
				total += par.Sum(50, func(int) int { runtime.Gosched(); return 1 })
			})
		}
	}, par.Threads(4))
	equal(t, "total", total, 5000)
}

// constructs each call body at least twice, and would never end without a stop.
var constructs = map[string]func(body func(), options ...par.Option){
	"For": func(body func(), o ...par.Option) { par.For(math.MaxInt, func(int) { body() }, o...) },
	"Range": func(body func(), o ...par.Option) {
		par.Range(math.MaxInt, func(int, int) { body() }, append(o, par.Dynamic(1))...)
	},
	"Ordered": func(body func(), o ...par.Option) { par.Ordered(math.MaxInt, func(int) func() { return body }, o...) },
	"Team": func(body func(), o ...par.Option) {
		par.Team(3, func(th *par.Thread) {
			for {
				th.Single(body)
			}
		}, o...)
	},
	"Go": func(body func(), o ...par.Option) {
		par.Tasks(func() {
			for x := 0; ; par.Wait() {
				par.Go(body, par.Out(&x))
				par.Go(func() { par.Critical("stop", body) }, par.In(&x))
			}
		}, o...)
	},
	"Do": func(body func(), o ...par.Option) {
		var split func(depth int)
		split = func(depth int) {
			body()
			if depth > 0 {
				par.Do(func() { split(depth - 1) }, func() { split(depth - 1) })
			}
		}
		par.Tasks(func() { split(60) }, o...)
	},
}

type signal struct{ error }

func (signal) Interrupt() {}

func TestStopping(t *testing.T) {
	onCrews(t, func(t *testing.T) {
		for name, construct := range constructs {
			var calls, running atomic.Int32
			hundredth := func(f func()) func() {
				calls.Store(0)
				return func() {
					running.Add(1)
					defer running.Add(-1)
					if calls.Add(1) == 100 {
						f()
					}
				}
			}
			value := errors.New("broken")
			equal(t, name+" panics", panicOf(func() { construct(hundredth(func() { panic(value) })) }), any(value))

			ctx, cancel := context.WithCancel(t.Context())
			construct(hundredth(cancel), par.Context(ctx))
			construct(func() { t.Error("a body has run after the cancellation") }, par.Context(ctx))

			exited := make(chan bool)
			go func() {
				defer close(exited)
				construct(hundredth(runtime.Goexit))
				t.Error(name, "has returned after Goexit")
			}()
			<-exited

			construct := func() {
				construct(hundredth(func() { hostingtest.OnPoll(t, func() { panic(signal{value}) }) }))
			}
			equal(t, name+" is interrupted", panicOf(construct), any(signal{value}))
			hostingtest.OnPoll(t, func() {})
			equal(t, name+": bodies left running", running.Load(), 0)

			var all sync.WaitGroup // no worker is lost
			all.Add(par.Workers())
			par.For(par.Workers(), func(int) { all.Done(); all.Wait() })
		}
	})
}

func TestAnInnerPanicCanBeRecovered(t *testing.T) {
	got := par.Sum(20, func(i int) int {
		return panicOf(func() { par.Do(func() {}, func() { panic(i) }) }).(int)
	})
	equal(t, "sum", got, 190)
	equal(t, "uncomparable", fmt.Sprint(panicOf(func() { par.Do(func() { panic([]int{1}) }) })), "[1]")
}

func TestStopped(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	par.For(2, func(int) {
		for !par.Stopped() {
			runtime.Gosched()
		}
	}, par.Context(ctx))
	equal(t, "outside", par.Stopped(), false)
}

func TestWorkers(t *testing.T) {
	onCrews(t, func(t *testing.T) {
		equal(t, "default", par.Workers(), runtime.GOMAXPROCS(0))
		par.Tasks(func() {
			counts := make([]int, par.Workers())
			par.For(1000, func(int) { counts[par.Worker()]++ })
			equal(t, "counts", counts[0]+counts[1]+counts[2], 1000)
			equal(t, "inside", len(counts), 3)
		}, par.Threads(3))
	})
}

func TestLargeCrewsEnd(t *testing.T) {
	before := runtime.NumGoroutine()
	par.Team(1000+runtime.NumCPU(), func(th *par.Thread) { th.Barrier() })
	for start := time.Now(); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatalf("%d goroutines are left, from %d", runtime.NumGoroutine(), before)
		}
	}
}

func TestMisuse(t *testing.T) {
	nothing, team := func(int) {}, func(body func(*par.Thread)) func() { return func() { par.Team(3, body) } }
	t.Setenv("OMP_SCHEDULE", "dynamic;4")
	for want, f := range map[string]func(){
		"cannot be negative":               func() { par.Dynamic(-1) },
		"from 1 to 4096":                   func() { par.Team(1e6, nil) },
		`OMP_SCHEDULE is "dynamic;4"`:      func() { par.Runtime() },
		"Priority is not an option of For": func() { par.For(1, nothing, par.Priority(1)) },
		"too many":                         func() { par.For2(math.MaxInt, 2, nil) },
		"of type int: write &x":            func() { par.In(3) },
		"Go is outside":                    func() { par.Go(func() {}) },
		"would wait for itself":            func() { par.Critical("a", func() { par.Critical("a", nil) }) },
		"Cost(NaN)":                        func() { par.Cost(math.NaN()) },
		"outside all parallel work":        func() { par.Do(func() { par.Record(func() {}) }) },
		"can never fill":                   team(func(th *par.Thread) { th.Master(th.Barrier) }),
		"by the team's body itself":        team(func(th *par.Thread) { th.Single(th.Barrier) }),
		"disagree about Thread.For":        team(func(th *par.Thread) { th.For(th.ID(), nothing) }),
		"have skipped": team(func(th *par.Thread) {
			th.Master(func() { th.For(9, nothing, par.NoWait()) })
		}),
	} {
		if err, _ := panicOf(f).(error); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	par.Critical("a", func() {})
}

func TestFalseSharing(t *testing.T) {
	s := par.FalseSharing()
	allPositive := slices.Min(append(s.Times, s.Alone, s.Shared)) > 0
	if !allPositive || len(s.Times) != len(s.Distances) || !strings.Contains(s.Chart().String(), "unpadded") {
		t.Errorf("%#v", s)
	}
}

// Each level of the recursion learns of the failure without a walk to the root, and finds its task without a search.
func TestDeepRecursionUnwinds(t *testing.T) {
	bottom := make(chan bool)
	var descend func(left int)
	descend = func(left int) {
		if left > 0 {
			par.Do(func() { descend(left - 1) }, func() {})
			return
		}
		close(bottom)
		for !par.Stopped() {
			runtime.Gosched()
		}
	}
	equal(t, "panic", panicOf(func() {
		par.Team(2, func(th *par.Thread) {
			th.Master(func() { <-bottom; panic("it") })
			descend(20_000)
		})
	}), "it")
}

func TestEndlessRecursionIsRefused(t *testing.T) {
	var sections, tasks func()
	sections = func() { par.Do(sections, sections) }
	tasks = func() { par.Go(tasks); par.Wait() }
	for _, f := range []func(){sections, func() { par.Tasks(tasks) }} {
		if got := fmt.Sprint(panicOf(f)); !strings.Contains(got, "is this recursion endless?") {
			t.Errorf("got %s", got)
		}
	}
}
