package par

import (
	"context"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/stdlib/internal/pool"
)

// An Option is what OpenMP calls a clause. A call refuses an option that does not apply to it.
// If an option is given twice, the later one holds.
type Option struct {
	kind   optionKind
	name   string // of the function that made it
	number int
	value  any
	uses   []pool.Use
}

type optionKind uint

const (
	optSchedule optionKind = 1 << iota
	optThreads
	optContext
	optName
	optNoWait
	optPriority
	optUses
	optOverhead
)

// MaxThreads is the most threads that a team, a construct or a replay can have.
const MaxThreads = 4096

// Static deals out chunks of the given size to the threads in turn, before the loop begins.
// Zero gives each thread one block.
func Static(chunk int) Option { return scheduleOption("Static", static, chunk) }

// Dynamic lets each thread take the next chunk when it has finished one. Zero means 1.
func Dynamic(chunk int) Option { return scheduleOption("Dynamic", dynamic, chunk) }

// Guided is [Dynamic] with chunks that shrink. Each chunk is a thread's share of what is left,
// but no smaller than the given size.
func Guided(smallest int) Option { return scheduleOption("Guided", guided, smallest) }

// Auto, the default, gives each thread a block of 16 chunks. A thread that has finished takes chunks from the others.
func Auto() Option { return scheduleOption("Auto", auto, 0) }

var scheduleSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:(?:non)?monotonic\s*:\s*)?(static|dynamic|guided|auto)\s*(?:,\s*(\d{1,18})\s*)?$`)
})

// Runtime is the schedule that the environment variable OMP_SCHEDULE names now, such as "dynamic,4".
// If the variable is empty, the schedule is [Auto].
func Runtime() Option {
	text := os.Getenv("OMP_SCHEDULE")
	if strings.TrimSpace(text) == "" {
		return Auto()
	}
	parts := scheduleSyntax().FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		const expected = `static, dynamic, guided or auto, perhaps with a chunk size, as in "dynamic,4"`
		fail("OMP_SCHEDULE is %q, but must be %s", text, expected)
	}
	policies := map[string]policy{"static": static, "dynamic": dynamic, "guided": guided, "auto": auto}
	chunk, _ := strconv.Atoi(parts[2]) // A missing size gives 0.
	return scheduleOption("Runtime", policies[parts[1]], chunk)
}

func scheduleOption(name string, p policy, chunk int) Option {
	if chunk < 0 {
		fail("%s(%d): a chunk size cannot be negative", name, chunk)
	}
	return Option{kind: optSchedule, name: name, number: chunk, value: p}
}

// Threads sets the number of threads, which may be more than the cores. Zero means [Workers].
func Threads(n int) Option {
	return Option{kind: optThreads, name: "Threads", number: checkThreads("Threads", n, 0)}
}

func checkThreads(call string, n, least int) int {
	if n < least || n > MaxThreads {
		fail("%s(%d): the number must be from 1 to %d", call, n, MaxThreads)
	}
	return n
}

// Context stops a construct when ctx is cancelled. No further iteration or task begins, and a body that is inside
// a call of this package unwinds, running its deferred calls. The construct then returns, and ctx.Err tells why.
func Context(ctx context.Context) Option {
	if ctx == nil {
		fail("Context(nil)")
	}
	return Option{kind: optContext, name: "Context", value: ctx}
}

// Name names a task or a loop in figures.
func Name(name string) Option { return Option{kind: optName, name: "Name", value: name} }

// NoWait leaves out the barrier at the end of a team's loop, sections or single.
func NoWait() Option { return Option{kind: optNoWait, name: "NoWait"} }

// Priority makes a task run before the ready tasks that have a lower priority. The default is 0, the lowest.
func Priority(priority int) Option {
	if priority < 0 {
		fail("Priority(%d): a priority cannot be negative", priority)
	}
	return Option{kind: optPriority, name: "Priority", number: priority}
}

// In says that a task reads the variables that the pointers point to.
// The task runs after the earlier siblings that write them.
func In(pointers ...any) Option { return usesOption("In", pool.Read, pointers) }

// Out says that a task writes the variables. It runs after all the earlier siblings that use them.
func Out(pointers ...any) Option { return usesOption("Out", pool.Write, pointers) }

// InOut says that a task reads and writes the variables. It orders tasks as [Out] does.
func InOut(pointers ...any) Option { return usesOption("InOut", pool.Write, pointers) }

// MutexInOut is [InOut] for updates that commute: such tasks run one at a time, but in any order.
// It is OpenMP's mutexinoutset.
func MutexInOut(pointers ...any) Option { return usesOption("MutexInOut", pool.Exclusive, pointers) }

func usesOption(name string, access pool.Access, pointers []any) Option {
	uses := make([]pool.Use, len(pointers))
	for i, p := range pointers {
		v := reflect.ValueOf(p)
		if v.Kind() != reflect.Pointer {
			fail("%s takes pointers to variables, and got a value of type %T: write &x, or &s[i]", name, p)
		} else if v.IsNil() {
			fail("%s got a nil %T", name, p)
		}
		uses[i] = pool.Use{Key: v.UnsafePointer(), Access: access}
	}
	return Option{kind: optUses, name: name, uses: uses}
}

// Overhead is what it costs in a replay to begin a chunk or a task, in the workload's units.
func Overhead(cost float64) Option {
	checkCost("Overhead", cost)
	return Option{kind: optOverhead, name: "Overhead", value: cost}
}

// settings are a call's options, taken together.
type settings struct {
	schedule schedule
	threads  int
	context  context.Context
	name     string
	noWait   bool
	priority int
	overhead float64
}

func (s *settings) read(call string, allowed optionKind, options []Option) {
	for _, o := range options {
		if o.kind&^allowed != 0 {
			fail("%s is not an option of %s", o.name, call)
		}
		switch o.kind {
		case optSchedule:
			s.schedule = schedule{o.value.(policy), o.number}
		case optThreads:
			s.threads = o.number
		case optContext:
			s.context = o.value.(context.Context)
			if search := pool.Scheduler(); search != nil {
				s.context = search.Context(s.context)
			}
		case optName:
			s.name = o.value.(string)
		case optNoWait:
			s.noWait = true
		case optPriority:
			s.priority = o.number
		case optOverhead:
			s.overhead = o.value.(float64)
		}
	}
}
