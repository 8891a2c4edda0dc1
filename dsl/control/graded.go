package control

import (
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/rt"
)

// A Grading makes a run that of a lab's test, which is long and calls the simulators. Such a run proves nothing about
// other schedules, so it need not see everything:
//
//   - Every library function runs as it is, whatever its effects. The code that it calls back is observed.
//   - Random numbers come from a fixed seed, a map has one fixed order, and prints do nothing.
//   - Writes are not undone, and accesses are not recorded until a second goroutine starts.
//   - The run ends soon after its main goroutine.
type Grading struct {
	// Begin is called before each run, and must undo the last one. Steps returns what the run has cost the interpreter.
	Begin func()
	Steps func() int
	// Guard, if set, is asked about each write and each use of a lock or a channel, also in a search inside the test.
	// It returns why that memory may not be changed, or "".
	Guard func(p unsafe.Pointer, size uintptr) string

	// What follows describes the last run. It has failed with an Expect or with a panic if one of those is set.
	HasReturned bool
	Failure     error
	Panic       *rt.Panic

	random     *rand.Rand
	stillSince int // the events since time last passed
}

const (
	// The other goroutines get this many more events and this much more work after the main one has returned.
	// That shows a race with a goroutine that was not waited for.
	graceEvents, graceWork = 200, 2000
	// patience is how many events may go by before a sleep ends although some goroutine is still busy.
	patience = 10_000
	// A long run forgets its events and its accesses when it has this many events or words of memory.
	keptEvents, keptWords = 1 << 16, 500_000
)

// beginGrading prepares a run, and returns its main function.
func (r *Runtime) beginGrading(main func()) func() {
	test := r.Graded
	test.Begin()
	test.HasReturned, test.Failure, test.Panic = false, nil, nil
	test.random, test.stillSince = rand.New(rand.NewPCG(1, 0)), 0
	r.guard, r.tasks.cores = test.Guard, manyCores
	r.memory.keepsWrites, r.memory.most = true, keptWords
	return func() {
		main()
		test.HasReturned = true
		r.MaxEvents, r.MaxWork = len(r.events)+graceEvents, r.result.Work+graceWork
	}
}

func (r *Runtime) endGrading() {
	if r.Graded.HasReturned && r.result.Problem == TooLong {
		r.result.Problem = None
	}
	r.result.Work += r.Graded.Steps()
}

// beforeGradedEvent bounds the memory of a long run. It reports whether it has let time pass instead of the event.
func (r *Runtime) beforeGradedEvent() (timeHasPassed bool) {
	if len(r.events) >= keptEvents && !r.Graded.HasReturned {
		r.events, r.uses, r.causes, r.clocks = r.events[:0], r.uses[:0], r.causes[:0], nil
	}
	timers := r.timing.timers
	if len(timers) == 0 || timers[0].sleeper == nil {
		r.Graded.stillSince = 0
		return false
	}
	r.Graded.stillSince++
	if r.Graded.stillSince < patience {
		return false
	}
	r.fireTimers()
	return true
}

// isAlone reports whether this is a lenient run in which nothing can race yet.
func (r *Runtime) isAlone() bool {
	return r.isLenient() && len(r.goroutines) == int(Main)+1 && len(r.timing.timers) == 0
}

// ignores reports whether what a library function can reach need not be followed.
func (r *Runtime) ignores(call *Call) bool {
	if !r.isLenient() {
		return false
	}
	return call.IsOurs || r.process != nil && call.IsFromLibrary || r.isAlone() && (r.guard == nil || call.OnlyReads)
}

// guardAccess ends the run if the program is about to change memory that a test guards.
// To load a channel from there counts, since the program could then send on it.
func (g *goroutine) guardAccess(p unsafe.Pointer, size uintptr, site *Site, k kind) {
	if k&writing == 0 && site.Type.Kind() != reflect.Chan || g.hasEnded {
		return
	}
	if reason := g.guard(p, size); reason != "" {
		g.stop(Failed, reason)
	}
}

// forget drops the accesses, and keeps the words that have objects.
func (m *memory) forget() {
	kept := 0
	clear(m.slots)
	for i, w := range m.words[:m.used] {
		if w.objects == [2]*object{} {
			w.address = nil
			continue
		}
		m.words[i], m.words[kept] = m.words[kept], w
		kept++
		key := uintptr(w.address) / 8
		*m.slotFor(key) = slot{key, m.run, w}
	}
	m.used, m.most = kept, max(m.most, 2*kept)
}

// mergeStamps makes one stamp of an object's many, which each later operation would have to go through.
func (g *goroutine) mergeStamps(o *object) {
	const many = 64
	if len(o.stamps) < many {
		return
	}
	merged := o.stamps[len(o.stamps)-1]
	merged.clock = make([]uint32, len(g.goroutines))
	for _, s := range o.stamps {
		for i, time := range s.clock {
			merged.clock[i] = max(merged.clock[i], time)
		}
	}
	o.stamps = append(o.stamps[:0], merged)
}

// nextInFixedOrder is [Next] for an order that is jumbled, and depends on the keys alone.
// In a process it follows from the seed.
func (g *goroutine) nextInFixedOrder(m reflect.Value, c *Cursor, order Order) (ok bool, key, value unsafe.Pointer) {
	if !c.hasBegun {
		c.hasBegun, c.left = true, slices.SortedFunc(m.Seq(), g.memory.compareKeys)
		swap := func(i, j int) { c.left[i], c.left[j] = c.left[j], c.left[i] }
		if g.process == nil {
			rand.New(rand.NewPCG(1, uint64(len(c.left)))).Shuffle(len(c.left), swap)
		} else if order != TurnsCommute && !g.rangesToSort {
			shuffle(len(c.left), swap)
		}
		g.rangesToSort = false
	}
	keyCopy, valueCopy := reflect.New(m.Type().Key()), reflect.New(m.Type().Elem())
	for !ok && len(c.left) > 0 {
		next := c.left[0]
		c.left = c.left[1:]
		found := m.MapIndex(next)
		ok = found.IsValid() || !next.Equal(next) && m.Len() > 0 // A key that is NaN cannot be looked up.
		keyCopy.Elem().Set(next)
		if found.IsValid() {
			valueCopy.Elem().Set(found)
		}
	}
	return ok, keyCopy.UnsafePointer(), valueCopy.UnsafePointer()
}

// silence has the models of prints do nothing in a graded run, not even format their operands.
func silence(models map[string]any) {
	for name, model := range models {
		takesWriter := strings.HasPrefix(name, "fmt.Fprint")
		if !takesWriter && !strings.HasPrefix(name, "fmt.Print") && !strings.HasPrefix(name, "log.Print") {
			continue
		}
		loud := reflect.ValueOf(model)
		var zeros []reflect.Value
		for t := range loud.Type().Outs() {
			zeros = append(zeros, reflect.Zero(t))
		}
		models[name] = reflect.MakeFunc(loud.Type(), func(args []reflect.Value) []reflect.Value {
			if active.Graded != nil && (!takesWriter || args[0].Interface() == os.Stdout) {
				return zeros
			}
			return loud.CallSlice(args)
		}).Interface()
	}
}
