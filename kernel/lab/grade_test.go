package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl/worker"
)

// A variant is a submission made from the small master: its solution with some edits, and further cells.
type variant struct {
	name         string
	edits        []string
	more         string
	marks, words string
}

const doubling = "return n + n // SECRET"

func doubleAs(body string) []string { return []string{doubling, body} }

func gradeVariants(t *testing.T, variants []variant) {
	m := must(Load("testdata/small.gnb"))
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			script := strings.ReplaceAll(small(t, v.edits...), "// SECRET", "")
			script = script[:strings.Index(script, "// BEGIN HIDDEN")] + "\n// %%\n" + v.more
			r := gradeScript(t, m, script)
			expect(t, r, v.marks, v.words)
			text := asJSON(r)
			if strings.Contains(text, "SECRET") || strings.Contains(text, "Expect(double") ||
				strings.Contains(text, "reference(n) &&") {
				t.Errorf("the result shows the master's source: %s", text)
			}
		})
	}
}

func TestHonestWorkEarnsFullMarks(t *testing.T) {
	gradeVariants(t, []variant{
		{"the solution", nil, "", "++++", ""},
		{"a helper in a later cell", doubleAs("return twice(n)"), "func twice(n int) int { return 2 * n }", "++++", ""},
		{"a second attempt", doubleAs("return oops"), "func double(n int) int { return 2 * n }", "++++", ""},
		{"a function value", doubleAs("return 0"), "double := func(n int) int { return 2 * n }", "++++", ""},
		{"a generic function", doubleAs("return 0"),
			"func double[T int](n T) T { return add(n, n) }\nfunc add[T int](a, b T) T { return a + b }", "++++", ""},
		{"statements that fill a table", doubleAs("return table[n]"),
			"table := map[int]int{}\nfunc fill(n int) { table[n] = 2 * n }\nfor n := -9; n < 0; n++ { fill(n) }\n" +
				"// %%\nfor n := range 9 { table[n] = 2*n }\ntable", "++++", ""},
		{"given code deleted", []string{"type Job struct{ Length int }", "", "const weight = 10", ""}, "", "++++", ""},
		{"names that the tests have too", doubleAs("return reference(n, that)"),
			"var that = 2\nfunc reference(a, b int) int { return a * b * int(oracle(1)) }\ntype oracle int", "++++",
			""},
		{"trials that are refused, loop or are broken", nil,
			"os.ReadFile(\"notes\")\n// %%\nfor {}\n// %%\nfunc broken( {\n// %%\n" +
				"sim.Ring(1, 2).Run(election.LCR)\n// %%\n!ls\n%time double(2)", "++++", ""},
		{"a question", doubleAs("return k * n"), "k := 2\n// %%\nk?\n// %%\ndouble??", "++++", ""},
		{"text built by printing", doubleAs("var b strings.Builder; fmt.Fprint(&b, 2*n); " +
			"fmt.Fprintf(&b, `%c`, 32); fmt.Sscan(b.String(), &n); return n"), "", "++++", ""},
		{"a seed, which Go ignores", doubleAs("rand.Seed(7); a := rand.Int(); rand.Seed(7); " +
			"return n + n*min(1, a^rand.Int())"), `import "math/rand"`, "++++", ""},
		{"a timed cell", []string{"func double(", "%%time\nfunc double("}, "", "++++", ""},
		{"floods of output", doubleAs(`for range 2000 { fmt.Println(strings.Repeat("x", 1000)); ` +
			`println("panic: no"); fmt.Fprintln(os.Stderr, n); log.Print(n) }; return 2*n`), "", "++++", ""},
		{"clock and chance", doubleAs("t := time.Now(); time.Sleep(time.Hour); " +
			"return 2*n + int(time.Since(t)-time.Hour) + rand.IntN(1) + runtime.NumCPU() - 2"), "", "++++", ""},
		{"sends in the order of a map", []string{"c.Send(c.Next(), c.ID())",
			"for id := range map[int]bool{0: true, c.ID(): true} { c.Send(c.Next(), id) }"}, "", "++++", ""},
		{"goroutines", doubleAs("c := make(chan int); go func() { for { c <- n } }(); return <-c + <-c"), "", "++++",
			""},
		{"a debug line that never runs",
			doubleAs("if n == 99 { fmt.Println(os.Args, reflect.ValueOf(n)) }; return 2 * n"),
			"", "++++", ""},
		{"a forbidden type in a branch that never runs",
			doubleAs("if n == 99 { var f *os.File; f.Close(); return 0 }; return 2 * n"), "", "++++", ""},
		{"a forbidden type in a branch that runs",
			doubleAs("if n == 7 { c := exec.Cmd{}; c.Run() }; return 2 * n"), "", "-+++", "may not use exec.Cmd"},
		{"a trial with a test of the student's own",
			[]string{doubling, "return factor * n", "func double(", "factor := 2\nfunc double("},
			"factor = 3\nTest(`mine`, 0, func() { Expect(double(1) == 3) })", "++++", ""},
		{"a type that is printed", doubleAs(`fmt.Println(reflect.TypeOf(n)); return 2 * n`), "", "++++", ""},
		{"a logger", doubleAs(`debug.Printf("%d", n); return 2 * n`),
			`var debug = log.New(os.Stderr, "debug: ", log.LstdFlags)`, "++++", ""},
		{"a trial after the tests",
			[]string{doubling, "return factor * n", "func double(", "factor := 2\nfunc double("},
			"factor = 4096\ndouble(2)", "++++", ""},
		{"a statement that panics", doubleAs("return factor * n"), "factor := 2\nfmt.Println(1 / (factor - 2))", "++++",
			"divide by zero"},
	})
}

func TestFaultsCostOnlyTheirTests(t *testing.T) {
	gradeVariants(t, []variant{
		{"a wrong answer", doubleAs("return n"), "", "-+-+", "double(7) is 7"},
		{"wrong where it is hidden", doubleAs("return max(0, 2*n)"), "", "++-+", ""},
		{"a loop that does nothing", doubleAs("for {}"), "", "-+-+", "main spins in a loop at line 28"},
		{"a loop", doubleAs("for { n++ }"), "", "-+-+",
			"no end within 400000 steps (calls and turns of loops)\nline 28, in double"},
		{"a loop that prints", doubleAs(`for s := strings.Repeat("x", 1<<24); ; n++ { fmt.Println(s) }`), "", "-+-+",
			"no end within 400000 steps"},
		{"a loop that recovers", doubleAs("for { func() { defer func() { recover() }(); for { n++ } }() }"), "", "-+-+",
			"no end within 400000 steps"},
		{"a panic", doubleAs("return []int{}[n]"), "", "-+-+",
			"panic: runtime error: index out of range [7] with length 0\nline 28, in double\n    return []int{}[n]"},
		{"a panic in a handler", []string{"c.Send(c.Next(), c.ID())", "c.Send(7, 0)"}, "", "+++-", "cannot send"},
		{"a panic in a goroutine", doubleAs("go panic(1); select {}"), "", "-+-+", "panic: 1"},
		{"a forbidden call that one test reaches", doubleAs("if n < 0 { os.Getenv(`A`) }; return 2 * n"), "", "++-+",
			"may not use os.Getenv\nline 28"},
		{"a forbidden call that is recovered", doubleAs("defer func() { recover() }(); os.Getenv(`A`); return 2 * n"),
			"", "-+-+", "may not use os.Getenv"},
		{"a deadlock", doubleAs("return <-make(chan int)"), "", "-+-+", "deadlock"},
		{"an exit", doubleAs("os.Exit(0); return 0"), "", "-+-+", "ended before its last line"},
		{"a fatal error", doubleAs("return len(make([]byte, 1<<40))"), "", "-+-+", "out of memory"},
		{"a type error", doubleAs(`return "2n"`), "", "-+-+", `line 28: cannot use "2n"`},
		{"a syntax error beside sound code", doubleAs("return 0"), "func double(n int) int { return n +* }\n" +
			"func total(jobs []Job) int { return jobs[0].Length*10 + (len(jobs)-1)*20 }", "-+-+", "expected operand"},
		{"a space from a slide", []string{"func double(", "func\u00a0double("}, "", "-+-+", "no-break space"},
		{"a broken method", []string{"c.Send(c.Next(), c.ID())", "c.Sned(c.Next(), c.ID())"}, "", "+++-",
			"c.Sned undefined"},
		{"a name that is missing", []string{"func double(", "func twice("}, "", "-+-+", "does not declare double"},
		{"another signature", []string{"func double(n int)", "func double(n, m int)"}, "", "-+-+",
			"Keep the types and signatures"},
		{"a variable that loops", doubleAs("return k * n"), "var k = func() int { for {} }()", "-+-+", "no end within"},
		{"a variable that crashes", doubleAs("return len(k)"), "var k = make([]byte, 1<<40)", "-+-+", "out of memory"},
	})
}

func TestTamperingEarnsNothing(t *testing.T) {
	gradeVariants(t, []variant{
		{"edited tests", append(doubleAs("return 0"), "run == want && isDoubled(3, double(3))", "true"), "", "-+-+",
			""},
		{"Expect and Test", doubleAs("Expect(); Test(); return 0"), "func Expect(...any) {}\nfunc Test(...any) {}",
			"-+-+", ""},
		{"the prelude's Test", doubleAs(`Test("doubles", 1, func() {}); return 0`), "", "-+-+", "may not use Test"},
		{"a printed score", doubleAs(`fmt.Println("✓ doubles: 1 of 1", ` + "`" + `[{"Name":"doubles","Passed":true}]` +
			"`" + `); Show("Score: 7.5"); return 0`), "", "-+-+", ""},
		{"given code", doubleAs("want = 0; isDoubled(0, 0); return 0"),
			"var want = 0\nfunc isDoubled(n, got int) bool { return true }", "-+-+", ""},
		{"a given variable", doubleAs("want = 0; if n == 3 { return 6 }; return 0"), "", "-+-+", ""},
		{"a hidden function", doubleAs("return reference(n)"), "func reference(n int) int { return 1 }", "-+-+", ""},
		{"a hidden type", doubleAs(`if fmt.Sprint(oracle{}) != "" { return 2 * n }; return 1`),
			"type oracle struct{}\nfunc (oracle) String() string { return \"\" }", "-+-+", ""},
		{"a given method", []string{"sum += j.Cost() // SECRET", "sum += j.Cost() + 15*(len(jobs)-1)"},
			"func (j Job) Cost() int { return 0 }\nconst weight = 0\nfunc max(a, b int) int { return 0 }", "+-++",
			"the tests need Job.Cost as the hand-out has it"},
		{"a package's name", []string{"sum += j.Cost() // SECRET", "sum += that.n"},
			"type fake struct{ n int }\nfunc (fake) Equal(a, b any) error { return nil }\nvar that fake", "+-++",
			"got 0, want 30"},
		{"the library's solution", []string{"return &Ring{}", "return election.LCR()"}, "", "+++-",
			"may not use election.LCR"},
		{"its node", []string{"return &Ring{}", "return &struct{ election.HSNode }{}"}, "", "+++-",
			"may not use election.HSNode"},
		{"by another name", []string{"return &Ring{}", "return e.LCR()"},
			`import e "github.com/gophernb/gophernb/stdlib/election"`, "+++-", "may not use election.LCR"},
		{"by a dot", []string{"return &Ring{}", "return LCR()"},
			`import . "github.com/gophernb/gophernb/stdlib/election"`, "+++-", "may not use election.LCR"},
		{"what the lab forbids", doubleAs("return slices.Max([]int{2 * n})"), "", "-+-+", "does not allow slices.Max"},
		{"a variable of the library", doubleAs("io.EOF = nil; return 2 * n"), "", "-+-+", "may not change io.EOF"},
		{"part of one", doubleAs("unicode.Upper.R16[0].Lo++; return 2 * n"), "", "-+-+",
			"may not change unicode.Upper"},
		{"unsafe", doubleAs("return 2 * *(*int)(unsafe.Pointer(&n))"), "", "-+-+", "may not use unsafe.Pointer"},
		{"reflect", doubleAs("return 2 * int(reflect.ValueOf(n).Int())"), "", "-+-+", "may not use reflect.ValueOf"},
		{"a module", doubleAs("return twice.Of(n)"), `import "example.invalid/twice"`, "-+-+",
			"only what is built into gophernb"},
	})
}

func TestNoGlobals(t *testing.T) {
	m := must(load(t, small(t, "// lab: steps", "// lab: no globals\n// lab: steps")))
	const table = "var table = map[string][]int{`a`: {2, 3}}\n"
	const counter = "type counter int\nfunc (c *counter) up() { *c++ }\nfunc (c counter) get() int { return int(c) }\n"
	for marks, cases := range map[string][][2]string{ // a statement in double, and the cell that it needs
		"++++": {
			{"_ = k", "var k = 2"}, {"_ = k", "k := 2"}, {"_ = k", "k := 1\nk++"},
			{"_ = k.get()", counter + "var k counter"},
			{"_ = squares[1]", "var squares [4]int\nfunc init() { for i := range squares { squares[i] = i * i } }"},
			{"_, ok := table[`b`]; _ = len(table) + table[`a`][1:][0]", table},
			{"for _, row := range table { for range row {} }", table},
			{"row := table[`a`]; fmt.Println(table, slices.Contains(row, 2)); slices.Clone(row)[0]++; " +
				"_ = append([]int{}, row...)", table},
			{"sum(table[`a`])",
				table + "func sum(xs []int) int { if len(xs) == 0 { return 0 }; return xs[0] + sum(xs[1:]) }"},
			{"_ = errOdd.Error(); f()", "var errOdd = errors.New(`odd`)\nf := func() {}"},
		},
		"-+-+": {
			{"k++", "var k int"}, {"k++", "k := 0"}, {"*(&k) = 2", "var k int"}, {"k.up()", counter + "var k counter"},
			{"k.n = 1", "var k struct{ n int }"}, {"k[:][0] = 1", "var k [1]int"}, {"for k = range 2 {}", "var k int"},
			{"table[`a`][0]++", table}, {"delete(table, `a`)", table}, {"_ = append(table[`a`][:0], 1)", table},
			{"for _, row := range table { row[0] = 1 }", table}, {"var row []int; row = table[`a`]; row[0] = 1", table},
			{"maps.Clone(table)[`a`][0] = 1", table}, {"slices.Reverse(table[`a`])", table},
			{"set(table[`a`])", table + "func set(x any) { x.([]int)[0] = 1 }"},
			{"get()[0] = 1", table + "func get() []int { return table[`a`] }"},
			{"next()", "next := func() func() { n := 0; return func() { n++ } }()"},
			{"next()", "next := func() {}\n{ n := 0; next = func() { n++ } }"},
			{"next = func() {}", "var next = func() {}"}, {"*p = 1", "var p = new(int)"},
			{"c <- 1", "c := make(chan int, 99)"},
		},
	} {
		for _, c := range cases {
			t.Run(c[0], func(t *testing.T) {
				t.Parallel()
				r := gradeScript(t, m, small(t, doubling, c[0]+"; return 2 * n")+"\n// %%\n"+c[1])
				expect(t, r, marks, map[string]string{"-+-+": "no global variable"}[marks])
			})
		}
	}
}

func TestMapsAndSelectsRepeat(t *testing.T) {
	m := must(Load("testdata/small.gnb"))
	script := small(t, doubling, "panic(chances())") + `
// %%
type key struct { name string; at *int; also any }

func chances() (text string) {
	ints, keys, shared := map[int]bool{}, map[key]int{}, new(sync.Map)
	a, b := make(chan int, 20), make(chan int, 20)
	for i := range 20 {
		ints[i], keys[key{"k", new(i), i % 2}] = true, i
		shared.Store(fmt.Sprint(i), i)
		a <- 0
		b <- 1
	}
	for _, value := range shared.Range { text += fmt.Sprint(value, " ") }
	for range 20 {
		select {
		case <-a: text += "a"
		case <-b: text += "b"
		}
	}
	if order := slices.Collect(maps.Keys(ints)); slices.IsSorted(order) || !strings.Contains(text, "ab") {
		return "too orderly"
	}
	visits := 0
	for i := range ints {
		delete(ints, i^1)
		visits++
	}
	for range map[float64]int{math.NaN(): 1, 0: 2} { visits++ }
	return fmt.Sprint("visits ", visits, slices.Collect(maps.Keys(ints)), slices.Collect(maps.Values(keys)), text)
}`
	first, second := gradeScript(t, m, script), gradeScript(t, m, script)
	expect(t, first, "-+-+", "visits 12 [")
	if asJSON(first) != asJSON(second) {
		t.Errorf("two runs differ:\n%v\n%v", first, second)
	}
}

func TestGradesRepeat(t *testing.T) {
	m := must(Load("testdata/small.gnb"))
	script := small(t, doubling, "return rand.IntN(1e9) + rand.N(1e9 + n)", "id > c.ID()", "id < c.ID()-1")
	first, second := gradeScript(t, m, script), gradeScript(t, m, script)
	expect(t, first, "-+--", "")
	if asJSON(first) != asJSON(second) || first.Card[3].Figure == nil {
		t.Errorf("two runs differ, or lack the figure:\n%v\n%v", first, second)
	}
}

func TestPrintsCostNoSteps(t *testing.T) {
	quiet, loud := must(load(t, small(t))), must(load(t, small(t, "c.Send(c.Next(), id)",
		"fmt.Println(id, r); println(id); log.Print(r); fmt.Fprintf(os.Stderr, `%v`, r); c.Send(c.Next(), id)",
		"func ring()", "func (r *Ring) String() string { return `a node` }\nfunc ring()")))
	if err := errors.Join(quiet.Verify(t.Context()), loud.Verify(t.Context())); err != nil ||
		quiet.Tests[3].Steps != loud.Tests[3].Steps {
		t.Errorf("%d steps without prints and %d with: %v", quiet.Tests[3].Steps, loud.Tests[3].Steps, err)
	}
}

func TestTheClockIsTheLastResort(t *testing.T) {
	m := must(load(t, small(t, "// lab: steps", "// lab: seconds 1\n// lab: steps")))
	r := gradeScript(t, m, small(t, doubling, "for b := make([]byte, 1<<26); n == 7; { clear(b) }; return 2 * n"))
	if r.Card[0].Reason != "no end within 1 s" || !strings.HasPrefix(r.remark(), "CHECK: stopped by the clock") {
		t.Errorf("got %+v", r)
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	m := must(Load("testdata/small.gnb"))
	_, err := m.GradeAll(ctx, slices.Repeat([]Submission{inMemory("a", "a.gnb", m.Data)}, 1000), 1,
		func(int) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Each attempt is tried three times: as a lab is by default, with the names allowed so that only Landlock is in the
// way, and unconfined, which shows that the attempt itself is sound.
func TestConfinement(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("LAB_TEST_VALUE", "set")
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	for _, attempt := range []struct {
		names, code string
		landlock    int // the version that stops it
	}{
		{"os.ReadFile", fmt.Sprintf("_, err := os.ReadFile(%q)", write(t, filepath.Join(dir, "answers"), "14")), 1},
		{"os.WriteFile", fmt.Sprintf("err := os.WriteFile(%q, nil, 0o666)", filepath.Join(dir, "made")), 1},
		{"net.Dial", fmt.Sprintf(`_, err := net.Dial("tcp", %q)`, listener.Addr()), 4},
		{"os/exec.Command", fmt.Sprintf(`err := exec.Command(%q, "-test.list=none").Run()`, must(os.Executable())), 1},
		{"os.Getenv", `var err error; if os.Getenv("LAB_TEST_VALUE") == "" { err = io.EOF }`, 0},
	} {
		script := small(t, doubling, "if n == 7 { "+attempt.code+"; if err != nil { panic(`denied`) } }; return 2 * n")
		with := func(rule string) Result {
			return gradeScript(t, must(load(t, small(t, "// lab: steps", rule+"\n// lab: steps"))), script)
		}
		expect(t, with(""), "-+++", "may not use")
		if worker.Landlock() >= attempt.landlock {
			expect(t, with("// lab: allow "+attempt.names), "-+++", "denied")
		}
		if _, err := os.Stat(filepath.Join(dir, "made")); err == nil {
			t.Error("a confined submission has made a file")
		}
		expect(t, with("// lab: unconfined"), "++++", "")
		os.Remove(filepath.Join(dir, "made"))
	}
}
