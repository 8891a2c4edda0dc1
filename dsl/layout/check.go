package layout

import (
	"context"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"reflect"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// Check reports whether this Go runtime is what the package assumes. The probes that only read come first.
var Check = sync.OnceValue(func() error {
	for _, probe := range []struct {
		what  string
		holds func() bool
	}{
		{"type descriptors", probeDescriptors},
		{"interfaces", probeInterfaces},
		{"closures", probeClosures},
		{"contexts and atomic pointers", probeLibrary},
		{"files and RPC servers", probePrivateFields},
		{"embedded files", probeEmbeddedFiles},
		{"functions", probeFuncs},
		{"maps", probeMaps},
		{"map functions", probeMapFuncs},
		{"goroutines", probeGoroutines},
		{"stack dumps", probeStacks},
		{"channels and locks", probeSync},
		{"the state of channels", probeObserved},
		{"the queues of channels", probeWaits},
		{"methods", probeMethods},
	} {
		if !probe.holds() {
			return unknown(probe.what)
		}
	}
	return nil
})

func unknown(what string) error {
	const format = "gophernb does not know how %s implements %s: build it with Go 1.26 or 1.27"
	return fmt.Errorf(format, runtime.Version(), what)
}

func probeDescriptors() bool {
	type pair struct {
		A *int
		B int32
	}
	t := reflect.TypeFor[pair]()
	d := (*structDescriptor)(Word(t))
	isRegular := func(t reflect.Type) bool { return descriptorOf(t).flags&flagRegular != 0 }
	return d.size == t.Size() && d.pointerBytes == 8 && !d.madeAtRunTime() &&
		len(d.fields) == 2 && d.fields[1].offset == 8 &&
		IsDirect(reflect.TypeFor[*int]()) && !IsDirect(t) &&
		isRegular(reflect.TypeFor[int]()) && !isRegular(reflect.TypeFor[string]()) &&
		TypeAt(Word(t)) == t &&
		ViewOf(t).At(unsafe.Pointer(&pair{B: 7})).Field(1).Int() == 7 &&
		mapDescriptorSize() != 0
}

func probeInterfaces() bool {
	var s fmt.Stringer = reflect.Int
	tab := (*Interface)(unsafe.Pointer(&s)).Tab
	iface, kind := reflect.TypeFor[fmt.Stringer](), Word(reflect.TypeFor[reflect.Kind]())
	if (*Itab)(tab).Type != kind || Tab(iface, kind) != tab {
		return false
	}
	err := AssertionError(Word(iface), kind, Word(reflect.TypeFor[int]()))
	return strings.HasSuffix(err.Error(), "fmt.Stringer is reflect.Kind, not int")
}

//go:noinline
func capture(a, b, c unsafe.Pointer) func() bool {
	return func() bool {
		_ = c
		return b == a
	}
}

func probeClosures() bool {
	a, b, c := unsafe.Pointer(new(int)), unsafe.Pointer(new(int)), unsafe.Pointer(new(int))
	fn := DataOf(capture(a, b, c))
	code := runtime.FuncForPC(CodeOf(fn))
	isNamed := code != nil && strings.Contains(code.Name(), "capture")
	return isNamed && slices.Equal(Captures(fn, 3), []unsafe.Pointer{c, b, a})
}

func probeLibrary() bool {
	type key int
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), key(1), nil))
	defer cancel()
	var keys []any
	for k := range ContextKeys(context.WithValue(ctx, key(2), nil)) {
		keys = append(keys, *(*any)(unsafe.Pointer(k)))
	}
	t := reflect.TypeFor[atomic.Pointer[int]]()
	return slices.Equal(keys, []any{key(2), key(1)}) && t.Size() == 8 && PointerInAtomic(t) == reflect.TypeFor[*int]()
}

// A confined process has no standard files, so the probe keeps one from the start.
var anyFile = os.Stderr

func probePrivateFields() bool {
	return Services(rpc.NewServer()) != nil && (anyFile == nil || fileLocks(anyFile) != nil)
}

func probeMaps() bool {
	m := map[int]string{3: "three"}
	t := reflect.TypeOf(m)
	key, elem := MapNext(Word(t), DataOf(m), new(MapCursor))
	return mapDescriptorOf(t).elem == Word(t.Elem()) && key != nil && *(*int)(key) == 3 && *(*string)(elem) == "three"
}

func probeMapFuncs() bool {
	key := 0.5
	return probeVariant(key, unsafe.Pointer(&key), MapAccess, MapAssign) &&
		probeVariant[uint32](7, 7, lookup32, update32) &&
		probeVariant[uint64](7, 7, lookup64, update64) &&
		probeVariant("key", "key", lookupString, updateString)
}

// probeVariant compares the runtime's map functions, two of which take the key as arg, with Go's own operations.
func probeVariant[K comparable, Arg any](
	key K, arg Arg,
	lookup func(word, m unsafe.Pointer, key Arg) (unsafe.Pointer, bool),
	update func(word, m unsafe.Pointer, key Arg) unsafe.Pointer,
) bool {
	m := map[K][maxInlineElem]byte{}
	word := Word(reflect.TypeOf(m))
	*(*byte)(update(word, DataOf(m), arg)) = 9
	elem, ok := lookup(word, DataOf(m), arg)
	if !ok || *(*byte)(elem) != 9 || m[key][0] != 9 {
		return false
	}
	MapDelete(word, DataOf(m), unsafe.Pointer(&key))
	return len(m) == 0
}

func probeSync() bool {
	var wg sync.WaitGroup
	wg.Add(3)
	var mu sync.Mutex
	c := make(chan int, 2)
	c <- 7
	data, capacity := Buffer(DataOf(c))
	return !IsLocked(&mu) && mu.TryLock() && IsLocked(&mu) && Count(&wg) == 3 && capacity == 2 && *(*int)(data) == 7
}

func probeGoroutines() bool {
	result := make(chan bool)
	go func() {
		local := new(Local)
		local.Attach()
		go func() { result <- Attached() == local && StackUsed() < 1<<16 }()
	}()
	busy := []metrics.Sample{{Name: runningMetric}, {Name: runnableMetric}}
	metrics.Read(busy)
	return <-result && busy[0].Value.Kind() == metrics.KindUint64 && busy[1].Value.Kind() == metrics.KindUint64
}

// probeStacks has goroutines block on a channel, a lock and a pipe, and looks for them in the stack dump.
func probeStacks() bool {
	var mu sync.Mutex
	mu.Lock()
	defer mu.Unlock()
	channel := make(chan int)
	defer close(channel)
	r, w := io.Pipe()
	defer w.Close()
	go func() { <-channel }()
	go func() { mu.Lock() }()
	go func() { _, _ = r.Read(make([]byte, 1)) }()
	areSeen := func() bool {
		stacks := Stacks()
		has := func(test func(*Stack) bool) bool {
			return slices.ContainsFunc(stacks, func(s Stack) bool {
				return s.Parent == GoroutineID() && strings.HasSuffix(s.Creator, ".probeStacks") && test(&s)
			})
		}
		isOwn := func(s *Stack) bool { return strings.HasPrefix(s.Waiter(), s.Creator) }
		return stacks[0].ID == GoroutineID() && strings.HasSuffix(stacks[0].Frames[0].File, "/stacks.go") &&
			has(func(s *Stack) bool { return s.Wait == OnChannel && isOwn(s) }) &&
			has(func(s *Stack) bool { return s.Wait == OnSync && isOwn(s) }) &&
			has((*Stack).WaitsInPipe)
	}
	for start := time.Now(); time.Since(start) < 10*time.Second; {
		runtime.Gosched()
		if areSeen() {
			return true
		}
	}
	return areSeen()
}

// probeMethods builds a type that embeds a field and calls its method through the second stub.
func probeMethods() bool {
	fields := []reflect.StructField{{Name: "int", PkgPath: "probe", Type: reflect.TypeFor[int](), Anonymous: true}}
	t := WithRoomForMethods(NamedOf("probe", "T", StructOf(fields)), 0, 1)
	f := new(Forward)
	f.Init()
	f.SetTarget(DataOf(func(n *int) string { return fmt.Sprint(*n + 1) }))
	_, _ = NewStub(nil)
	stub, _ := NewStub(f)
	SetMethods(t, []Method{{Name: "String", Type: reflect.TypeFor[func() string](), OnPointer: stub}})
	s, ok := reflect.New(t).Interface().(fmt.Stringer)
	return ok && t.Field(0).Anonymous && s.String() == "1"
}
