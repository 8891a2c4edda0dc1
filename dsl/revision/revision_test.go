package revision

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// Two types of one layout stand for the revisions of a type that has gained methods.
type (
	before struct{ N int }
	after  struct{ N int }
)

func (before) Error() string               { return "before" }
func (after) Error() string                { return "after" }
func (after) MarshalText() ([]byte, error) { return []byte("text"), nil }

func init() { Note([]reflect.Type{reflect.TypeFor[before](), reflect.TypeFor[after]()}) }

func words(x *any) *layout.Interface { return (*layout.Interface)(unsafe.Pointer(x)) }

func only[T any](p *T) Variables {
	return func(yield func(reflect.Type, unsafe.Pointer) bool) { yield(reflect.TypeFor[T](), unsafe.Pointer(p)) }
}

func TestMigrateReachesEveryKindOfHolder(t *testing.T) {
	type node struct {
		value any
		next  *node
	}
	old := before{1}
	var captured any = old
	var all struct {
		err     error
		list    []any
		array   [1]any
		ring    *node
		byKey   map[any]any
		byType  map[reflect.Type]int
		queue   chan any
		shared  sync.Map
		pointer atomic.Pointer[node]
		closure func()
	}
	all.err, all.list, all.array = old, []any{&old, []before{old}}, [1]any{old}
	all.ring = &node{value: old}
	all.ring.next = all.ring
	all.byKey, all.byType = map[any]any{old: old}, map[reflect.Type]int{reflect.TypeOf(old): 7}
	all.queue = make(chan any, 2)
	all.queue <- old
	all.shared.Store(old, old)
	all.pointer.Store(&node{value: old})
	all.closure = func() {}

	Migrate(only(&all), func(unsafe.Pointer) Variables { return only(&captured) }, true)

	shared, _ := all.shared.Load(after{1})
	for name, got := range map[string]any{
		"error": all.err, "array": all.array[0], "ring": all.ring.value, "map": all.byKey[after{1}],
		"channel": <-all.queue, "sync.Map": shared, "atomic.Pointer": all.pointer.Load().value, "closure": captured,
	} {
		if got != any(after{1}) {
			t.Errorf("the %s has %#v", name, got)
		}
	}
	if got := fmt.Sprint(all.list, all.byType[reflect.TypeFor[after]()]); got != "[after [after]] 7" {
		t.Errorf("got %s", got)
	}
}

func TestMigrateLeavesMapsAloneWhileGoroutinesRun(t *testing.T) {
	m := map[int]any{1: before{}}
	Migrate(only(&m), nil, false)
	if m[1] != any(before{}) {
		t.Errorf("got %#v", m[1])
	}
}

func TestRevisionsAreEqual(t *testing.T) {
	type box struct{ v [1]any }
	word := layout.Word(reflect.TypeFor[box]())
	isEqual := func(x, y any) bool {
		return Equal(word, unsafe.Pointer(&box{[1]any{x}}), unsafe.Pointer(&box{[1]any{y}}))
	}
	if !isEqual(before{1}, after{1}) || isEqual(before{1}, after{2}) || isEqual(before{1}, struct{ N int }{1}) {
		t.Error("== does not take exactly the revisions for one type")
	}

	m := map[any]int{before{1}: 7}
	var key any = after{1}
	elem, ok := layout.MapAccess(MapWord(reflect.TypeOf(m)), layout.DataOf(m), unsafe.Pointer(&key))
	if !ok || *(*int)(elem) != 7 {
		t.Error("a map does not find an old key")
	}
}

func TestRenewContext(t *testing.T) {
	ctx := context.WithoutCancel(context.WithValue(t.Context(), before{}, "found"))
	var key any = before{}
	*words(&key) = RenewContext(ctx, *words(&key))
	if ctx.Value(after{}) != "found" || key != any(after{}) {
		t.Errorf("got %v for %#v", ctx.Value(after{}), key)
	}
}

// A selfPrinting value may guard its fields with a lock, so printing must not touch them.
type selfPrinting struct{ V any }

func (selfPrinting) String() string { return "itself" }

type holder struct {
	V       any
	Next    *holder
	Omitted any `json:"-"`
	private any
}

func renewed(pkgPath, function string, x any) any {
	*words(&x) = ReaderOf(pkgPath, function, anyType).Renew(*words(&x), layout.Word(anyType))
	return x
}

func TestReadersRenewWhatTheLibraryReads(t *testing.T) {
	printed := fmt.Sprint(renewed("fmt", "Sprint", []any{before{}, map[any]any{before{}: [1]any{before{}}}}))
	if printed != "[after map[after:[after]]]" {
		t.Errorf("printed %s", printed)
	}
	encoded, err := json.Marshal(renewed("encoding/json", "Marshal", holder{Next: &holder{V: before{}}}))
	if string(encoded) != `{"V":null,"Next":{"V":"text","Next":null}}` {
		t.Errorf("encoded %s, %v", encoded, err)
	}
	if !errors.Is(renewed("errors", "Is", fmt.Errorf("%w", errors.Join(before{}))).(error), after{}) {
		t.Error("errors.Is does not find a wrapped error")
	}
	if !reflect.DeepEqual(renewed("reflect", "DeepEqual", holder{private: before{}}), holder{private: after{}}) {
		t.Error("reflect.DeepEqual finds a difference")
	}
}

func TestReadersTouchNothingElse(t *testing.T) {
	old := any(before{})
	printed := &holder{V: &selfPrinting{old}, Next: &holder{V: old}, private: old}
	itself, encoded, stored := &selfPrinting{old}, &holder{Omitted: old}, []any{old}
	renewed("fmt", "Sprint", printed)
	renewed("fmt", "Sprint", itself)
	renewed("encoding/json", "Marshal", encoded)
	renewed("container/list", "PushBack", stored)
	for i, got := range []any{printed.Next.V, printed.private, itself.V, encoded.Omitted, stored[0]} {
		if got != old {
			t.Errorf("value %d has become %#v", i, got)
		}
	}
}
