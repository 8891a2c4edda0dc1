package compare

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/dsl/notice"
	"github.com/gophernb/gophernb/dsl/worker"
	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/kernel/terminal"
	"github.com/gophernb/gophernb/stdlib/display"
)

// wildcard stands in a fresh output for a measurement. It matches any text within a line.
// It is a code point that Unicode reserves for a program's internal use.
const wildcard = "\uFFFF"

// oneWord comes before a wildcard that stands for a number, perhaps with a unit. Such a wildcard matches no space,
// so that "took 3ms" does not pass for "took 5ms FAILED".
const oneWord = "\uFFFE"

var numberRE = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[+-]?\d\S*$`) })

// marks applies one cell's marks to its events: it puts wildcards in place of the measurements.
type marks struct {
	pass func(worker.Event) // Takes the events that result.

	used     bool             // Whether the cell has sent any mark.
	rest     bool             // Whether all further outputs are measurements.
	texts    map[string]int   // The marked texts that have not appeared yet, and how often each was marked.
	patterns []*regexp.Regexp // What these match is a measurement, in both the stored and the fresh outputs.
	// held is the text printed since the last other event. It is collected because a marked text may arrive in pieces.
	held map[string][]byte
}

func (m *marks) event(e worker.Event) {
	if e.Stream != "" {
		m.print(e)
		return
	}
	if e.Display.Progress || notice.Is(e.Display.Bundle) {
		return
	}
	m.flush()
	switch {
	case e.Display.Mark != 0:
		m.add(e.Display.Mark, e.Display.Bundle[display.Text])
	case !m.rest:
		e.Display.Bundle = m.maskBundle(e.Display.Bundle)
		m.pass(e)
	case e.Display.Update: // It may replace a display from before the mark.
		e.Display.Bundle = display.Bundle{display.Text: wildcard}
		m.pass(e)
	}
}

func (m *marks) add(mark hosting.Mark, text string) {
	m.used = true
	switch mark {
	case hosting.MarkRest:
		m.rest = true
	case hosting.MarkText:
		if m.texts == nil {
			m.texts, m.held = map[string]int{}, map[string][]byte{}
		}
		text = strings.TrimSpace(text)
		if text != "" {
			m.texts[text]++
		}
	case hosting.MarkPattern:
		if pattern, err := regexp.Compile(text); err == nil { // Without the pattern, more is compared.
			m.patterns = append(m.patterns, pattern)
		}
	}
}

func (m *marks) print(e worker.Event) {
	const mostHeld = 1 << 20
	switch {
	case m.rest:
		// Clearing the screen also removes the outputs from before the mark.
		if rest, cleared := terminal.AfterClear(e.Text); cleared {
			e.Text = strings.TrimSuffix(e.Text, rest)
			m.pass(e)
		}
	case len(m.texts) == 0:
		m.pass(e)
	default:
		m.held[e.Stream] = append(m.held[e.Stream], e.Text...)
		if len(m.held[e.Stream]) > mostHeld {
			m.flush()
		}
	}
}

// flush passes on the text that is held.
func (m *marks) flush() {
	for _, stream := range []string{worker.Stdout, worker.Stderr} {
		if text := m.held[stream]; len(text) > 0 {
			m.pass(worker.Event{Stream: stream, Text: m.mask(string(text))})
			delete(m.held, stream)
		}
	}
}

// maskBundle masks the text of a display. If that has a measurement, the other forms cannot be compared, and go.
func (m *marks) maskBundle(b display.Bundle) display.Bundle {
	text := b[display.Text]
	if m.texts[strings.TrimSpace(text)] > 0 {
		m.use(strings.TrimSpace(text), 1)
		return display.Bundle{display.Text: wildcard}
	}
	if masked := m.mask(text); masked != text {
		return display.Bundle{display.Text: masked}
	}
	return b
}

// mask puts wildcards in place of the marked texts. It starts with the longest, which may contain shorter ones.
func (m *marks) mask(text string) string {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, marked := range slices.SortedFunc(maps.Keys(m.texts), longestFirst) {
		text = m.maskOne(text, marked)
	}
	return text
}

// maskOne replaces a marked text. If it appears more often than it was marked,
// there is no telling which is the measurement and which a result, so all are compared.
func (m *marks) maskOne(text, marked string) string {
	places := find(text, marked)
	isAmbiguous := len(places) > m.texts[marked]
	m.use(marked, len(places))
	if isAmbiguous || len(places) == 0 {
		return text
	}
	replacement := wildcard + strings.Repeat("\n"+wildcard, strings.Count(marked, "\n"))
	if numberRE().MatchString(marked) {
		replacement = oneWord + wildcard
	}
	var masked strings.Builder
	done := 0
	for _, at := range places {
		masked.WriteString(text[done:at] + replacement)
		done = at + len(marked)
	}
	return masked.String() + text[done:]
}

func (m *marks) use(marked string, times int) {
	m.texts[marked] -= times
	if m.texts[marked] <= 0 {
		delete(m.texts, marked)
	}
}

// find returns the offsets of marked in text, apart from those inside a longer number, as "2" is inside "12" or "2.5".
func find(text, marked string) (places []int) {
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	continues := func(edge, step int) bool {
		next := edge + step
		return isDigit(edge) && (isDigit(next) || isDigit(next+step) && text[next] == '.')
	}
	for from := 0; ; {
		i := strings.Index(text[from:], marked)
		if i < 0 {
			return places
		}
		start := from + i
		from = start + len(marked)
		if !continues(start, -1) && !continues(from-1, 1) {
			places = append(places, start)
		}
	}
}

// matches reports whether a stored line fits a fresh one that has wildcards.
func matches(stored, fresh string) bool {
	pattern := strings.NewReplacer(oneWord+wildcard, `\S+`, wildcard, `.*`).Replace(regexp.QuoteMeta(fresh))
	fits, _ := regexp.MatchString("^"+pattern+"$", stored) // A line that is too long for a pattern is reported.
	return fits
}
