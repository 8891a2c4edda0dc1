package control

import (
	"errors"
	"net"
	"reflect"
	"sync"
)

// Observed code never reaches a real socket, so nobody answers when it dials. Any attempt to connect can fail,
// so a deadlock or a data race that follows is real. The search has not seen a success, so it cannot say "holds".

var failingDials = sync.OnceValue(func() map[string]any {
	all := map[string]any{
		"net.Dial": net.Dial, "net.DialTimeout": net.DialTimeout,
		"net.DialTCP": net.DialTCP, "net.DialUDP": net.DialUDP,
	}
	for name, dial := range all {
		t := reflect.TypeOf(dial)
		all[name] = reflect.MakeFunc(t, func([]reflect.Value) []reflect.Value {
			active.current.refuseConnection(name)
			err := errors.New("connection refused")
			return []reflect.Value{reflect.Zero(t.Out(0)), reflect.ValueOf(&err).Elem()}
		}).Interface()
	}
	return all
})

func (g *goroutine) refuseConnection(function string) {
	g.refusal = "the program calls " + function + ", and only what follows a failure of that call can be observed"
	if g.Narrate {
		g.narrate("calls " + function + ", which fails")
	}
}

// doubtAfterRefusal makes the result of a run unknown, if it has dialled and then ended well or given up.
func (r *Runtime) doubtAfterRefusal() {
	switch r.result.Problem {
	case None, Panic, Failed:
		if r.refusal != "" {
			r.result.Problem, r.result.Reason = Unseen, r.refusal
		}
	}
}
