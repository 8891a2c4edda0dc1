package control

import (
	"context"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gophernb/gophernb/dsl/layout"
)

// The simulator and the network stack use a process's channels through these methods of [hosting.Machine].

// Adopt implements [hosting.Machine].
func (p *Process) Adopt(c any) {
	o := p.current.objectAt(layout.DataOf(c))
	o.model = &channel{object: o, element: NewSite("", reflect.TypeOf(c).Elem()), room: reflect.ValueOf(c).Cap()}
}

// Send implements [hosting.Machine].
func (p *Process) Send(to, value any) {
	g := p.current
	c := g.channelAt(layout.DataOf(to), messageSite)
	if g.id == Clock {
		p.Reading()
	}
	g.change()
	c.deliver(message{value: addressOfCopy(reflect.ValueOf(value)), stamp: g.release()})
	c.credits = slices.Delete(c.credits, 0, len(c.credits))
}

// Receive implements [hosting.Machine].
func (p *Process) Receive(from any) any {
	Case(layout.DataOf(from), nil, messageSite)
	Select(true)
	return reflect.NewAt(reflect.TypeOf(from).Elem(), p.current.outcome.value).Elem().Interface()
}

var signalSite = siteFor[struct{}]("a context's channel")

// AfterDone implements [hosting.Machine].
func (p *Process) AfterDone(ctx context.Context, f func()) (stop func()) {
	done := DoneChannel(*(*layout.Interface)(unsafe.Pointer(&ctx)))
	if done == nil {
		return func() {}
	}
	stopped, isStopped := make(chan struct{}), false
	p.Adopt(stopped)
	p.Go(func() {
		Case(done, nil, signalSite)
		Case(layout.DataOf(stopped), nil, signalSite)
		Select(true)
		if !isStopped {
			f()
		}
	})
	return func() {
		isStopped = true
		p.Send(stopped, struct{}{})
	}
}

// DoneChannel calls the observed version of a context's method Done.
func DoneChannel(ctx layout.Interface) unsafe.Pointer {
	done, _ := reflect.TypeFor[context.Context]().MethodByName("Done")
	method := active.observer.Method(ctx.Tab, done.Index)
	return (*(*func(unsafe.Pointer) unsafe.Pointer)(unsafe.Pointer(&method)))(ctx.Data)
}
