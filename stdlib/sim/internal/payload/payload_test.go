package payload

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"testing"
	"time"
	"unsafe"
)

// A tangle has every kind of reference, in unexported fields.
type tangle struct {
	flag     bool
	n        int
	text     string
	next     *tangle
	list     []*tangle
	inline   []tangle
	byName   map[string]*tangle
	anything any
	pair     [2][]int
}

func randomTangle(r *rand.Rand) (nodes []*tangle) {
	for range 1 + r.IntN(8) {
		nodes = append(nodes, &tangle{flag: r.IntN(2) == 0, n: r.Int(), text: fmt.Sprint(r.Int())})
	}
	pick := func() *tangle { return nodes[r.IntN(len(nodes))] }
	for _, x := range nodes {
		x.next, x.list = pick(), []*tangle{pick(), nil, pick()}
		x.byName = map[string]*tangle{"a": pick(), "b": pick(), "c": pick()}
		x.pair = [2][]int{{r.Int()}, {}}
		x.inline = []tangle{{next: pick()}}
		choices := []any{nil, 3, pick(), *pick(), x.byName, x.list, struct{ p *tangle }{pick()}, [1]any{pick()}}
		x.anything = choices[r.IntN(len(choices))]
	}
	return nodes
}

// addresses collects all the memory that v refers to.
func addresses(v reflect.Value, seen map[unsafe.Pointer]bool) map[unsafe.Pointer]bool {
	switch k := v.Kind(); k {
	case reflect.Pointer, reflect.Map, reflect.Slice:
		if v.IsNil() || k == reflect.Slice && v.Len() == 0 || seen[v.UnsafePointer()] {
			return seen
		}
		seen[v.UnsafePointer()] = true
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		addresses(v.Elem(), seen)
	case reflect.Struct:
		for i := range v.NumField() {
			addresses(v.Field(i), seen)
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, elem := range v.Seq2() {
			addresses(elem, seen)
		}
	}
	return seen
}

func mustCopy[T any](t *testing.T, c *Copier, v T) T {
	t.Helper()
	clone, err := c.Copy(v)
	if err != nil {
		t.Fatal(err)
	}
	return clone.(T)
}

func TestCopyIsEqualAndDisjoint(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var c Copier
	for range 500 {
		original := randomTangle(r)
		clone := mustCopy(t, &c, original)
		sum := c.Sum
		old := addresses(reflect.ValueOf(original), map[unsafe.Pointer]bool{})
		fresh := addresses(reflect.ValueOf(clone), map[unsafe.Pointer]bool{})
		if !reflect.DeepEqual(original, clone) || len(old) != len(fresh) {
			t.Fatalf("the copy differs: it has %d blocks for %d", len(fresh), len(old))
		}
		for p := range fresh {
			if old[p] {
				t.Fatal("the copy shares memory")
			}
		}
		mustCopy(t, &c, clone)
		if c.Sum != sum {
			t.Fatal("equal values have different sums")
		}
		clone[0].pair[0][0]++
		mustCopy(t, &c, clone)
		if c.Sum == sum {
			t.Fatal("a change leaves the sum as it was")
		}
	}
}

func TestCyclesWithoutPointers(t *testing.T) {
	var c Copier
	list := make([]any, 1)
	list[0] = list
	if clone := mustCopy(t, &c, list); &clone[0] == &list[0] || &clone[0].([]any)[0] != &clone[0] {
		t.Error("the slice's cycle is lost")
	}
	table := map[int]any{}
	table[0] = table
	clone := mustCopy(t, &c, table)
	clone[1] = nil
	if len(table) != 1 || len(clone[0].(map[int]any)) != 2 {
		t.Error("the map's cycle is lost")
	}
}

func TestNamedPointersAndPointerKeys(t *testing.T) {
	type ref *int
	type message struct {
		r     ref
		p     *int
		byRef map[*int]ref
	}
	n := 5
	clone := mustCopy(t, &Copier{}, message{&n, &n, map[*int]ref{&n: &n}})
	n++
	if *clone.r != 5 || *clone.byRef[clone.p] != 5 {
		t.Errorf("got %+v", clone)
	}
}

func TestLongChain(t *testing.T) {
	type link struct{ next *link }
	var head *link
	for range 200_000 {
		head = &link{head}
	}
	n := 0
	for l := mustCopy(t, &Copier{}, head); l != nil && l != head; l, head = l.next, head.next {
		n++
	}
	if n != 200_000 {
		t.Errorf("%d links", n)
	}
}

// Types written in cells are made at run time.
func TestRunTimeType(t *testing.T) {
	typ := reflect.StructOf([]reflect.StructField{
		{Name: "ok", PkgPath: "main", Type: reflect.TypeFor[bool]()},
		{Name: "seen", PkgPath: "main", Type: reflect.TypeFor[[]int]()},
	})
	seen := []int{1}
	v := reflect.New(typ).Elem()
	*(*[]int)(v.Field(1).Addr().UnsafePointer()) = seen
	clone := mustCopy(t, &Copier{}, v.Interface())
	seen[0]++
	if fmt.Sprintf("%+v", clone) != "{ok:false seen:[1]}" {
		t.Errorf("got %+v", clone)
	}
}

func TestLibraryValuesStayEqual(t *testing.T) {
	type message struct {
		when time.Time
		err  error
		addr netip.Addr
		typ  reflect.Type
		n    *big.Int
	}
	late := fmt.Errorf("late: %w", io.EOF)
	m := message{time.Now(), late, netip.IPv6Loopback(), reflect.TypeFor[int](), big.NewInt(7)}
	clone := mustCopy(t, &Copier{}, m)
	m.n.SetInt64(8)
	identitiesKept := clone.when.Location() == time.Local && errors.Is(clone.err, io.EOF) && clone.typ == m.typ
	if !identitiesKept || clone.addr != m.addr || clone.n.Int64() != 7 {
		t.Errorf("got %+v", clone)
	}
}

func TestWhatCannotBeCopied(t *testing.T) {
	type message struct {
		f func()
		c chan int
	}
	var c Copier
	for _, m := range []message{{f: func() {}}, {c: make(chan int)}} {
		if _, err := c.Copy([]message{m}); err == nil {
			t.Errorf("%+v was copied", m)
		}
	}
	mustCopy(t, &c, message{})
}

func TestSumSkipsPadding(t *testing.T) {
	type padded struct {
		a byte
		b int64
	}
	dirty := [2]uint64{0xff00, 2}
	x, y := padded{0, 2}, *(*padded)(unsafe.Pointer(&dirty))
	if l := LayoutOf(x); !l.Flat || l.Sum(x) != l.Sum(y) || l.Sum(x) == l.Sum(padded{1, 2}) {
		t.Error("the sum does not follow the fields")
	}
}
