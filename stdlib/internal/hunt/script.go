package hunt

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/internal/backstage"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// A Script fixes a run. It lists the messages and timers from before the time Calm that are handled, and the crashes.
// Any other message from that time is lost, if faults allow, and otherwise waits for Calm, as any other timer does.
// From Calm on, nothing goes wrong.
type Script struct {
	Seed, Calm int
	items      []item
}

// An item is a message with its arrival, a timer with the time at which it fires, or a crash with its restart.
type item struct {
	key
	due int
}

func (s Script) size() int { return len(s.items) }

// String writes the script as words, such as "1>2@20+3" for a message that is sent at time 20 and takes 3.
func (s Script) String() string {
	words := []string{fmt.Sprint("seed", s.Seed)}
	for _, x := range s.items {
		word := fmt.Sprintf("%d>%d", x.From, x.To)
		if x.Kind != message {
			word = fmt.Sprint(kindWords[x.Kind], x.From)
		}
		word += fmt.Sprint("@", x.Time)
		if x.Number > 0 {
			word += fmt.Sprint(".", x.Number)
		}
		if x.due != sim.Never {
			word += fmt.Sprint("+", x.due-x.Time)
		}
		words = append(words, word)
	}
	return strings.Join(append(words, fmt.Sprint("calm", s.Calm)), " ")
}

var (
	kindWords   = []string{message: "", timer: "timer", crash: "crash"}
	settingWord = regexp.MustCompile(`^(?:seed(-?\d{1,19})|calm(\d{1,15}))$`)
	itemWord    = regexp.MustCompile(`^(?:(timer|crash)|(-?\d+)>)(-?\d+)@(\d{1,15})(?:\.(\d+))?(?:\+(\d{1,15}))?$`)
)

// Parse reads what [Script.String] has written.
func Parse(text string) (s Script, err error) {
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // A part that is left out is 0.
		return n
	}
	for i, word := range strings.Fields(text) {
		if m := settingWord.FindStringSubmatch(word); m != nil {
			s.Seed, s.Calm = s.Seed+number(m[1]), s.Calm+number(m[2])
			continue
		}
		m := itemWord.FindStringSubmatch(word)
		if m == nil || m[1] != "timer" && m[6] != "" && number(m[6]) == 0 {
			return s, fmt.Errorf("word %d, %q, is no part of a schedule that Hunt writes", i+1, word)
		}
		kind := itemKind(slices.Index(kindWords, m[1]))
		x := item{key{kind, number(cmp.Or(m[2], m[3])), number(m[3]), number(m[4]), number(m[5])}, sim.Never}
		if m[6] != "" {
			x.due = x.Time + number(m[6])
		}
		s.items = append(s.items, x)
	}
	return s, nil
}

// A player directs a run by a script.
type player struct {
	referee
	calm int
	dues map[key][]int // A message has two if it is duplicated.
}

func (s Script) director(h *Hunt) func(backstage.Cast) backstage.Director {
	dues := make(map[key][]int, len(s.items))
	for _, x := range s.items {
		dues[x.key] = append(dues[x.key], x.due)
	}
	return func(backstage.Cast) backstage.Director { return &player{h.newReferee(s.Seed), s.Calm, dues} }
}

func (p *player) Message(from, to, now, due int, _ string) (arrival, copyArrival int) {
	k := p.next(message, from, to, now)
	switch dues := p.dues[k]; {
	case now >= p.calm:
		return p.deliver(k, due), 0
	case dues == nil:
		return p.lose(k, max(due, p.calm)), 0
	case len(dues) == 1:
		return p.deliver(k, dues[0]), 0
	default:
		return p.deliver(k, dues[0]), p.duplicate(k, dues[1])
	}
}

// Timer lets a timer be late, but never early.
func (p *player) Timer(node, now, due int) int {
	if dues := p.dues[p.next(timer, node, node, now)]; dues != nil {
		return max(due, dues[0])
	}
	return max(due, p.calm)
}

func (p *player) Acted(node, now int, _ string) (restart int) {
	k := p.next(crash, node, node, now)
	if dues := p.dues[k]; dues != nil {
		return p.crash(k, dues[0])
	}
	return 0
}
