package explore

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl/control"
)

// A schedule fixes a run. As text it looks like this:
//
//	early g1*3 g2 clock g1 choose=1,0 racy=4,5
//
// The first word says when time passes. Then come the goroutines that take the events, where g1 is the main one,
// and the outcomes of selects, map orders and random numbers. The last word, if races are allowed, numbers the
// accesses that are events. The word "prints" says that each print is an event too.
//
// The steps of a very long run are not listed. In their place, a word such as ranks=3 gives the seed for a fixed
// priority of each goroutine, and for the choices.
type schedule struct {
	mode        control.TimeMode
	picks       []control.ID
	choices     []int
	ranks       int // zero for none
	allowsRaces bool
	racy        []int
	keepsOutput bool
}

var modeNames = []string{control.WhenIdle: "idle", control.AnyMoment: "early", control.Sleepless: "sleepless"}

func (s schedule) clone() schedule {
	s.picks, s.choices, s.racy = slices.Clone(s.picks), slices.Clone(s.choices), slices.Clone(s.racy)
	return s
}

// stretches splits the picks where the goroutine changes.
func (s schedule) stretches() (all [][]control.ID) {
	start := 0
	for i := range s.picks {
		if i+1 == len(s.picks) || s.picks[i+1] != s.picks[i] {
			all = append(all, s.picks[start:i+1])
			start = i + 1
		}
	}
	return all
}

func (s schedule) String() string {
	words := []string{modeNames[s.mode]}
	if s.keepsOutput {
		words = append(words, "prints")
	}
	for _, stretch := range s.stretches() {
		word := fmt.Sprint("g", stretch[0])
		if stretch[0] == control.Clock {
			word = "clock"
		}
		if len(stretch) > 1 {
			word += fmt.Sprint("*", len(stretch))
		}
		words = append(words, word)
	}
	if len(s.choices) > 0 {
		words = append(words, "choose="+joinNumbers(s.choices))
	}
	if s.ranks > 0 {
		words = append(words, fmt.Sprint("ranks=", s.ranks))
	}
	if s.allowsRaces {
		words = append(words, "racy="+joinNumbers(s.racy))
	}
	return strings.Join(words, " ")
}

func joinNumbers(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}

func parseSchedule(text string, maxPicks int) (s schedule, err error) {
	words := strings.Fields(text)
	if len(words) == 0 || !slices.Contains(modeNames, words[0]) {
		return s, fmt.Errorf("a schedule of goroutines begins with idle, early or sleepless, and %.40q does not", text)
	}
	s.mode = control.TimeMode(slices.Index(modeNames, words[0]))
	for _, word := range words[1:] {
		switch key, list, _ := strings.Cut(word, "="); key {
		case "choose":
			s.choices, err = parseNumbers(list)
		case "racy":
			s.allowsRaces = true
			s.racy, err = parseNumbers(list)
		case "prints":
			s.keepsOutput = true
		case "ranks":
			s.ranks, err = parseNumber(list)
		default:
			err = s.parsePicks(word, maxPicks)
		}
		if err != nil {
			return s, fmt.Errorf("the schedule has %.40q: %w", word, err)
		}
	}
	return s, nil
}

func (s *schedule) parsePicks(word string, maxPicks int) error {
	name, times, repeats := strings.Cut(strings.Replace(word, "clock", "g0", 1), "*")
	if !repeats {
		times = "1"
	}
	numbers, err := parseNumbers(strings.TrimPrefix(name, "g") + "," + times)
	switch {
	case err != nil || len(numbers) != 2 || !strings.HasPrefix(name, "g"):
		return fmt.Errorf("a step looks like g2, g2*3 or clock")
	case len(s.picks)+numbers[1] > maxPicks:
		return fmt.Errorf("that makes more than %d steps; raise the limit with check.MaxDepth", maxPicks)
	}
	s.picks = append(s.picks, slices.Repeat([]control.ID{control.ID(numbers[0])}, numbers[1])...)
	return nil
}

func parseNumbers(list string) (numbers []int, err error) {
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		n, err := parseNumber(text)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

func parseNumber(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%.20q is not a whole number", text)
	}
	return int(n), nil
}

// A recorder writes down what another chooser decides.
type recorder struct {
	control.Chooser
	schedule
}

func (r *recorder) begin(chooser control.Chooser, settings control.Settings) {
	r.Chooser = chooser
	r.schedule = schedule{settings.Time, r.picks[:0], r.choices[:0], 0, settings.IsRacy != nil, r.racy[:0], false}
	r.keepsOutput = settings.KeepsOutput
	if chooser, ok := chooser.(*ranked); ok {
		r.ranks = chooser.seed
	}
}

func (r *recorder) String() string { return r.schedule.String() }

func (r *recorder) Pick(candidates []control.ID) control.ID {
	id := r.Chooser.Pick(candidates)
	if r.ranks == 0 {
		r.picks = append(r.picks, id)
	}
	return id
}

func (r *recorder) Choose(n int) int {
	choice := r.Chooser.Choose(n)
	if r.ranks == 0 {
		r.choices = append(r.choices, choice)
	}
	return choice
}

// A follower decides as a schedule says. It skips the steps that do not fit, and goes on calmly after the last.
type follower struct {
	schedule
	calm
	hasStrayed bool
}

func (f *follower) Pick(candidates []control.ID) control.ID {
	for len(f.picks) > 0 {
		id := f.picks[0]
		f.picks = f.picks[1:]
		if slices.Contains(candidates, id) {
			f.last = id
			return id
		}
		f.hasStrayed = true
	}
	return f.calm.Pick(candidates)
}

func (f *follower) Choose(n int) int {
	if len(f.choices) == 0 {
		return 0
	}
	choice := f.choices[0]
	f.choices = f.choices[1:]
	f.hasStrayed = f.hasStrayed || choice >= n
	return choice % n
}

// calm is the chooser that seldom switches: it stays with a goroutine until that waits or has had a long turn,
// and then goes on to the next. Time passes only if it must.
type calm struct {
	last   control.ID
	length int // of its turn
}

const longestTurn = 50

func (c *calm) Pick(candidates []control.ID) control.ID {
	if len(candidates) > 1 && candidates[0] == control.Clock {
		candidates = candidates[1:]
	}
	c.length++
	if c.length < longestTurn && slices.Contains(candidates, c.last) {
		return c.last
	}
	next := slices.IndexFunc(candidates, func(id control.ID) bool { return id > c.last })
	c.last, c.length = candidates[max(next, 0)], 0
	return c.last
}

func (*calm) Choose(int) int { return 0 }
func (*calm) Quiet(bool)     {}
