package dsl

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/internal/story"
)

// The twin knows neither the clock nor the libraries. For programs that use those, the reduction is compared with
// random schedules of the same runtime, which skip nothing. Each group of statements meets in some objects.
var statementGroups = [][]string{
	{
		"time.Sleep(N * time.Second)",
		"select { case c <- 1: see(1); case <-time.After(N * time.Second): see(2) }",
		"select { case <-c: see(1); case <-time.After(N * time.Second): see(2) }",
		"see(int(time.Since(began) / time.Second) % 10)",
		"atom.Store(N)", "see(int(atom.Load()))",
	},
	{
		"saw(timer.Stop())", "saw(timer.Reset(N * time.Second))", "<-timer.C; see(1)",
		"select { case <-timer.C: see(1); default: see(2) }", "time.Sleep(N * time.Second)",
		"{ t := time.AfterFunc(N * time.Second, func() { atom.Add(1) }); saw(t.Stop()) }", "see(int(atom.Load()))",
	},
	{
		"cancel()", "<-ctx.Done(); see(1)", "saw(ctx.Err() == nil)", "once.Do(func() { see(1) })",
		"select { case <-ctx.Done(): see(1); case c <- 1: see(2) }", "<-c; see(1)",
	},
	{
		"table.Store(N, 1)", "{ _, ok := table.Load(N); saw(ok) }", "table.Delete(N)",
		"table.Range(func(k, _ any) bool { see(k.(int)); return true })", "pool.Put(N)", "saw(pool.Get() == nil)",
	},
	{"wg.Add(1); see(1); wg.Done()", "wg.Add(1)", "wg.Wait(); see(1)", "atom.Store(N)", "see(int(atom.Load()))"},
	{
		"for !atom.CompareAndSwap(0, N) {}; see(1); atom.Store(0)", "atom.Store(N)", "atom.Store(0)",
		"for { mu.Lock(); v := plain; mu.Unlock(); if v == N { break } }; see(1)", "mu.Lock(); plain = N; mu.Unlock()",
		"for !mu.TryLock() {}; see(plain); mu.Unlock()", "for atom.Load() != N { time.Sleep(time.Second) }; see(1)",
		"for done := false; !done; { select { case <-c: done = true; default: } }; see(1)", "c <- 1",
	},
}

const sharedObjects = `
var (atom atomic.Int32; mu sync.Mutex; plain int; table sync.Map; pool sync.Pool; once sync.Once; wg sync.WaitGroup)
c := make(chan int)
ctx, cancel := context.WithCancel(context.Background())
_ = []any{&atom, &mu, plain, &table, &pool, &once, &wg, c, ctx, cancel}
`

var optionalObjects = [][2]string{
	{"began", "began := time.Now()"},
	{"timer.", "timer := time.NewTimer(2 * time.Second)"},
}

func libraryProgram(seed int) string {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	group := statementGroups[seed%len(statementGroups)]
	body := ""
	for g := range twinGoroutines {
		body += fmt.Sprintf("go func() {\nsee := func(digit int) { logs[%d] = logs[%[1]d]*10 + digit }\n", g)
		body += "saw := func(b bool) { if b { see(1) } else { see(2) } }; _ = saw\n"
		for range 1 + random.IntN(2) {
			number := fmt.Sprint(1 + random.IntN(2))
			body += strings.ReplaceAll(group[random.IntN(len(group))], "N", number) + "\n"
		}
		body += "see(9)\n}()\n"
	}
	for _, object := range optionalObjects {
		if strings.Contains(body, object[0]) {
			body = object[1] + "\n" + body
		}
	}
	return "func() {" + sharedObjects + body + "}"
}

func TestReductionMissesNoEnding(t *testing.T) {
	t.Setenv("GOPHERNB_TIER", tierInterpreted)
	s := newTestSession(t)
	mustRun(t, s, "var logs [3]int\nvar program func()")
	for seed := *firstProgram; seed < *firstProgram+*randomPrograms/2; seed++ {
		source := libraryProgram(seed)
		mustRun(t, s, "program = "+source)
		reduced, found := endingsOf(s, story.Request{})
		if strings.Contains(found.Reason, "WaitGroup is reused") { // The search has stopped at a real mistake.
			continue
		}
		sampled, _ := endingsOf(s, story.Request{Random: 300})
		if missed := missingFrom(reduced, sampled); !found.IsComplete || len(missed) > 0 {
			t.Errorf("seed %d: %s\nmissed %v\n%s", seed, found.Reason, missed, source)
		}
	}
}

// endingsOf explores the session's variable program, and collects the values that its variable logs ends with.
func endingsOf(s *Session, request story.Request) (map[ending]bool, story.Findings) {
	endings := map[ending]bool{}
	request.AllowLeaks, request.AllowRaces = true, true
	request.Finished = func(func() string) { endings[s.lowerer.Value("logs").Interface().(ending)] = true }
	found, _ := s.Host().Explore(s.lowerer.Value("program").Interface().(func()), request)
	return endings, found
}
