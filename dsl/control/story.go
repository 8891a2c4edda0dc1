package control

import (
	"fmt"
	"reflect"
	"regexp"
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
	starts    map[ID]story.Place
	variables []variable
	names     map[string]int // how many objects have each
	racing    []int          // the steps of the two accesses
}

// A Place is a line of a cell.
type Place = story.Place

// A variable is memory that has a name in the source.
type variable struct {
	address unsafe.Pointer
	site    *Site
}

func newStory() *Story {
	return &Story{links: map[ID][]int{}, starts: map[ID]Place{}, names: map[string]int{}}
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
	if g.id > Main {
		lane.Start = here()
		s.starts[g.id] = lane.Start
		if lane.Name == "" {
			lane.Name = nameGoroutine(lane.Start)
		}
	}
	lane.Name = s.unique(lane.Name)
	g.laneNumber = len(s.Lanes)
	s.Lanes = append(s.Lanes, lane)
}

// startedFunction matches a line that starts a function which has a name.
var startedFunction = regexp.MustCompile(`(?:\bgo\s+|\.Go\()([\pL_][\pL\pN_.]*)`)

// nameGoroutine names a goroutine after its go statement.
func nameGoroutine(start Place) string {
	all := startedFunction.FindAllStringSubmatch(start.Text, -1)
	if len(all) == 1 && all[0][1] != "func" {
		return all[0][1]
	}
	return fmt.Sprint("func at line ", start.Line)
}

func (s *Story) startOf(g *goroutine) Place { return s.starts[g.id] }

// unique adds a number to a name that has been given before.
func (s *Story) unique(name string) string {
	s.names[name]++
	if n := s.names[name]; n > 1 {
		return fmt.Sprintf("%s #%d", name, n)
	}
	return name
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
	if !g.Narrate {
		return -1
	}
	return int32(len(g.result.Story.Steps))
}

// narrate adds a step, unless it is only about the insides of a library.
func (g *goroutine) narrate(text string) {
	if strings.Contains(text, unnamed) && !strings.HasPrefix(text, "closes") {
		return
	}
	g.narrateAt(text, here())
}

func (g *goroutine) narrateAt(text string, place Place) *story.Step {
	s := g.result.Story
	step := story.Step{Lane: g.lane(), Text: text, Place: place, Time: g.timing.now}
	for _, from := range s.links[g.id] {
		if from < len(s.Steps) && s.Steps[from].Lane != step.Lane && !slices.Contains(step.Follows, from) {
			step.Follows = append(step.Follows, from)
		}
	}
	delete(s.links, g.id)
	for _, lock := range g.held {
		step.Held = append(step.Held, lock.label())
	}
	if g.hasEnded { // A goroutine that is being abandoned does nothing more that matters.
		return &step
	}
	g.step, g.awaited = len(s.Steps), nil
	s.Steps = append(s.Steps, step)
	return &s.Steps[g.step]
}

func (g *goroutine) narrateWait(text string) {
	g.narrateAt(text, here()).Waits = true
	g.waiting = text
}

func (g *goroutine) narrateFault(text string) { g.narrateAt(text, here()).IsFault = true }

func (g *goroutine) narrateOutput(text string) {
	g.result.Story.Output += text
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
	case a.site == lockSite || a.site == waitGroupSite:
		verb = "uses "
	case a.kind&writing != 0:
		verb = "writes "
	}
	s := g.result.Story
	g.narrateFault(verb + s.nameAt(p, a.site))
	s.racing = append(s.racing, g.step)
}

func (g *goroutine) narrateReceive(c *channel) {
	if g.outcome.isClosed {
		g.narrate("finds that " + c.label() + " is closed")
	} else {
		g.narrate("receives " + c.describe(g.outcome.value) + "from " + c.label())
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

// Declare follows the making of a variable that has a name.
func Declare(p unsafe.Pointer, site *Site) {
	if s := active.result.Story; s != nil {
		s.variables = append(s.variables, variable{p, site})
	}
}

// nameAt names the memory at p by the variable that holds it, or else as the operation's source does.
func (s *Story) nameAt(p unsafe.Pointer, site *Site) string {
	for _, v := range slices.Backward(s.variables) {
		if offset := uintptr(p) - uintptr(v.address); offset < v.site.size {
			return v.site.Name + pathTo(v.site.Type, offset, site.Type)
		}
	}
	if site.Name == "" {
		return "an unnamed value"
	}
	return site.Name
}

// pathTo returns the selectors and indices that lead from a value of type t to its part of the wanted type at an offset.
func pathTo(t reflect.Type, offset uintptr, wanted reflect.Type) string {
	switch {
	case t == wanted && offset == 0 || !isUsers(t):
	case t.Kind() == reflect.Array:
		size := t.Elem().Size()
		return fmt.Sprintf("[%d]%s", offset/size, pathTo(t.Elem(), offset%size, wanted))
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			if offset-field.Offset < field.Type.Size() {
				return "." + field.Name + pathTo(field.Type, offset-field.Offset, wanted)
			}
		}
	}
	return ""
}

// nameObject names a lock or the like when it is first used.
func (s *Story) nameObject(p unsafe.Pointer, hint *Site) string { return s.unique(s.nameAt(p, hint)) }

// madeChannel matches a line that gives a new channel a name.
var madeChannel = regexp.MustCompile(`^[^,]*?([\pL_][\pL\pN_.]*)\s*(?::=|=|:)\s*make\(\s*chan\b[^,()]*(,[^,()]*)?\)[^(]*$`)

// nameChannel names a channel by the line that makes it. If that fails, its first use names it.
func (s *Story) nameChannel() string {
	if match := madeChannel.FindStringSubmatch(here().Text); match != nil {
		return s.unique(match[1])
	}
	return ""
}
