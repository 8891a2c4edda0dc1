package kernel

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// historySession is the number of the only session in a history, which ends with its kernel.
const historySession = 1

type entry struct {
	line          int
	input, output string
}

// A history holds the cells that have been run.
type history struct {
	mu      sync.Mutex
	entries []entry
}

func (h *history) add(input string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries = append(h.entries, entry{line: len(h.entries) + 1, input: input})
}

// setOutput records the value of the latest cell.
func (h *history) setOutput(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries[len(h.entries)-1].output = text
}

type historyQuery struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"` // range; 0 is the current one
	Start   int    `json:"start"`   // range
	Stop    *int   `json:"stop"`    // range
	N       *int   `json:"n"`       // tail, search
	Pattern string `json:"pattern"` // search
	Unique  bool   `json:"unique"`  // search
}

func (h *history) query(q historyQuery) object {
	var wanted func(entry) bool
	switch q.Access {
	case "tail":
		wanted = func(entry) bool { return true }
	case "range":
		q.N = nil
		wanted = func(e entry) bool {
			isThisSession := q.Session == 0 || q.Session == historySession
			return isThisSession && e.line >= q.Start && (q.Stop == nil || e.line < *q.Stop)
		}
	case "search":
		glob := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(q.Pattern))
		pattern, err := regexp.Compile("(?s)^" + glob + "$")
		if err != nil {
			return refusal("bad history pattern: " + err.Error())
		}
		wanted = func(e entry) bool { return q.Pattern == "" || pattern.MatchString(e.input) }
	default:
		return refusal("hist_access_type must be tail, range or search")
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	rows, seen := [][]any{}, map[string]bool{}
	for _, e := range slices.Backward(h.entries) {
		if q.N != nil && len(rows) >= *q.N {
			break
		}
		if !wanted(e) || q.Unique && seen[e.input] {
			continue
		}
		seen[e.input] = true
		row := []any{historySession, e.line, e.input}
		if q.Output && e.output == "" {
			row[2] = []any{e.input, nil}
		} else if q.Output {
			row[2] = []any{e.input, e.output}
		}
		rows = append(rows, row)
	}
	slices.Reverse(rows)
	return object{"history": rows}
}
