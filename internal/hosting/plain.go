package hosting

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"sync"

	"github.com/goplus/reflectx"

	"github.com/gophernb/gophernb/internal/story"
)

// Plain is the host of an ordinary Go program. It never interrupts, prints outputs as text,
// takes all code to be compiled, and knows nothing about that code but the names of its types.
type Plain struct{}

func (Plain) Poll()                           {}
func (Plain) Owner() Owner                    { return nobody{} }
func (Plain) Scheduler() Scheduler            { return nil }
func (Plain) Compile(...any) error            { return nil }
func (Plain) Interpreted() int64              { return 0 }
func (Plain) InterpretedCalls() uint64        { return 0 }
func (Plain) SourcePlace(stack uint64) uint64 { return stack }
func (Plain) Watch(...any) Watch              { return nil }

// LacksType looks the name up among the types that the linker has kept. These include every type of which the
// program can make a value and pass it as an interface, and so every type that a message can have.
func (Plain) LacksType(name string) bool { return !linkedTypeNames()[name] }

var linkedTypeNames = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, t := range reflectx.TypeLinks() {
		if t.Kind() == reflect.Pointer { // the list has no named types, but it has a pointer to each
			names[t.Elem().Name()] = true
		}
	}
	return names
})

func (Plain) WatchCode(string) func() string { return func() string { return "" } }

func (Plain) Show(o Output) {
	if !o.Progress && o.Mark == 0 {
		fmt.Println(o.Bundle["text/plain"])
	}
}

func (Plain) Explore(func(), story.Request) (story.Findings, error) {
	const reason = "the function was compiled by Go, and gophernb can observe only cells and scripts"
	return story.Findings{Reason: reason}, nil
}

func (Plain) NewMachine(Surroundings) (Machine, error) {
	return nil, errors.New("the function was compiled by Go, and gophernb can control only cells and scripts")
}

func (Plain) Try(f func()) (value any, where Traceback) {
	defer func() { value = recover() }()
	f()
	return nil, where
}

// Carry raises the value while another panic, whose text is the first stack, is under way.
// Recover sees only the later panic, and a program that dies prints both.
func (Plain) Carry(value any) (raise func()) {
	const skipped = 4 // runtime.Callers, this method, the deferred call, and the runtime's panic
	pcs := make([]uintptr, 32)
	pcs = pcs[:runtime.Callers(skipped, pcs)]
	return func() {
		origin := "the panic below began at"
		frames := runtime.CallersFrames(pcs)
		for more := true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			origin += fmt.Sprintf("\n%s\n\t%s:%d", frame.Function, frame.File, frame.Line)
		}
		defer func() { panic(value) }()
		panic(origin)
	}
}

// nobody owns work that is never stopped.
type nobody struct{}

func (nobody) Do(f func())              { f() }
func (nobody) Done() <-chan struct{}    { return nil }
func (nobody) Context() context.Context { return context.Background() }

// Types implements [Host].
func (Plain) Types() map[string]reflect.Type { return nil }
