package threads

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/internal/search"
)

// A schedule's text has the rules that are not the default, then for each step the thread's number from 1,
// with a colon and the choice if that is not 0: "races spurious=1 1 2 2:1".

func (m *model) formatSchedule(moves []move) string {
	var words []string
	if m.allowRaces {
		words = append(words, "races")
	}
	if m.spurious > 0 {
		words = append(words, fmt.Sprintf("spurious=%d", m.spurious))
	}
	for _, v := range moves {
		word := strconv.Itoa(v.thread + 1)
		if v.choice > 0 {
			word += ":" + strconv.Itoa(v.choice)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func parseSchedule(text string) (moves []move, rules []Option) {
	for word := range strings.FieldsSeq(text) {
		number := func(digits string) int {
			n, err := strconv.Atoi(digits)
			if err != nil {
				fail("%.40q is no step of a schedule, such as 2 or 2:1", word)
			}
			return n
		}
		if n, ok := strings.CutPrefix(word, "spurious="); ok {
			rules = append(rules, Spurious(number(n)))
		} else if word == "races" {
			rules = append(rules, AllowRaces())
		} else if thread, choice, ok := strings.Cut(word, ":"); ok {
			moves = append(moves, move{number(thread) - 1, number(choice)})
		} else {
			moves = append(moves, move{number(word) - 1, 0})
		}
	}
	return moves, append(rules, MaxSteps(len(moves)+2), MaxRepeats(len(moves)+2)) // so that no limit cuts it short
}

// follow takes the steps of the schedule that is to be replayed.
func (m *model) follow(graph search.Model) search.Result {
	r, err := search.Follow(graph, m.choices(m.replayed))
	if err != nil {
		fail("%w", err)
	}
	return r
}

// choices returns each move's place among those that are possible when its turn comes, up to a problem.
func (m *model) choices(schedule []move) (places []int) {
	s := slices.Clone(m.initial)
	for i, v := range schedule {
		moves := m.moves(nil, s)
		place := slices.Index(moves, v)
		if place < 0 {
			fail("step %d of the schedule is not possible: thread %d cannot move so", i+1, v.thread+1)
		}
		if m.inspect(s, moves).kind != NoProblem {
			break
		}
		places = append(places, place)
		m.step(s, v)
	}
	return places
}
