package dsl

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A shape is code that can be made as long as one likes. Between its head and its tail, a part stands again and again,
// with its number in place of # and the number before in place of @. A line of "// %%" begins a cell.
type shape struct {
	name, head, part, tail string
	usual                  int // parts: 1,000 cells, or 5,000 lines
}

// link is one of a chain of functions.
const link = "func f#(x int) int {\n\ty := x * 2\n\tif y > 3 { y-- }\n\treturn f@(y % 9)\n}"

var shapes = []shape{
	{"cells", "v0 := 0", "// %%\nfunc f#(x int) int { return x + # }\nv# := f#(v@)", "", 1000},
	{"cells-of-types", "type T0 int", `// %%
		type T# struct{ n# int }
		func (t T#) String() string { return fmt.Sprint(t.n#) }
		v# := fmt.Sprint(T#{#})`, "", 1000},
	{"cells-of-methods", "",
		"// %%\ntype T# struct{ n int }\nv# := T#{#}\n// %%\nfunc (t T#) Get() int { return t.n }", "", 500},
	{"cells-of-generics", "", `// %%
		func g#[T cmp.Ordered](x []T) T { return slices.Max(x) }
		v# := g#([]int{#})`, "", 1000},
	{"cells-of-goroutines", "wait := make(chan int)", "// %%\ngo func() { <-wait }()", "// %%\nclose(wait)", 1000},
	{"cells-that-share", "x := 0\nconst c = 1", "// %%\nfunc f#() int { return x + c }\nx := f#()", "", 1000},
	{"statements", "x := 0", "x += len(fmt.Sprint(#))", "", 5000},
	{"variables", "v0 := 1", "v# := v@ + #", "", 5000},
	{"ifs", "x := 0", "if x%7 == #%7 { x += # }", "", 5000},
	{"loops", "x := 0", "for i := range 3 { x += i + # }", "", 5000},
	{"hot-loop-at-the-end", "x := 0", "for i := range 3 { x += i + # }", "for i := range 100_000_000 { x += i }", 5000},
	{"closures", "x := 0", "func() { x += # }()", "", 5000},
	{"functions", "func f0(x int) int { return x }", link + "\nvar v# = #", "f1000(1)", 1000},
	{"hot-functions", "func f0(x int) int { return x }", link, "for range 3000 { f1000(1) }", 1000},
	{"one-function", "func f(x int) int {", "if y := x * #; y%7 == 1 { x += y }", "return x }\nf(1)", 5000},
	{"cases", "func f(x int) int { switch x {", "case #: return x * #", "}; return 0 }\nf(-1)", 5000},
	{"types", "type T0 int", "type T# struct {\n\ta int\n\tb T0\n}\nfunc (t T#) M() int { return t.a }", "", 1000},
	{"constants", "const (\nc0 = iota", "c#", ")", 5000},
	{"initializers", "var v0 = os.Getpid()", "var v# = v@ + #", "", 5000},
	{"table", "type P struct { a int; s string }\nt := []P{", `{#, "s#"},`, "}", 5000},
	{"map", "t := map[string]int{", `"s#": #,`, "}", 5000},
	{"one-line", "t := []float64{", "#.5, math.Sqrt(#), \\", "}", 5000},
}

func (s shape) cells(parts int) []string {
	var text strings.Builder
	for i := range parts {
		numbers := strings.NewReplacer("#", strconv.Itoa(i+1), "@", strconv.Itoa(i), "\\\n", "")
		text.WriteString(numbers.Replace(s.part + "\n"))
	}
	return strings.Split(s.head+"\n"+text.String()+s.tail, "\n// %%\n")
}

// TestLongCell has machine code made for the one hot loop of a cell, and not for its many others.
func TestLongCell(t *testing.T) {
	needCompiler(t)
	s := newTestSession(t)
	t.Setenv("COMPILED", "")
	loops := make(chan int, 1)
	go func() {
		for len(loops) == 0 {
			time.Sleep(time.Millisecond)
			if cell, _ := s.tiers.running(); len(cell) > 0 && cell[0].Compiled.Load() != nil {
				loops <- len(cell[0].Compiled.Load().Loops)
			}
		}
		_ = os.Setenv("COMPILED", "1")
	}()
	long := shape{
		head: "x := 0",
		part: "for i := range 3 { x += i + # }",
		tail: `for i := 0; os.Getenv("COMPILED") == ""; i++ {}; x`,
	}
	result, err := s.Run(Cell{Name: "In[1]", Source: long.cells(2000)[0]})
	if want := fmt.Sprint(3*2000 + 3*2000*2001/2); err != nil || result["text/plain"] != want {
		t.Errorf("got %v, %v; want %s", result, err, want)
	}
	if n := <-loops; n != 1 {
		t.Errorf("%d loops were compiled", n)
	}
}

func TestDeepNesting(t *testing.T) {
	s, chain := newTestSession(t), shape{head: "x := -7\nif x > 0 {", part: "} else if x == -# { x = #", tail: "}\nx"}
	if result, err := s.Run(Cell{Source: chain.cells(1000)[0]}); err != nil || result["text/plain"] != "7" {
		t.Errorf("got %v, %v", result, err)
	}
	_, err := s.Run(Cell{Source: chain.cells(20_000)[0]})
	if err == nil || !strings.Contains(err.Message, "nested more than 10000 deep") {
		t.Errorf("got %v", err)
	}
	// Here Go's parser gives up first.
	_, err = s.Run(Cell{Source: chain.cells(101_000)[0]})
	if err == nil || strings.Contains(strings.Join(err.Traceback, ""), "\n") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkGrowth runs each shape at its usual size and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			run := func(parts int) (took time.Duration, live uint64) {
				s := newTestSession(b)
				runtime.GC()
				before := metric("/gc/heap/live:bytes")
				for _, source := range shape.cells(parts) {
					took += mustRun(b, s, source)
				}
				runtime.GC()
				defer runtime.KeepAlive(s)
				return took, max(before, metric("/gc/heap/live:bytes")) - before
			}
			usual, _ := run(shape.usual)
			large, live := run(10 * shape.usual)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(usual.Seconds()*1e3, "ms")
			b.ReportMetric(large.Seconds()*1e3, "ms-at-10x")
			b.ReportMetric(large.Seconds()/usual.Seconds(), "growth")
			b.ReportMetric(float64(live)/1e6, "MB-kept")
		})
	}
}

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
