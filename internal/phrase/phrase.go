// Package phrase writes the parts of messages that many packages need: counts, plurals and "did you mean".
package phrase

import (
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Count writes a number with its noun, such as "1 node" or "1,000 nodes".
func Count(n int, noun string) string {
	return CountAs(n, noun, noun+"s")
}

// CountAs is Count for a noun whose plural is not made with an s, such as "1 entry" or "2 entries".
func CountAs(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return Commas(n) + " " + plural
}

// Commas writes a number with commas between the thousands, such as "-1,234,567".
func Commas[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Closest returns the candidate that name is most likely a misspelling of, or "" if none is close.
// Case is ignored. A name of three or four letters may be one edit away, and a longer name may be two.
// Among equally close candidates, the first in alphabetical order wins.
func Closest(name string, candidates []string) string {
	best := ""
	limit := min(2, (len(name)-1)/2)
	for _, candidate := range candidates {
		lengthsDiffer := len(candidate) > len(name)+limit || len(name) > len(candidate)+limit
		if candidate == name || lengthsDiffer {
			continue
		}
		distance := edits(strings.ToLower(name), strings.ToLower(candidate))
		winsTie := distance == limit && (best == "" || candidate < best)
		if distance < limit || winsTie {
			best, limit = candidate, distance
		}
	}
	return best
}

// edits counts the letters to add, remove or replace to turn a into b. A swap of two neighbours alone counts as one.
func edits(a, b string) int {
	for i := 1; i < len(a) && len(a) == len(b); i++ {
		if a != b && a[:i-1]+a[i:i+1]+a[i-1:i]+a[i+1:] == b {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}

// DidYouMean returns an ending for an error message, such as " (did you mean Println?)".
// It returns "" if no candidate is close to name.
func DidYouMean(name string, candidates []string) string {
	best := Closest(name, candidates)
	if best == "" {
		return ""
	}
	return " (did you mean " + best + "?)"
}
