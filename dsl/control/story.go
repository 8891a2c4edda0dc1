package control

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/rt"
	"github.com/gophernb/gophernb/internal/story"
)

// A Story is a run in the user's own terms, while it is written.
type Story struct {
	story.Story
	links     map[ID][]int // the steps that a goroutine's next step follows from
	variables []variable
	names     map[string]int // how many objects have each
	racing    []int          // the steps of the two accesses
	// finishWrite puts the value into the last step, if that is a write. It is known only after the step is told.
	finishWrite func()
	output      strings.Builder

	events     int // in the whole run
	lastEvents map[ID]int32
	leftOut    int // steps since the last that was told
}

// A Place is a line of a cell.
type Place = story.Place

func newStory(events []ID) *Story {
	s := &Story{links: map[ID][]int{}, names: map[string]int{}, events: len(events), lastEvents: map[ID]int32{}}
	for i, id := range events {
		s.lastEvents[id] = int32(i)
	}
	return s
}

// isTold reports whether g's next step belongs in the story. Telling is slow, so of a long run the story has the start,
// the end, the faults, and what each goroutine does last, which may be to wait for ever.
func (g *goroutine) isTold() bool {
	const first, last = 500, 1500
	s, now := g.result.Story, len(g.events)
	lastEvent, hasEvents := s.lastEvents[g.id]
	isAtItsEnd := g.id != Clock && (!hasEvents || g.event == lastEvent)
	return now < first || now > s.events-last || isAtItsEnd
}

// placeIn returns the innermost line of a cell among the frames.
func placeIn(frames []rt.Frame) Place {
	if len(frames) == 0 {
		return Place{}
	}
	return Place{Cell: frames[0].Cell, Line: frames[0].Line, Text: strings.TrimSpace(frames[0].Text)}
}

func here() Place { return placeIn(rt.Frames()) }

// at returns the end of a sentence that says where g's last step was.
func (g *goroutine) at() string { return g.result.Story.Steps[g.step].Place.Suffix() }

func (s *Story) addLane(g *goroutine) {
	lane := story.Lane{Name: g.name}
	if g.id > Main && g.name != timerName {
		lane.Start = here()
	}
	if lane.Name == "" {
		lane.Name = nameGoroutine(lane.Start)
	}
	lane.Name = s.unique(lane.Name)
	g.laneNumber = len(s.Lanes)
	s.Lanes = append(s.Lanes, lane)
}

func (g *goroutine) title() string {
	lane := g.lane()
	return g.result.Story.Lanes[lane].Name
}

// link notes that g's next step follows from an earlier one.
func (s *Story) link(step int, g *goroutine) {
	if step >= 0 {
		s.links[g.id] = append(s.links[g.id], step)
	}
}

// nextStep returns the number that the next step will have.
func (g *goroutine) nextStep() int32 {
	if !g.Narrate || !g.isTold() {
		return -1
	}
	return int32(len(g.result.Story.Steps))
}

// narrate adds a step at the running line. The caller may complete it.
func (g *goroutine) narrate(text string) *story.Step {
	if !g.isTold() {
		return g.leaveOut()
	}
	return g.addStep(text, here())
}

func (g *goroutine) narrateAt(text string, place Place) *story.Step {
	if !g.isTold() {
		return g.leaveOut()
	}
	return g.addStep(text, place)
}

func (g *goroutine) leaveOut() *story.Step {
	s := g.result.Story
	s.settle()
	s.leftOut++
	g.step = -1
	delete(s.links, g.id)
	return new(story.Step)
}

func (s *Story) settle() {
	if s.finishWrite != nil {
		s.finishWrite()
		s.finishWrite = nil
	}
}

func (g *goroutine) addStep(text string, place Place) *story.Step {
	s := g.result.Story
	s.settle()
	lane := g.lane()
	step := story.Step{Lane: lane, Text: text, Place: place, LeftOut: s.leftOut}
	s.leftOut = 0
	if place.Line == 0 && g.id != Clock {
		step.Place = s.Lanes[lane].Start
	}
	if strings.Contains(text, unnamed) || step.Place.Line == 0 && g.id > Main {
		step.Kind = story.Internal
	}
	if strings.Contains(text, unnamed) {
		step.Text = ""
	}
	for _, from := range s.links[g.id] {
		if from < len(s.Steps) && s.Steps[from].Lane != step.Lane && !slices.Contains(step.Follows, from) {
			step.Follows = append(step.Follows, from)
		}
	}
	delete(s.links, g.id)
	for _, lock := range g.held {
		if lock.name != "" {
			step.Held = append(step.Held, lock.name)
		}
	}
	if g.hasEnded { // A goroutine that is being abandoned does nothing more that matters.
		return &step
	}
	g.step, g.awaited = len(s.Steps), nil
	s.Steps = append(s.Steps, step)
	return &s.Steps[g.step]
}

func (g *goroutine) narrateWait(text string) {
	if strings.Contains(text, unnamed) {
		text = "waits inside a call"
		if g.isTold() && isSelect(here()) {
			text = "waits in a select"
		}
	}
	g.narrate(text).Waits = true
	g.waiting = text
}

// isSelect reports whether a line begins a select. If it does not, a select there is a library's.
func isSelect(p Place) bool { return strings.Contains(p.Text, "select") }

func (g *goroutine) narrateDefault() {
	if step := g.narrate("takes the default case"); !isSelect(step.Place) {
		step.Kind = story.Internal
	}
}

// hideLastStep marks what g has just done as a detail of a library's call.
func (g *goroutine) hideLastStep() {
	if g.Narrate && g.step >= 0 {
		g.result.Story.Steps[g.step].Kind = story.Internal
	}
}

func (g *goroutine) narrateFault(text string) { g.narrateFaultAt(text, here()) }

func (g *goroutine) narrateFaultAt(text string, place Place) {
	step := g.addStep(text, place)
	step.Text, step.IsFault = strings.TrimSuffix(text, ","), true
}

func (g *goroutine) narrateOutput(text string) {
	s := g.result.Story
	s.output.WriteString(text)
	s.Output = s.output.String()
	g.narrate("prints " + strconv.Quote(strings.TrimSuffix(text, "\n")))
}

func (g *goroutine) narrateAccess(p unsafe.Pointer, a access) {
	if !slices.Contains(g.Race[:], int(a.number)) {
		return
	}
	verb := "reads "
	switch {
	case a.kind&presumably != 0:
		verb = "lets a library reach "
	case a.site == lockSite || a.site == waitGroupSite || a.site == syncMapSite:
		verb = "uses "
	case a.kind&writing != 0:
		verb = "writes "
	}
	s := g.result.Story
	g.narrateFault(verb + s.nameAt(p, a.site))
	s.racing = append(s.racing, g.step)
}

// narrateRacy tells of an access that races where that is allowed, with its value if that is short and plain.
func (g *goroutine) narrateRacy(p unsafe.Pointer, size uintptr, site *Site, k kind) {
	s := g.result.Story
	name := s.nameAt(p, site)
	describe := func(verb, preposition string) string {
		if value := valueText(reflect.NewAt(site.Type, p).Elem()); value != "" && size == site.size {
			return verb + value + preposition + name
		}
		return verb + name
	}
	if k&writing == 0 {
		g.narrate(describe("reads ", " from "))
		return
	}
	step := g.narrate("writes " + name)
	s.finishWrite = func() { step.Text = describe("writes ", " to ") }
}

func (g *goroutine) narrateReceive(c *channel) {
	s := g.result.Story
	// Only the last link is this message's. Any earlier one is left from the goroutine's last send.
	s.links[g.id] = s.links[g.id][max(0, len(s.links[g.id])-1):]
	text := "finds that " + c.label() + " is closed"
	if !g.outcome.isClosed {
		text = "receives " + c.describe(g.outcome.value) + "from " + c.label()
	}
	if step := g.narrate(text); step.Kind == story.Plain {
		step.Kind = story.Receives
	}
}

// describe returns a value of the channel and a space, or nothing if the value is not short and plain.
func (c *channel) describe(value unsafe.Pointer) string {
	if text := valueText(reflect.NewAt(c.element.Type, value).Elem()); text != "" {
		return text + " "
	}
	return ""
}

func (g *goroutine) describeCases() string {
	var cases []string
	for _, c := range g.cases {
		switch {
		case c.channel == nil && len(g.cases) == 1:
			return "waits for ever on a nil channel"
		case c.channel == nil:
		case c.value != nil:
			cases = append(cases, "send "+c.describe(c.value)+"on "+c.label())
		default:
			cases = append(cases, "receive from "+c.label())
		}
	}
	if len(cases) == 0 {
		return "waits for ever in a select"
	}
	return "waits to " + strings.Join(cases, " or ")
}

// valueText formats a short value without calling the program's methods. It returns "" for any other.
func valueText(v reflect.Value) (text string) {
	switch {
	case v.CanInt():
		text = fmt.Sprint(v.Int())
	case v.CanUint():
		text = fmt.Sprint(v.Uint())
	case v.CanFloat():
		text = fmt.Sprint(v.Float())
	case v.CanComplex():
		text = fmt.Sprint(v.Complex())
	case v.Kind() == reflect.Bool:
		text = fmt.Sprint(v.Bool())
	case v.Kind() == reflect.String:
		text = strconv.Quote(v.String())
	case v.Kind() == reflect.Interface && v.IsNil():
		text = "nil"
	case v.Kind() == reflect.Interface:
		text = valueText(v.Elem())
	case v.Kind() == reflect.Struct && v.NumField() > 0:
		var fields []string
		for _, field := range partsOf(v) {
			fields = append(fields, valueText(field))
		}
		if !slices.Contains(fields, "") {
			text = "{" + strings.Join(fields, ", ") + "}"
		}
	}
	if len(text) > 40 {
		return ""
	}
	return text
}
