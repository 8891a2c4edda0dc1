package dsl_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/dsl"
	"github.com/gophernb/gophernb/stdlib/display"
)

const typedSoFar = `import mr "math/rand"
// A Point is a place.
type Point struct {
	// X runs to the right.
	X, Y int
	sync.Mutex
	hidden bool
}
// Norm is the squared length.
func (p Point) Norm() int { return p.X*p.X + p.Y*p.Y }
// twice doubles n.
func twice(n int) int { return n + n }
type Stack[T any] struct{ items []T }
func (s *Stack[T]) Push(v T) {}
const (
	// red is the first.
	red = iota
	green
)
origin := Point{}
größe := 1`

// cursor takes the ‸ out of text and returns its offset.
func cursor(text string) (string, int) {
	return strings.Replace(text, "‸", "", 1), strings.Index(text, "‸")
}

func TestComplete(t *testing.T) {
	d := newDesk(t, typedSoFar, "func (p *Point) Move() {}")
	if err := os.WriteFile("lab1.go", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"fmt.Prin‸":                       "Print Printf Println",
		"fmt.printl‸":                     "Println",
		"fmt.Printl‸(1, 2)\nfoo()":        "Println",
		"strco‸":                          "strconv",
		"election.LC‸":                    "LCR LCRNode",
		"rand.IntN‸":                      "IntN",
		"mr.Intn‸":                        "Intn",
		"import r \"crypto/rand\"\nr.Pr‸": "Prime",
		"import \"math/ra‸":               "math/rand math/rand/v2",
		"import (\n\t\"os\"\n\tx \"container/l‸\"\n)": "container/list",
		"import \"example.com/none\"\nnone.‸":         "",
		"twi‸":                                        "twice",
		"x := größ‸":                                  "größe",
		"Doubl‸":                                      "Doubling",
		"fallt‸":                                      "fallthrough",
		"appe‸":                                       "append",
		"origin.‸":                                    "Lock Move Mutex Norm TryLock Unlock X Y hidden",
		"time.Now().\n\tUnixM‸":                       "UnixMicro UnixMilli",
		"Point{X: 1, ‸":                               "Mutex Y hidden",
		"[]*Point{{hid‸}}":                            "hidden",
		"Point{X: twi‸":                               "twice",
		"var s Stack[int]\ns.‸":                       "Push items",
		"func (s *Stack[T]) Pop() { s.P‸":             "Pop Push",
		"type Point struct{ Near int }\nPoint{}.N‸":      "Near Norm",
		"func f(count int) {\n\tfor index := range cou‸": "count",
		"func f() {\n\t{ inner := 1 }\n\tinn‸\n}":        "",
		"value := valu‸":                      "",
		"func twi‸":                           "",
		"func f() { lat‸\n}\nfunc later() {}": "later",
		"var wg sync.WaitGroup\ngo func() {\n\tdefer wg.D‸":       "Done",
		"for i := 0; i < origin.N‸":                               "Norm",
		"for i := origin.N‸":                                      "Norm",
		"if p := (Point{}); p.N‸":                                 "Norm",
		"if n := origin.N‸":                                       "Norm",
		"if false {\n} else if twice(origin.N‸":                   "Norm",
		"switch v := any(1).(type) {\ncase Point:\n\tv.N‸":        "Norm",
		"switch {\ncase origin.hi‸":                               "hidden",
		"t := time.NewTimer(1)\nselect {\ncase <-t.C‸":            "C",
		"b := new(bytes.Buffer)\nfunc f() { b.Tr‸":                "Truncate",
		"total := 0\nfunc f() { tot‸":                             "total",
		"func f(c *sim.Ct‸":                                       "Ctx",
		"type T struct {\n\tmu sync.RWM‸":                         "RWMutex",
		"slices.SortFunc(nil, func(a, b Point) int { return a.N‸": "Norm",
		"package main\nfunc main() { fmt.Sprintl‸":                "Sprintln",
		"\"fmt.Prin‸":                                             "",
		"`\nfmt.Prin‸`":                                           "",
		"// fmt.Prin‸":                                            "",
		"/* a\n twi‸ */":                                          "",
		"/* a */ twi‸ // b":                                       "twice",
		"1.‸":                                                     "",
		"%ti‸":                                                    "%time",
		"x := 1\n%%wr‸":                                           "%%writefile",
		"%time twi‸":                                              "twice",
		"%%time\n!echo it's\ntwi‸":                                "twice",
		"%%time\n%wh‸":                                            "%who",
		"%load la‸":                                               "lab1.go",
		"%%writefile a\ntwi‸":                                     "",
	} {
		source, offset := cursor(text)
		found := d.Complete(source, offset)
		var got []string
		for _, m := range found.Matches {
			got = append(got, m.Text)
			typed := source[found.Start:found.End]
			if !strings.HasPrefix(strings.ToLower(m.Text), strings.ToLower(typed)) || found.End != offset {
				t.Errorf("%q: %s replaces %q", text, m.Text, typed)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", text, got, want)
		}
	}
	want := dsl.Match{Text: "twice", Kind: "function", Signature: "(n int) int"}
	if got := d.Complete("twic", 4).Matches[0]; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInspect(t *testing.T) {
	d := newDesk(t, typedSoFar)
	for text, want := range map[string][]string{
		"fmt.Println‸": {
			"func fmt.Println(a ...any) (n int, err error)", "Spaces are always added", "not return Fprintln",
		},
		"fmt.Pri‸ntln??":       {"return Fprintln(os.Stdout", "not func Printf"},
		"strings.Repeat(\"a(‸": {"func strings.Repeat(s string, count int) string"},
		"twice(len(\"a\"), ‸":  {"twice doubles n."},
		"twice(größe‸)":        {"var größe int", "twice doubles n."},
		"slices.Max[[]int](‸":  {"func slices.Max["},
		"twice‸??":             {"// In[1]:12\nfunc twice(n int) int { return n + n }"},
		"Point‸": {
			"type Point struct", "hidden bool", "A Point is a place.", "Norm() int",
		},
		"origin.X‸":                           {"X runs to the right."},
		"origin.Norm(‸":                       {"Norm is the squared length."},
		"origin.Lock‸":                        {"Lock locks m."},
		"red‸":                                {"= 0", "red is the first."},
		"// now is new.\nfunc now() {}\nnow‸": {"now is new."},
		"sync.WaitGroup‸":                     {"type WaitGroup struct", "Wait()", "not noCopy"},
		"http.Server{Addr‸: 1}":               {"TCP address"},
		"var rw io.ReadWriter\nrw.Read‸":      {"Read(p []byte)"},
		"new(atomic.Pointer[int]).Load‸":      {"atomically loads"},
		"sort‸":                               {`package sort // import "sort"`, "Package sort", "SliceStable"},
		"make(‸":                              {"make(chan T, buffer)"},
		"Sweep‸":                              {"Sweep plans runs"},
		"election.LCR‸??":                     {"package election", "func LCR()", "type LCRNode struct"},
		"%ti‸me 1":                            {"%time STATEMENT"},
		"nothing‸":                            nil,
		"// twice‸":                           nil,
	} {
		source, offset := cursor(strings.TrimSuffix(text, "??"))
		doc := d.Inspect(source, offset, strings.HasSuffix(text, "??"))
		d.has(text, doc[display.Text], want)
		if want == nil && doc != nil {
			t.Errorf("%q: got %v", text, doc)
		}
	}
}

// Help is asked for at every byte of a cell while another cell runs.
func TestHelpChangesNothing(t *testing.T) {
	d := newDesk(t, typedSoFar)
	before := d.prints("%who")
	done := make(chan struct{})
	go func() {
		defer close(done)
		const text = "type Point struct{ Z é }\nfunc (p Point) Norm() {}\n" +
			"func twice() { for range 3 { go f(`a`, 'b') } }\n%time origin := 1.5\n}"
		for offset := -1; offset < len(text)+2; offset++ {
			d.Complete(text, offset)
			d.Inspect(text, offset, true)
		}
	}()
	d.prints("for range 20 { time.Sleep(time.Millisecond) }")
	<-done
	if after := d.prints("%who"); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	d.prints("twice(Point{X: 3}.Norm())", "18")
}

func TestIsComplete(t *testing.T) {
	for want, sources := range map[string][]string{
		"complete": {"", "1", "x := 1 // {", "func f() {\n}", "%who", "!echo (",
			"%%time\nf()\n", "%%writefile a\n{\n", "x++"},
		"incomplete": {"x := 1 +", "x := 1 + // c", "s := `raw", "/* a", "a.", "%%time", "%%writefile a\ntext"},
		"incomplete    ": {"func f() {", "f(1,", "%time for {", "import (",
			"%%time\nif x {\n", "type T struct {\nX int"},
		"incomplete        ": {"go func() {\nfor {"},
		"invalid":            {"x := )", "}", "f(]", `"open`, "1 2", "func f() {\n1 2 3", "if x"},
	} {
		for _, source := range sources {
			if status, indent := dsl.IsComplete(source); status+indent != want {
				t.Errorf("%q: got %q, want %q", source, status+indent, want)
			}
		}
	}
}

func BenchmarkHelp(b *testing.B) {
	d := newDesk(b, typedSoFar)
	for i := range 1000 {
		d.prints(fmt.Sprintf("func f%d(p Point) int { return twice(p.X) }\nv%[1]d := f%[1]d(origin)", i))
	}
	for _, text := range []string{"fmt.Prin", "twi", "type Point struct{ Z int }\nfunc g(p Point) { for range p.", ""} {
		b.Run(fmt.Sprintf("complete %.10q", text), func(b *testing.B) {
			for b.Loop() {
				d.Complete(text, len(text))
			}
		})
	}
	for _, text := range []string{"fmt.Println", "http.Get", "http"} {
		b.Run("inspect "+text, func(b *testing.B) {
			for b.Loop() {
				d.Inspect(text, len(text), false)
			}
		})
	}
}
