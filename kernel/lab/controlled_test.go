package lab

import (
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
)

// gradeOwnSolution grades a master that has these declarations as its solution, and these tests.
func gradeOwnSolution(t *testing.T, solution, tests string) Result {
	t.Helper()
	marked := strings.NewReplacer("«", "\n// BEGIN SOLUTION\n", "»", "\n// END SOLUTION\n").Replace(solution)
	m := must(load(t, marked+"\n// %%\n"+tests))
	return gradeScript(t, m, string(m.Data))
}

func TestTheClockIsVirtual(t *testing.T) {
	t.Parallel()
	r := gradeOwnSolution(t, `// lab: allow time.After context.WithTimeout
func TimesOut(work func()) bool {«
	done := make(chan bool, 1)
	go func() { work(); done <- true }()
	select {
	case <-done: return false
	case <-time.After(100 * time.Millisecond): return true
	}»}
func Poll() {«for start := time.Now(); time.Since(start) < time.Hour; { time.Sleep(time.Minute) }»}
func Expire() error {«
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	<-ctx.Done()
	return ctx.Err()»}
func Busy() {«
	var stop atomic.Bool
	go func() { time.Sleep(time.Second); stop.Store(true) }()
	for n := 0; !stop.Load(); n++ {}»}`, `
Test("a long sleep times out", 1, func() { Expect(TimesOut(func() { time.Sleep(time.Second) })) })
Test("a short one does not", 1, func() { Expect(!TimesOut(func() { time.Sleep(time.Millisecond) })) })
Test("a polling loop ends", 1, func() { start := time.Now(); Poll(); Expect(time.Since(start) == time.Hour) })
Test("a context expires", 1, func() { Expect(errors.Is(Expire(), context.DeadlineExceeded)) })
Test("a busy goroutine does not stop the clock", 1, func() { Busy() })`)
	expect(t, r, "+++++", "")
}

const racySolution = `// lab: steps 10000000
func Both(a, b *sync.Mutex) {«a.Lock()
	b.Lock()
	b.Unlock()
	a.Unlock()»}
func Inc(n *int) {«*n++»}`

const racyTests = `
Test("no lost update", 1, func() {
	n := 0
	var wg sync.WaitGroup
	for range 4 { wg.Go(func() { for range 100000 { Inc(&n) } }) } // SECRET
	wg.Wait()
	Expect(n == 400000, "%d", n)
})
Test("no deadlock in many rounds", 1, func() {
	var a, b sync.Mutex
	var wg sync.WaitGroup
	wg.Go(func() { for range 100000 { Both(&a, &b) } }) // SECRET
	wg.Go(func() { for range 100000 { Both(&b, &a) } })
	wg.Wait()
})
Test("no deadlock in one round", 1, func() {
	var a, b sync.Mutex
	par.Do(func() { Both(&a, &b) }, func() { Both(&b, &a) })
})
Test("no race with a goroutine that is left behind", 1, func() { n := 0; go Inc(&n); Inc(&n) })`

func TestRacesAndDeadlocksEarnNothing(t *testing.T) {
	t.Parallel()
	r := gradeOwnSolution(t, racySolution, racyTests)
	expect(t, r, "----", "writes n at line 12")
	for i, words := range []string{"data race", "deadlock", "deadlock", "data race"} {
		o := r.Card[i]
		if picture := o.Figure[display.SVG]; !strings.Contains(o.Reason, words) || picture == "" {
			t.Errorf("%s has no picture, or is not a %s: %s", o.Name, words, o.Reason)
		}
	}
	text := asJSON(r)
	again := asJSON(gradeOwnSolution(t, racySolution, racyTests))
	if again != text || strings.Contains(text, "SECRET") {
		t.Errorf("two runs differ, or show the tests' source:\n%s\n%s", text, again)
	}
}

// The second test has more events and more memory than a run keeps.
func TestLongConcurrentTestsPass(t *testing.T) {
	t.Parallel()
	r := gradeOwnSolution(t, `func Inc(mu *sync.Mutex, n *int) {«mu.Lock(); *n++; mu.Unlock()»}`, `
Test("more tasks than goroutines", 1, func() {
	var mu sync.Mutex
	n := 0
	par.For(2500, func(int) { Inc(&mu, &n) })
	Expect(n == 2500)
})
Test("many rounds", 1, func() {
	var mu sync.Mutex
	n := 0
	count := func() { for range 20000 { Inc(&mu, &n) } }
	par.Do(count, count, func() { copy(make([]int, 400000), make([]int, 400000)) })
	Expect(n == 40000)
})
Test("a goroutine that never ends", 1, func() {
	var mu sync.Mutex
	go func() { for n := 0; ; { Inc(&mu, &n) } }()
})`)
	expect(t, r, "+++", "")
}

func TestEachTestBeginsWithTheSameVariables(t *testing.T) {
	t.Parallel()
	r := gradeOwnSolution(t, `var calls, seen = 0, map[int]bool{}
func Next() int {«calls++; seen[calls] = true; return calls + len(seen)»}`, `var given []int
Test("first", 1, func() { Expect(Next() == 2 && Next() == 4) })
Test("second, on many schedules", 1, func() {
	given = append(given, Next())
	var n atomic.Int32
	par.For(3, func(int) { n.Add(1) })
	Expect(slices.Equal(given, []int{2}))
})`)
	expect(t, r, "++", "")
}

func TestGlobalsThatChangeBeforeATest(t *testing.T) {
	t.Parallel()
	r := gradeOwnSolution(t, "// lab: no globals\nvar calls int\nfunc Next() int {«calls++; return calls»}", `
first := Next()
Test("uses the statement", 1, func() { Expect(first == 1) })`)
	expect(t, r, "-", "and calls does")
}

const plainLock = `
type Lock struct { clock, stamp, missing int; deferred []int }
func (l *Lock) Start(c *sim.Ctx) {}
func (l *Lock) Acquire(c *sim.Ctx) {
	STATEMENT
	l.clock++
	l.stamp, l.missing = l.clock, c.N()-1
	c.Broadcast(Request{l.stamp})
}
func (l *Lock) Held() bool { return l.stamp > 0 && l.missing == 0 }
func (l *Lock) Release(c *sim.Ctx) {
	for _, id := range l.deferred { c.Send(id, Reply{}) }
	l.stamp, l.deferred = 0, nil
}
func (l *Lock) Receive(c *sim.Ctx, from int, msg any) {
	m, ok := msg.(Request)
	if !ok { l.missing--; return }
	l.clock = max(l.clock, m.Stamp)
	if l.Held() || l.stamp > 0 && (l.stamp < m.Stamp || l.stamp == m.Stamp && c.ID() < from) {
		l.deferred = append(l.deferred, from)
	} else { c.Send(from, Reply{}) }
}
func lock() mutex.Lock { return &Lock{} }
`

func TestGlobalsInHandlers(t *testing.T) {
	m := must(Load("../../notebooks/labs/ricart-agrawala.ipynb"))
	const steps = "type Steps []int\nfunc (s Steps) Len() int { return len(s) }\nvar all = Steps{1}\n"
	for _, c := range []struct{ name, statement, more, marks, words string }{
		{"a method expression", "l.clock += Steps.Len(all) - 1", steps, "++++", ""},
		{"an error", "if c == nil { panic(errOdd) }", "var errOdd = fmt.Errorf(`odd`)", "++++", ""},
		{"a write that is taken back", "all[0]++; all[0]--", steps, "----", "and all does"},
		{"a write while it is printed", "_ = fmt.Sprint(all)",
			steps + "func (s Steps) String() string { s[0]++; return `` }", "----", "and all does"},
		{"a library's variable", "table := unicode.Upper; table.R32[0].Stride = 777", "", "----", "and Upper does"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			script := strings.Replace(plainLock, "STATEMENT", c.statement, 1) + c.more
			expect(t, gradeScript(t, m, script), c.marks, c.words)
		})
	}
}
