package control

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"
)

// networkOrder is what the race detector knows of the order that messages give to the goroutines of a process.
type networkOrder struct {
	sent    stamp // covers every send so far
	heard   stamp // covers the sends that can have led to a message so far
	recent  []milestone
	hasSent bool // since the last milestone
}

// A milestone covers the sends up to a moment, of which no message has told yet.
type milestone struct {
	moment int
	clock  []uint32
}

// mostMilestones bounds the memory of a process that sends and never receives.
const mostMilestones = 64

func (s *stamp) merge(clock []uint32) {
	for len(s.clock) < len(clock) {
		s.clock = append(s.clock, 0)
	}
	for i, time := range clock {
		s.clock[i] = max(s.clock[i], time)
	}
}

var messageSite, sending = siteFor[any]("a message"), &Call{Name: "a send", OnlyReads: true, Copies: true}

// Sending implements [hosting.Machine].
func (p *Process) Sending(value any) {
	g := p.current
	if g.id == Clock {
		return
	}
	if value != nil && len(p.goroutines) > int(Main)+1 {
		w := walk{goroutine: g, call: sending, from: cmp.Or(g.calling, messageSite)}
		w.value(unsafe.Pointer(&value), messageSite.Type, 0, 0)
	}
	p.sent.merge(g.clock)
	p.hasSent = true
	g.clock[g.id]++
}

// Publishing implements [hosting.Machine].
func (p *Process) Publishing() {
	if g := p.current; g.id != Clock {
		p.heard.merge(g.clock)
		p.Sending(nil)
	}
}

// Receiving implements [hosting.Machine].
func (p *Process) Receiving(target any) {
	g := p.current
	g.acquire(p.sent)
	if v := reflect.ValueOf(target); v.Kind() == reflect.Pointer && !v.IsNil() {
		g.check(v.UnsafePointer(), v.Type().Elem().Size(), replySite, writing)
	}
}

var replySite = siteFor[byte]("the reply to an RPC")

// Reading implements [hosting.Machine].
func (p *Process) Reading() { p.current.acquire(p.heard) }

// Reached implements [hosting.Machine].
func (p *Process) Reached(moment int) {
	if !p.hasSent {
		return
	}
	if len(p.recent) == mostMilestones {
		p.Hear(p.recent[0].moment)
	}
	p.recent, p.hasSent = append(p.recent, milestone{moment, slices.Clone(p.sent.clock)}), false
}

// Hear implements [hosting.Machine].
func (p *Process) Hear(moment int) {
	count := 0
	for count < len(p.recent) && p.recent[count].moment <= moment {
		count++
	}
	if count > 0 {
		p.heard.merge(p.recent[count-1].clock)
		p.recent = slices.Delete(p.recent, 0, count)
	}
}
