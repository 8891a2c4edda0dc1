package dsl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// counting declares a function that tells how many of the large values that cells have made are still in memory.
const counting = `
func track(p *byte) { weaks = append(weaks, weak.Make(p)) }
func alive() (n int) {
	runtime.GC()
	runtime.GC()
	for _, w := range weaks {
		if w.Value() != nil { n++ }
	}
	return n
}
var weaks []weak.Pointer[byte]
`

// inEveryTier runs cells in each tier, and compares what they print.
func inEveryTier(t *testing.T, want string, cells ...string) {
	file := filepath.Join(t.TempDir(), "cells")
	if err := os.WriteFile(file, []byte(strings.Join(cells, "\n// %%\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, m := range []mode{interpreted, warm, compiled, midLoop} {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			if got, err := runInProcess(t, m, "", file); err != nil || got != want {
				t.Errorf("%v\ngot:\n%s\nwant:\n%s", err, got, want)
			}
		})
	}
}

func TestRetiredVariablesAreFreed(t *testing.T) {
	cells := []string{counting + `wait := make(chan int); go func() { <-wait }()`}
	for _, elem := range []string{"int8", "int16", "int32"} {
		cells = append(cells, fmt.Sprintf(`
			type Sum struct{}
			func (Sum) String() string { return fmt.Sprint(len(data)) }
			func total() (n int) { for _, x := range data { n += int(x) }; return }
			data := make([]%s, 1000)
			var array [1000]%[1]s
			track((*byte)(unsafe.Pointer(&data[0])))
			track((*byte)(unsafe.Pointer(&array)))
			sort.Slice(data, func(i, j int) bool { return data[i] < data[j] })
			for i := range data { data[i], array[i] = 1, 1 }
			fmt.Println(total(), Sum{}, alive())`, elem))
	}
	inEveryTier(t, strings.Repeat("1000 1000 2\n", 3), cells...)
}

func TestRetiredVariablesStayWhileCodeNeedsThem(t *testing.T) {
	inEveryTier(t, "1 2 3 4 4\n1 2 3 4 4\n0\n",
		counting+`
			func made(n byte) []byte { s := bytes.Repeat([]byte{n}, 100); track(&s[0]); return s }
			func serve() { for range ask { answer <- int(c[0]) }; close(answer) }
			func maker() func() int { return func() int { return int(d[0]) } }
			a, b, c, d := made(1), made(2), made(3), made(4)
			ask, answer := make(chan int), make(chan int)
			literal, pointer, closure := func() int { return int(a[0]) }, &b, maker()
			go serve()
			ask <- 0; <-answer;`,
		`a, b, c, d := "a", "b", "c", "d"
			ask <- 0; fmt.Println(literal(), (*pointer)[0], <-answer, closure(), alive())`,
		`ask <- 0; fmt.Println(literal(), (*pointer)[0], <-answer, closure(), alive())
			close(ask); <-answer
			literal, pointer, closure = nil, nil, nil`,
		`time.Sleep(time.Millisecond)`,
		`fmt.Println(alive())`)
}

func TestResetFreesVariables(t *testing.T) {
	const cell = `
		type Sum struct{}
		func (Sum) String() string { return fmt.Sprint(total()) }
		func total() (n int) { for i := 0; i < len(data); i += 1 << 20 { n += int(data[i]) }; return }
		data := bytes.Repeat([]byte{1}, 64<<20)
		go func() { <-make(chan int); println(len(data)) }()
		text := fmt.Sprint(Sum{})
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		fmt.Println(text, m.HeapAlloc < 2*64<<20)`
	inEveryTier(t, strings.Repeat("64 true\n", 3), cell, "%reset", cell, "%reset", cell)
}
