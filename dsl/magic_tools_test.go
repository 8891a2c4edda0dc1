package dsl_test

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func needRaceDetector(t *testing.T) {
	cc, _ := exec.Command("go", "env", "CC").Output()
	_, err := exec.LookPath(strings.TrimSpace(string(cc)))
	if testing.Short() || err != nil && runtime.GOOS != "darwin" {
		t.Skip("the race detector needs a C compiler, and time for its first build")
	}
}

func TestRace(t *testing.T) {
	needRaceDetector(t)
	d := newDesk(t, "type Counter struct {\n\tsync.Mutex\n\tn int\n}", "func (c *Counter) Add() {\n\tc.n++\n}",
		"var c Counter\nworkers := 2\n"+
			"func each(f func()) {\n\tvar wg sync.WaitGroup\n\tfor range workers { wg.Go(f) }\n\twg.Wait()\n}")
	t.Log(d.fails("%%race\neach(func() { c.Add() })\nc.n", "DataRace",
		"2\nfound a data race", "  In[2]:2, in (*Counter).Add\n      c.n++",
		"  In[4]:2\n", "created at:", "not 0x", "not /"))
	d.prints("%%race\nworkers := 5\neach(func() { c.Lock(); defer c.Unlock(); c.Add() })\nc.n", "5\nNo data race")
	d.prints("fmt.Sprint(c.n, workers)", "0 2")
	t.Log(d.fails("%%race\npackage main\nfunc main() {\n\tpanic(`oops`)\n}", "Exit", "oops", "\tIn[7]:4"))
	t.Log(d.fails("%%test -race\nfunc TestAdd(t *testing.T) { each(c.Add) }", "DataRace", "FAIL: TestAdd", "In[2]:2"))
	d.prints("%%race\n<-time.After(200 * time.Millisecond);", "No data race")
	t.Log(d.fails("%%race\nc.Lock()\neach(func() { c.Lock() })", "Exit",
		"all goroutines are asleep - deadlock", "\tIn[10]:3"))
}

// One worker could run all of such a short construct before another woke up.
func TestRaceInShortParallelWork(t *testing.T) {
	needRaceDetector(t)
	d := newDesk(t)
	d.fails("%%race\nsum, n := 0, 0\npar.For(1000, func(i int) { sum += i })\n"+
		"par.Do(func() { n++ },\nfunc() { n++ })", "DataRace", "sum += i", "n++")
}

func TestTestMagic(t *testing.T) {
	d := newDesk(t, "const (\n\tzero = iota\n\tone\n)\nfunc inc(n int) int { unused := 0; return n + one }")
	d.fails("%%test", "MagicError", "there are no tests")
	d.prints("func TestOld(t *testing.T) {\n\tt.Errorf(`got %d`, inc(1))\n}")
	d.fails("%%test", "TestFailure", "In[3]:2: got 2", "FAIL: TestOld")
	d.prints("%%test -benchtime 3x -run='New'\nfunc TestNew(t *testing.T) {}\nfunc TestOther(t *testing.T) {}\n"+
		"func BenchmarkInc(b *testing.B) { for b.Loop() { inc(1) } }",
		"PASS: TestNew", "ns/op", "not TestOld", "not TestOther")
	d.fails("%%test\nfunc inc(n int) int { return n + 7 }", "TestFailure", "got 8")
	d.fails("%%test\n\nfunc TestX(t *testing.T) { missing() }", "CompileError", "In[7]:3:28: undefined: missing")
	d.fails("%%test\n!ls", "MagicError", "the magic !")
	d.prints("inc(1)", "2")
	d.prints("%%test -run None\ninc(1) + 40;", "not 42")
	d.prints("%%test -run None\nfmt.Sscan(`x`, new(int))", "expected integer", "not 0 expected")
	d.interruptAt("started")
	d.fails("%%test\nfunc TestHang(t *testing.T) { os.WriteFile(`started`, nil, 0o644); time.Sleep(time.Hour) }",
		"Interrupted")
}

// The separate program must print what the session prints.
func TestProgramAgreesWithSession(t *testing.T) {
	d := newDesk(t, `import rand "math/rand"
func old() int { return rand.New(rand.NewSource(1)).Intn(100) }`, `import "math/rand/v2"
import . "strings"
type Celsius float32
type Pair[T any] struct{ a, b T }
func (p Pair[T]) String() string { return ToUpper(fmt.Sprint("pair ", p.a, p.b)) }
type Tree struct { Left *Tree; Names map[[2]int][]string; any }
tree := &Tree{Left: &Tree{Names: map[[2]int][]string{{0, 0}: nil, {1, 2}: {"", "é\xff"}}}}
pair := Pair[Celsius]{0.1, Celsius(math.Inf(-1))}
floats := []float64{math.NaN(), math.Copysign(0, -1), 1e-320, 0, 7, 0}[:3]
odd := struct{ z complex64; u uint64; d time.Duration; ok bool }{2i, math.MaxUint64, time.Hour, true}
big, empty := make([]byte, 1e7), map[int]int{}
n, text := 3, 4
func getN() int { return n }
func main() { fmt.Println("main") }`)
	const source = `var early = getN()
fmt.Println(old(), rand.IntN(1), tree.Left.Names, pair, floats, floats[:cap(floats)])
fmt.Println(odd, len(big), empty == nil, early)
a, b := Celsius(1), Celsius(2)
fmt.Println(Pair[Celsius]{a, b}, struct{ tree *Tree }{tree}.tree == tree)
n, local := n+1, 0
text := fmt.Sprint(text, "!")
later := new(bytes.Buffer)
func write() { later.WriteString("written") }
for i, v := range []int{1} {}
switch x := 1; y := any(x).(type) { default: var z int }
select { case v, ok := <-make(chan int): default: }
if q := 1; true { write(); main() }
fmt.Println(getN(), later, text)
strconv.Atoi("12")`
	got := d.prints("%%test\nfunc TestNothing(*testing.T) {}\n" + source)
	want := d.prints("\n\n"+source, "In[4]:12:5: warning: declared and not used: i")
	if !strings.HasPrefix(strings.ReplaceAll(got, "In[3]", "In[4]"), want+"\n=== RUN") {
		t.Errorf("the program printed\n%s\nand the session\n%s", got, want)
	}
}

func TestValuesThatCannotBeCarried(t *testing.T) {
	d := newDesk(t, `jobs := make(chan int)
func send() { jobs <- 1 }
all := []int{1, 2}; part := all[1:]
var count atomic.Int64; count.Add(1)
type Ring struct{ next *Ring }; ring := &Ring{}; ring.next = ring
huge := slices.Repeat([]int{1}, 1e6)
func biggest() int { return max(1, 2) }
func f() int { return 1 }
func g() int { return f() }`, "func f() {}\nfunc max() {}")
	for code, want := range map[string]string{
		"send()":                            "the value of jobs cannot be carried",
		"go send(); jobs := make(chan int)": "the value of jobs cannot be carried",
		"all[1] = part[0]": "part cannot be carried into a separate program, " +
			"because it shares memory with all",
		"count.Load()":     "atomic.Int64 that is in use",
		"ring":             "refers to itself",
		"len(huge)":        "too large",
		"max(); biggest()": "a max of its own",
		"func h() { g() }": "g no longer compiles",
	} {
		d.fails("%%race\n"+code, "MagicError", want)
	}
}

func TestProgramUsesLibrary(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the library")
	}
	newDesk(t).prints("%%test\nfunc TestShow(*testing.T) { Show(Doubling(1, 4)); display.Show(plot.Markdown(`x`)) }",
		"[1 2 4]", "PASS")
}

func TestMissingTools(t *testing.T) {
	d := newDesk(t)
	if runtime.GOOS != "darwin" && !testing.Short() {
		t.Setenv("CC", "no-such-compiler")
		d.fails("%%race\n1", "MagicError", "needs a C compiler")
	}
	t.Setenv("PATH", t.TempDir())
	t.Setenv("GOPHERNB_GO", "")
	d.fails("%%race\n1", "MagicError", "there is no go command")
}

func TestProgramUsesModules(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	d := newDesk(t, "%%writefile go.mod\nmodule example.com/course/v2\ngo 1.21\n"+
		"require example.com/near v1.0.0\nreplace example.com/near => ./near",
		"%%writefile near/go.mod\nmodule example.com/near", "%%writefile near/near.go\npackage near\nconst N = 42",
		"%%writefile lab/lab.go\npackage lab\nimport \"example.com/near\"\nfunc Answer() int { return near.N }")
	d.prints("%%test\nimport \"example.com/course/v2/lab\"\n"+
		"func TestLab(t *testing.T) { for range 1 { t.Log(lab.Answer()) } }", "In[5]:3: 42")
}

func TestRequire(t *testing.T) {
	t.Setenv("GOPROXY", "off") // the module is one that gophernb is built with, so it is in the cache
	t.Setenv("GOSUMDB", "off")
	const module = "github.com/agnivade/levenshtein"
	spec, err := exec.Command("go", "list", "-m", "-f", "{{.Path}}@{{.Version}}", module).Output()
	if err != nil {
		t.Fatal(err)
	}
	d := newDesk(t)
	d.fails("%require example.com/none", "MagicError", "module@version")
	d.prints("%require " + string(spec) + "import \"github.com/agnivade/levenshtein\"\n" +
		"func apart() int { return levenshtein.ComputeDistance(`a`, `bcd`) }")
	d.prints("import \"" + module + "@latest\"")
	d.prints("%%test\nfunc TestApart(t *testing.T) { t.Log(apart()) }", ": 3\n")
	if found := d.Complete("levenshtein.Com", 15); len(found.Matches) != 1 {
		t.Errorf("completed as %v", found)
	}
	restored := newDesk(t)
	restored.Restore(d.committed)
	restored.prints("apart()", "3")
}
