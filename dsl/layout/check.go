package layout

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/goplus/reflectx"
)

// Check reports whether this Go runtime is laid out as the package assumes.
// The probes that only read come first.
var Check = sync.OnceValue(func() error {
	for _, probe := range []struct {
		what  string
		holds func() bool
	}{
		{"type descriptors", probeDescriptors},
		{"interfaces", probeInterfaces},
		{"maps", probeMaps},
		{"goroutines", probeGoroutines},
		{"channels and locks", probeSync},
		{"methods", probeMethods},
	} {
		if !probe.holds() {
			return fmt.Errorf("gophernb does not know how %s lays out %s: build it with Go 1.26 or 1.27", runtime.Version(), probe.what)
		}
	}
	return nil
})

func probeDescriptors() bool {
	type pair struct {
		A *int
		B int32
	}
	t := reflect.TypeFor[pair]()
	d, value := (*structDescriptor)(Word(t)), pair{B: 7}
	return d.size == t.Size() && d.pointerBytes == 8 && len(d.fields) == 2 && d.fields[1].offset == 8 && !d.madeAtRunTime() &&
		IsDirect(reflect.TypeFor[*int]()) && !IsDirect(t) && TypeAt(Word(t)) == t &&
		descriptorOf(reflect.TypeFor[int]()).flags&flagRegular != 0 && descriptorOf(reflect.TypeFor[string]()).flags&flagRegular == 0 &&
		ViewOf(t).At(unsafe.Pointer(&value)).Field(1).Int() == 7 && mapDescriptorSize() != 0
}

func probeInterfaces() bool {
	var s fmt.Stringer = reflect.Int
	tab, iface, kind := (*Interface)(unsafe.Pointer(&s)).Tab, reflect.TypeFor[fmt.Stringer](), Word(reflect.TypeFor[reflect.Kind]())
	return (*Itab)(tab).Type == kind && Tab(iface, kind) == tab &&
		strings.HasSuffix(AssertionError(Word(iface), kind, Word(reflect.TypeFor[int]())).Error(), "fmt.Stringer is reflect.Kind, not int")
}

func probeMaps() bool {
	m := map[int]string{3: "three"}
	t := reflect.TypeOf(m)
	key, elem := MapNext(Word(t), reflect.ValueOf(m).UnsafePointer(), new(MapCursor))
	return mapDescriptorOf(t).elem == Word(t.Elem()) && key != nil && *(*int)(key) == 3 && *(*string)(elem) == "three"
}

func probeSync() bool {
	var wg sync.WaitGroup
	wg.Add(3)
	var mu sync.Mutex
	c := make(chan int, 2)
	c <- 7
	data, capacity := Buffer(reflect.ValueOf(c).UnsafePointer())
	return !IsLocked(&mu) && mu.TryLock() && IsLocked(&mu) && Count(&wg) == 3 && capacity == 2 && *(*int)(data) == 7
}

func probeGoroutines() bool {
	result := make(chan bool)
	go func() {
		local := new(Local)
		local.Attach()
		go func() { result <- Attached() == local && StackUsed() < 1<<16 }()
	}()
	return <-result
}

// probeMethods builds a type that embeds a field and calls its method through the second stub.
func probeMethods() bool {
	fields := []reflect.StructField{{Name: "int", PkgPath: "probe", Type: reflect.TypeFor[int](), Anonymous: true}}
	t := reflectx.NewMethodSet(NamedOf("probe", "T", StructOf(fields)), 0, 1)
	f, target := new(Forward), func(n *int) string { return fmt.Sprint(*n + 1) }
	f.Init()
	f.SetTarget(*(*unsafe.Pointer)(unsafe.Pointer(&target)))
	_, _ = NewStub(nil)
	stub, _ := NewStub(f)
	SetMethods(t, []Method{{Name: "String", Type: reflect.TypeFor[func() string](), OnPointer: stub}})
	s, ok := reflect.New(t).Interface().(fmt.Stringer)
	return ok && t.Field(0).Anonymous && s.String() == "1"
}
