package control

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/phrase"
)

// sentence says what g has done in its last step. The place comes before a message, which follows a colon.
func (g *goroutine) sentence(deed string) string {
	if verb, message, ok := strings.Cut(deed, ": "); ok && !strings.Contains(verb, "(") {
		return g.title() + " " + verb + g.at() + ": " + message
	}
	return g.title() + " " + deed + g.at()
}

// describeRace explains the race whose two accesses have been narrated.
func (g *goroutine) describeRace(problem Problem) string {
	s := g.result.Story
	if s == nil || len(s.racing) < 2 {
		return "two accesses race"
	}
	var accesses []any
	for _, i := range s.racing {
		step := s.Steps[i]
		accesses = append(accesses, s.Lanes[step.Lane].Name+" "+step.Text+step.Place.Suffix())
	}
	if problem == Unseen {
		const format = "%s and %s; that is a data race if the library uses the memory, which cannot be seen"
		return fmt.Sprintf(format, accesses...)
	}
	return fmt.Sprintf("%s and %s, and nothing orders the two", accesses...)
}

// endStuck ends a run in which goroutines remain and none can go on.
func (r *Runtime) endStuck(problem Problem) {
	var stuck []*goroutine
	for _, g := range r.goroutines {
		if g.state == ended {
			continue
		}
		stuck = append(stuck, g)
		if g.state == spinning && g.spin.chose {
			r.end(Unseen, "a loop with random choices did not end in "+phrase.Count(luckyProbes, "turn"))
			return
		}
		if g.state == spinning && problem == Deadlock {
			problem = EndlessLoop
		}
	}
	if !r.Narrate {
		r.end(problem, "goroutines are stuck")
		return
	}
	const mostNamed = 8
	var sentences []string
	for i, g := range stuck {
		sentence := g.title() + " " + g.waiting
		if g.step >= 0 && !r.result.Story.Steps[g.step].Waits && g.waiting != "" { // as in iter.Pull
			g.addStep(g.waiting, Place{}).Waits = true
		}
		if g.step >= 0 {
			r.result.Story.Steps[g.step].IsFault = true
			sentence += g.at() + g.holders()
		}
		if i < mostNamed {
			sentences = append(sentences, sentence)
		}
	}
	if len(stuck) > mostNamed {
		sentences = append(sentences, "there are "+phrase.Commas(len(stuck)-mostNamed)+" more")
	}
	opening := map[Problem]string{
		Deadlock:    "no goroutine can go on: ",
		EndlessLoop: "a loop can never end, because nothing that it reads can change: ",
		Leak:        "the function has returned, and nothing will wake the goroutines that remain: ",
	}
	r.end(problem, opening[problem]+strings.Join(sentences, "; "))
}

// holders says who holds the lock that g waits for, if it waits for one.
func (g *goroutine) holders() string {
	if g.awaited == nil || len(g.awaited.waiters) == 0 {
		return ""
	}
	if first := g.awaited.waiters[0]; first.isWriter && !g.awaited.isLocked && first.goroutine != g {
		return ", behind " + first.title()
	}
	var names []string
	for _, other := range g.goroutines {
		if slices.Contains(other.held, g.awaited) {
			names = append(names, other.title())
		}
	}
	if len(names) == 0 {
		return ", which was locked before the run or copied while it was locked"
	}
	return ", which is held by " + strings.Join(names, " and ")
}
