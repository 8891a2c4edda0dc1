package capture

import (
	"container/list"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"
)

type handle struct{ n int }

func newCodec() *Codec[handle] { return New(func(n int) handle { return handle{n} }) }

func encode(t *testing.T, c *Codec[handle], v any) string {
	t.Helper()
	b, err := c.Encode(nil, v, Exact)
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

// clone also demands that a copy in any style encodes as its original does.
func clone[T any](t *testing.T, c *Codec[handle], v T) T {
	t.Helper()
	encoded := encode(t, c, v)
	for _, style := range []Style{{}, {Spare: true, Backward: true}} {
		if encode(t, c, c.Decode(encoded, style)) != encoded {
			t.Fatalf("a copy of %v differs", v)
		}
	}
	return c.Decode(encoded, Style{}).(T)
}

type mixed struct {
	Flag  bool
	Text  string
	Lists [2][]int16
	Table map[string]map[int8]*float64
	Pairs []struct {
		A int8
		B int64
	}
}

func TestRandomValuesComeBack(t *testing.T) {
	c := newCodec()
	same := func(v mixed) bool { return reflect.DeepEqual(clone(t, c, v), v) }
	if err := quick.Check(same, &quick.Config{MaxCount: 40}); err != nil {
		t.Error(err)
	}
}

func TestAliasesSurvive(t *testing.T) {
	type node struct {
		self       *node
		all, front []int
		second     *int
		a, b       map[int]any
		buffer     [4]byte
		window     []byte
		queue      *list.List
		err        error
		when       time.Time
		random     *rand.Rand
	}
	v := &node{
		all: []int{1, 2, 3}, a: map[int]any{}, queue: list.New(),
		err: io.EOF, when: time.Unix(5, 0), random: rand.New(rand.NewPCG(1, 2)),
	}
	v.self, v.front, v.second, v.b, v.window, v.a[1] = v, v.all[:1], &v.all[1], v.a, v.buffer[1:3], v
	v.queue.PushBack(7)
	w := clone(t, newCodec(), v)
	w.front, w.b[2], w.window[0] = append(w.front, 9), true, 5
	w.queue.PushBack(8)
	cyclesKept := w != v && w.self == w && w.a[1] == w && w.a[2] == true
	aliasesKept := *w.second == 9 && w.all[1] == 9 && w.buffer[1] == 5 && cap(w.window) == 3
	listWorks := w.queue.Front().Next().Value == 8 && w.queue.Back().Next() == nil
	valuesKept := w.err == io.EOF && w.when.Equal(v.when) && w.random.Uint64() == v.random.Uint64()
	if !cyclesKept || !aliasesKept || !listWorks || !valuesKept {
		t.Errorf("the copy is wrong: %v", w.all)
	}
	if v.all[1] != 2 || len(v.a) != 1 || v.queue.Len() != 1 {
		t.Error("the original has changed")
	}
}

func TestWhatCounts(t *testing.T) {
	c, x, y := newCodec(), 1, 1
	for i, pair := range []struct {
		a, b any
		same bool
	}{
		{[]*int{&x, &x}, []*int{&x, &y}, false},
		{[]*int{&x, &y}, []*int{&y, &x}, true},
		{[]int(nil), []int{}, false},
		{make([]int, 1, 9), []int{0}, true},
		{[]any{1}, []any{int64(1)}, false},
		{[]string{"a", ""}, []string{"", "a"}, false},
		{[]handle{{7}, {3}, {7}, {}}, []handle{{1}, {9}, {1}, {}}, true},
		{[]handle{{7}, {7}}, []handle{{7}, {3}}, false},
		{handle{}, handle{1}, false},
	} {
		if same := encode(t, c, pair.a) == encode(t, c, pair.b); same != pair.same {
			t.Errorf("pair %d: same is %v", i, same)
		}
	}
}

func TestRefusals(t *testing.T) {
	s := make([]int, 4)
	for want, v := range map[string]any{
		"field inbox holds a chan int": struct{ inbox chan int }{make(chan int)},
		"function":                     func() { s[0]++ },
		"key of a map":                 map[*int]bool{&s[0]: true},
		"overlaps":                     [][]int{s[:3], s[2:]},
	} {
		if _, err := newCodec().Encode(nil, v, Exact); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPins(t *testing.T) {
	type node struct {
		table []int
		f     func() int
	}
	c, table := newCodec(), []int{1, 2}
	a, b := &node{table, func() int { return 3 }}, &node{table: table[1:]}
	b.f = a.f
	c.Pin(a, b)
	w := clone(t, c, b)
	if _, disturbed := c.Disturbed(); disturbed || w.f() != 3 {
		t.Fatal("nothing has changed yet")
	}
	w.table[0]++
	if field, _ := c.Disturbed(); field != "table" {
		t.Errorf("a write to shared memory gave %q", field)
	}
}
