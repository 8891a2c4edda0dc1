package sim

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/sim/internal/netstack"
)

func init() {
	netstack.Brief = func(value any) string {
		v := reflect.Indirect(reflect.ValueOf(value))
		if v.Kind() == reflect.Struct {
			return listed(v.NumField(), func(i int) string { return brief(v.Field(i), maxLabelDepth-1) })
		}
		return brief(v, maxLabelDepth)
	}
}

// A processNode is a program in the shape of a node. Each handler lets its goroutines run until they all wait.
type processNode struct {
	main func(*Process)
	life *life // in a run
	past past  // in a checker, which has to copy nodes
}

func (*processNode) Name() string { return "Processes" }

func (n *processNode) NodeName() string {
	if n.life == nil {
		return ""
	}
	return n.life.name
}

func (n *processNode) Start(c *Ctx) { n.Receive(c, c.ID(), wakeUpCall{}) }

func (n *processNode) Receive(c *Ctx, from int, msg any) {
	if c.staged {
		again := &life{main: n.main}
		defer again.end()
		n.past.extend(c, from, msg, again.handle)
		return
	}
	if n.life == nil {
		n.life = &life{main: n.main}
		c.world.home().adopt(n.life)
	}
	n.life.handle(c, from, msg)
}

// Report names the processes that were left waiting.
func (*processNode) Report(run *Result) string {
	const mostNamed = 3
	var sentences, waits []string
	for _, m := range run.members {
		if n, ok := m.node.(*processNode); ok && n.life != nil && n.life.waiting != "" && !m.crashed {
			waits = append(waits, fmt.Sprintf("process %d %s", m.id, n.life.waiting))
		}
	}
	if len(waits) > mostNamed {
		waits = append(waits[:mostNamed], fmt.Sprint("and so on, ", phrase.Commas(len(waits)), " in all"))
	}
	if len(waits) > 0 && !run.stopped {
		sentences = append(sentences, "At the end, "+strings.Join(waits, "; ")+".")
	}
	if len(run.output) > 0 {
		sentences = append(sentences, "Output() has "+phrase.Count(len(run.output), "printed line")+".")
	}
	return strings.Join(sentences, " ")
}

// The values of a process's own timers, which figures leave out.
type (
	wakeUpCall struct{}
	alarm      struct{}
	errand     int // its key
)

func (alarm) String() string  { return "" }
func (errand) String() string { return "" }

// processCost is about how many calls of a handler take as long as one step of a process.
const processCost = 3

// epoch is what time.Now returns when a node's clock reads 0.
var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// A life is a process from its start to its crash or the end of the run.
// It is the [hosting.Surroundings] of its machine, and the [netstack.Wire] of its network stack.
type life struct {
	main     func(*Process)
	c        *Ctx // of the running handler
	restarts int
	random   *rand.Rand // nil in a checker, which takes the choices itself
	source   rand.PCG

	process     *Process
	machine     hosting.Machine
	stack       *netstack.Host // made at its first use
	substitutes map[string]any
	name        string
	hasExited   bool
	waiting     string // what the process was waiting for when the run ended

	// origin is a little after the epoch, so that processes which seed a generator with the time get different seeds.
	origin, now, alarmTime time.Time
	alarm                  Timer
	errands                map[errand]func()
	lastErrand             errand
	unfinishedLine         string
}

func (l *life) ctx() *Ctx {
	if l.c == nil {
		panic(fmt.Errorf("sim: a Process was used outside its own goroutines"))
	}
	return l.c
}

// farewells is the key under which a crash leaves, in stable storage, the resets that it could not deliver.
type farewells struct{}

func (l *life) begin() {
	c := l.c
	l.restarts, l.errands = c.Restarts(), map[errand]func(){}
	l.origin = epoch.Add(time.Duration(c.self.index) % time.Millisecond)
	if !c.staged {
		l.source.Seed(uint64(c.Rand(Never)), 0)
		l.random = rand.New(&l.source)
		l.origin = epoch.Add(time.Duration(l.random.Int64N(int64(time.Millisecond))))
	}
	l.now = l.origin
	machine, err := hosting.Current().NewMachine(l)
	if err != nil {
		c.world.fail("sim.Main: %w", err)
	}
	l.process, l.machine = newProcess(l, machine, l.restarts), machine
	machine.Adopt(l.process.inbox)
	machine.Go(func() { machine.Observed(l.main).(func(*Process))(l.process) })
	if lost, ok := c.Load(farewells{}).([]netstack.Farewell); ok {
		c.Save(farewells{}, nil)
		l.network().Recover(lost)
	}
}

func (l *life) network() *netstack.Host {
	if l.stack == nil {
		l.stack = netstack.New(l.c.ID(), l.restarts, l.machine, l)
	}
	return l.stack
}

// handle gives the process a message or a timer, and lets it run.
func (l *life) handle(c *Ctx, from int, msg any) {
	l.c = c
	defer func() { l.c = nil }()
	if l.process == nil {
		l.begin()
		l.run()
	} else if e := c.world.home(); e != nil && e.result.scenario.newDirector != nil {
		// A search leaves steps out of a run. The other steps should then draw the numbers that they drew before.
		l.source.Seed(uint64(c.Rand(Never)), 0)
	}
	if _, isAlarm := msg.(alarm); !isAlarm {
		l.machine.Hear(c.world.home().momentOfMessage())
	}
	switch m := msg.(type) {
	case wakeUpCall:
		return
	case alarm:
		l.now, l.alarmTime = l.alarmTime, time.Time{}
	case errand:
		do := l.errands[m]
		delete(l.errands, m)
		do()
	default:
		if !l.deliver(from, msg) {
			c.Discard()
		}
	}
	l.run()
}

func (l *life) deliver(from int, msg any) bool {
	if packet, ok := msg.(netstack.Packet); ok {
		return l.network().Deliver(from, packet)
	}
	return !l.hasExited && l.process.deliver(from, msg)
}

// run lets the goroutines go on until they all wait. In a checker the clock moves only when an alarm rings,
// since the checker lets any timer fire at any moment.
func (l *life) run() {
	if l.hasExited {
		return
	}
	c := l.c
	if !c.staged {
		l.now = l.origin.Add(time.Duration(c.Clock()) * time.Millisecond)
	}
	status := l.machine.Run(l.now)
	l.machine.Reached(c.world.home().moment())
	if status.Failure != nil {
		c.world.fail("%w", status.Failure)
	}
	if !status.Alarm.Equal(l.alarmTime) {
		c.Cancel(l.alarm)
		l.alarmTime = status.Alarm
		if !status.Alarm.IsZero() {
			l.alarm = c.After(wholeUnits(status.Alarm.Sub(l.now)), alarm{})
		}
	}
	if status.HasExited {
		l.exit()
	}
}

// wholeUnits rounds a time up to whole units.
func wholeUnits(d time.Duration) int { return int((d-1)/time.Millisecond + 1) }

func (l *life) exit() {
	l.hasExited = true
	if l.unfinishedLine != "" {
		l.Print("\n")
	}
	l.machine.Stop()
	if l.stack != nil {
		l.stack.Exit()
	}
	l.c.Done()
}

// crash is called at the moment before the node crashes.
func (l *life) crash(c *Ctx) {
	l.c = c
	defer l.end()
	if l.stack == nil {
		return
	}
	if lost := l.stack.Crash(); lost != nil {
		c.Save(farewells{}, lost)
	}
}

// end frees the goroutines, and all else that a finished run does not need.
func (l *life) end() {
	if l.process != nil && !l.hasExited {
		if waiting := l.machine.Stop(); !l.process.isDone.Load() {
			l.waiting = waiting
		}
	}
	*l = life{waiting: l.waiting, name: l.name}
}

func (l *life) setName(name string) { l.name = name }

func (l *life) post(to int, msg any) {
	if c := l.ctx(); to != c.ID() {
		c.Send(to, msg)
	} else {
		l.After(0, func() { l.deliver(to, msg) })
	}
}

// maxTried is the most values of a random number that a checker tries one by one.
const maxTried = 16

func (l *life) Choose(n uint64) uint64 {
	if l.random != nil {
		return l.random.Uint64N(n)
	}
	if n <= maxTried {
		return uint64(l.c.Rand(int(n)))
	}
	l.c.world.cut(fmt.Sprintf("process %d draws a random number with more than %d values, and only three were tried",
		l.c.ID(), maxTried))
	return []uint64{0, n / 2, n - 1}[l.c.Rand(3)]
}

func (l *life) IsSeeded() bool { return l.random != nil }

func (l *life) Print(text string) {
	lines := strings.Split(l.unfinishedLine+text, "\n")
	l.unfinishedLine = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		l.c.Note(line)
		if e := l.c.world.home(); e != nil {
			e.addOutput(line)
		}
	}
}

func (l *life) Substitute(fullName string) any {
	if fullName == "os.Hostname" {
		return func() (string, error) { return fmt.Sprint("n", l.c.ID()), nil }
	}
	if !strings.HasPrefix(strings.TrimPrefix(fullName, "(*"), "net") {
		return nil
	}
	if l.substitutes == nil {
		l.substitutes = l.network().Substitutes()
	}
	return l.substitutes[fullName]
}

func (l *life) IsNeighbor(id int) bool {
	_, _, isLinked := l.c.net.link(l.c.self.index, id)
	return isLinked
}

func (l *life) Transmit(to int, p netstack.Packet) (isLost bool) {
	losses := func() int {
		if e := l.c.world.home(); e != nil {
			return e.result.Faults.Dropped + e.result.Faults.Blocked
		}
		return 0
	}
	before := losses()
	l.c.Send(to, p)
	return losses() > before
}

func (l *life) After(delay time.Duration, f func()) {
	l.lastErrand++
	l.errands[l.lastErrand] = f
	l.c.After(int(delay/time.Millisecond), l.lastErrand)
}

// The engine's part: it ends the processes when they crash, and when the run is over.

func (e *engine) home() *engine { return e }
func (*staged) home() *engine   { return nil }
func (noWorld) home() *engine   { return nil }

func (*engine) cut(string) {}
func (noWorld) cut(string) {}

func (noWorld) fail(string, ...any) { panic(errNoHandler) }

func (e *engine) adopt(l *life) {
	if e.lives == nil {
		e.lives = make([][]*life, len(e.members))
	}
	e.lives[e.self.index] = append(e.lives[e.self.index], l)
	e.self.wary = true // The slow path of delivery notes which message it is.
}

// moment counts the messages so far. A checker has no engine, and does not know when a message was sent.
func (e *engine) moment() int {
	if e == nil {
		return 0
	}
	return e.sent
}

// momentOfMessage returns the moment at which the message of this step was sent, or the present if that is not known.
func (e *engine) momentOfMessage() int {
	if e == nil || e.arrivalStep != e.step {
		return e.moment()
	}
	return e.arrivalSerial - 1
}

func (e *engine) crashProcesses(m *member) {
	if e.lives == nil || e.lives[m.index] == nil {
		return
	}
	lastEvent := e.lastEvent
	e.begin(m)
	for _, l := range e.lives[m.index] {
		l.crash(&e.Ctx)
	}
	e.lives[m.index], e.lastEvent = nil, lastEvent
}

func (e *engine) endProcesses() {
	for _, l := range slices.Concat(e.lives...) {
		l.end()
	}
}
