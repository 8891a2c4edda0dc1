package threads

import (
	"slices"

	"github.com/gophernb/gophernb/internal/hosting"
)

// sharesMore travels as a panic, like a flaw. It says that the program does something that a thread which runs alone
// cannot stand for: it writes a plain variable that another can reach, uses a real lock, draws a random number,
// and so on.
type sharesMore struct{}

// tryAlone prepares the model and calls use, which searches it. It reports false if the threads cannot run alone.
func (m *model) tryAlone(use func()) (ok bool) {
	if m.settings.Replays && isLiveSchedule(m.settings.Schedule) {
		return false
	}
	if !m.settings.Replays { // A schedule of threads that ran alone is followed in the same way, whatever they share.
		m.watch = hosting.Current().Watch(m.program)
	}
	if m.watch != nil {
		defer m.watch.Close()
	}
	defer func() {
		switch value := recover().(type) {
		case nil, sharesMore:
		default:
			panic(value)
		}
	}()
	m.prepare()
	use()
	return true
}

// watched calls some of the user's code, under the watch if there is one. What the others lead to counts as shared.
func (p *Program) watched(others []any, f func()) {
	if p.watch == nil {
		f()
		return
	}
	dependsOnOrder := func(n int) int {
		p.sharesMore = p.sharesMore || n > 1
		return 0
	}
	if p.watch.Do(hosting.Rules{Choose: dependsOnOrder, Others: others, Foresees: true}, f) != "" {
		p.sharesMore = true
	}
}

// others returns the functions of the other threads.
func (t *Thread) others() (bodies []any) {
	if t.p.watch == nil {
		return nil
	}
	for _, other := range slices.Delete(slices.Clone(t.p.threads), t.id, t.id+1) {
		bodies = append(bodies, other.body)
	}
	return bodies
}

func (p *Program) mustShareNothing() {
	if p.sharesMore {
		panic(sharesMore{})
	}
}
