package dsl

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A generator writes random functions that mix what the evaluator has to get right:
// every kind of number, aliasing, maps, closures, loops that exit early, defer, and run-time panics.
type generator struct {
	*rand.Rand
	depth int
	funcs int // how many functions have been written, which later ones may call
}

var integerTypes = []string{"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64"}

const generatedSupport = `package main

import (
	"fmt"
	"maps"
	"slices"
)

type Pair struct {
	a   int
	b   int8
	arr [3]int
}

func (p Pair) Sum() int     { return p.a + int(p.b) + p.arr[1] }
func (p *Pair) Add(n int) int { p.a += n; return p.a }

type Summer interface{ Sum() int }

func opaque[T any](x T) T { return x }

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

var _, _ = maps.Keys(map[int]int{}), slices.Sort[[]int]
var fuel int
`

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// fill replaces each placeholder of one of the templates with random code. The last few templates do not nest.
func (g *generator) fill(leaves int, templates ...string) string {
	g.depth++
	if g.depth > 4 {
		templates = templates[len(templates)-leaves:]
	}
	defer func() { g.depth-- }()
	var text strings.Builder
	kind := g.pick(integerTypes...)
	for _, r := range g.pick(templates...) {
		switch r {
		case 'Ⅰ':
			text.WriteString(g.integer())
		case 'Ⅴ':
			text.WriteString(g.pick("x", "y", "z", "p.a", "q.a", "p.arr[2]", "xs[1]", "m[1]", "*ptr"))
		case 'Ⅽ':
			text.WriteString(g.condition())
		case 'Ⅹ':
			for range 1 + g.IntN(3) {
				text.WriteString(g.statement() + "\n")
			}
		case 'Ⅿ':
			text.WriteString(kind)
		case 'Ⅾ':
			text.WriteString(g.pick("+", "-", "*", "&", "|", "^", "&^"))
		case 'Ⅼ':
			fmt.Fprint(&text, 1+g.IntN(100))
		default:
			text.WriteRune(r)
		}
	}
	return text.String()
}

// integer returns an expression without side effects, so that Go fixes its value. It cannot panic.
func (g *generator) integer() string {
	return g.fill(3,
		"(Ⅰ Ⅾ Ⅰ)",
		"int(Ⅿ(Ⅰ) Ⅾ Ⅿ(Ⅰ))",
		"int(Ⅿ(Ⅰ) / Ⅼ)",
		"int(Ⅿ(Ⅰ) % (Ⅿ(Ⅰ) | 1))",
		"int(Ⅿ(Ⅰ) << (Ⅰ & 70))",
		"int(Ⅿ(Ⅰ) >> uint8(Ⅰ))",
		"int(-Ⅿ(Ⅰ))",
		"int(^Ⅿ(Ⅰ))",
		"min(Ⅰ, Ⅰ)",
		"int(max(Ⅿ(Ⅰ), Ⅿ(Ⅰ), Ⅼ))",
		"int(float32(int16(Ⅰ)) / 3)",
		"xs[uint(Ⅰ)%uint(len(xs))]",
		"m[Ⅰ&3]",
		"p.Sum()",
		"Summer(q).Sum()",
		"(len(s) + Ⅴ)",
		"Ⅴ",
		"opaque(Ⅼ)",
	)
}

func (g *generator) condition() string {
	return g.fill(2,
		"(Ⅽ && Ⅽ)",
		"(Ⅽ || Ⅽ)",
		"!Ⅽ",
		"(p == *q)",
		"(box == any(Ⅰ))",
		`(s < "m")`,
		"(f > float64(Ⅰ))",
		"(Ⅿ(Ⅰ) <= Ⅿ(Ⅰ))",
		"(Ⅰ&1 == 0)",
		"(Ⅴ < Ⅴ)",
	)
}

var mayPanic = []string{
	"x = xs[Ⅰ&7]", "y /= Ⅰ & 1", "z = box.(int)", "xs = xs[:2+Ⅰ&7:len(xs)]", "panic(Ⅰ)", "x <<= Ⅰ%2", "_ = s[Ⅰ&3:]",
}

func (g *generator) statement() string {
	call := "x++"
	if g.funcs > 0 {
		call = fmt.Sprintf("if fuel--; fuel > 0 { r := f%d(Ⅰ, Ⅰ); Ⅴ += r }", g.IntN(g.funcs))
	}
	return g.fill(12,
		"if Ⅽ {\nⅩ} else {\nⅩ}",
		"for i := range Ⅰ & 3 {\nx += i\nⅩif Ⅽ { continue }\nⅩ}",
		"for i := 0; i < 4; i++ {\nⅩif Ⅽ { break }\nfs = append(fs, func() int { i++; return i })\n}",
		"for i, v := range p.arr {\np.arr[2-i] += v\nⅩ}",
		"for i := range upTo(3) {\nⅩif Ⅽ { return i }\n}",
		"for i, r := range s {\ny += i + int(r)\nif i > 3 { break }\n}",
		"switch Ⅰ & 3 {\ncase 0:\nⅩfallthrough\ncase 1:\nⅩdefault:\nⅩ}",
		"switch v := box.(type) {\ncase int:\nz += v\ncase Summer:\nz -= v.Sum()\ncase nil:\nⅩ}",
		"func() int {\ndefer func() { if r := recover(); r != nil { fmt.Println(r) } }()\nⅩif Ⅽ { "+
			g.pick(mayPanic...)+" }\nreturn 0\n}()",
		"defer func(v int) { result += v + x }(Ⅰ)",
		"select {\ncase c <- Ⅰ:\ndefault:\ny += <-c\n}",
		call,
		"Ⅴ = Ⅰ",
		"Ⅴ Ⅾ= Ⅰ",
		"x, y, z = y, z, Ⅰ",
		"xs[0], xs[1] = xs[1], xs[0]",
		"xs = append(xs[:2:2], Ⅰ, Ⅰ); copy(xs[1:], xs)",
		"m[Ⅰ&3]++; delete(m, Ⅰ&3)",
		"p.b = int8(Ⅰ); *q = p",
		"q = &Pair{a: Ⅰ}; ptr = &"+g.pick("x", "p.a", "q.arr[1]"),
		"box = "+g.pick("Ⅰ", "p", "Ⅿ(Ⅰ)", "nil", "s"),
		"s = string(rune(Ⅰ&0x7ff)) + s[:min(len(s), 5)]",
		"f = f/3 + float64(Ⅿ(Ⅰ))",
		"{ add := p.Add; add(Ⅰ) }",
	)
}

func generateProgram(seed uint64, funcs int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	var text, main strings.Builder
	for ; g.funcs < funcs; g.funcs++ {
		fmt.Fprintf(&text, `
func f%d(x, y int) (result int) {
z, f, s, p, q, ptr := 3, 0.5, "héllo", Pair{a: x}, &Pair{a: y}, &y
xs, m, c := []int{1, 2, 3}, map[int]int{}, make(chan int, 1)
var box any
var fs []func() int
defer func() {
for _, f := range fs { result += f() }
fmt.Printf("%[1]d: %%v %%q\n", []any{x, y, z, f, p, *q, *ptr, xs, m, len(c), box, result}, s)
}()
%sreturn x
}
`, g.funcs, g.fill(1, "ⅩⅩⅩ"))
		fmt.Fprintf(&main, "fuel = 5\nf%d(%d, %d)\n", g.funcs, g.Int64()>>g.IntN(64), -g.IntN(1000))
	}
	return fmt.Sprintf("%s%s\nfunc main() {\n%s}\n", generatedSupport, &text, &main)
}

// TestGeneratedPrograms compares each tier with go run.
func TestGeneratedPrograms(t *testing.T) {
	seeds := uint64(2)
	if *everyMode {
		seeds = 8
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "main.go")
			program := generateProgram(seed, 25)
			if seed%2 == 1 { // so many branches keep all variables in memory
				program += "\nfunc init() { x := 0; " + strings.Repeat("if x >= 0 { x++ }; ", 1001) + "fmt.Println(x) }"
			}
			if err := os.WriteFile(file, []byte(program), 0o644); err != nil {
				t.Fatal(err)
			}
			want, err := exec.Command("go", "run", file).CombinedOutput()
			if err != nil || strings.Count(string(want), "\n") < 25 {
				t.Fatalf("go run: %v\n%.2000s", err, want)
			}
			for _, m := range []mode{interpreted, warm, compiled, midLoop} {
				t.Run(m.name, func(t *testing.T) {
					if got, err := runInProcess(t, m, "", file); err != nil || got != string(want) {
						t.Errorf("%v\n%s", err, firstDifference(got, string(want)))
					}
				})
			}
		})
	}
}
