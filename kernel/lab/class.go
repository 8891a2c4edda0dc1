package lab

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A class is what the class report shows.
type class struct {
	Lab     *Master
	Entries []*entry

	Graded       int
	Median       float64
	Distribution display.Bundle
	Flagged      []*entry
	Tests        []testSummary
	Pairs        []pair
	MorePairs    int
}

type testSummary struct {
	Test
	Failed, Percent int
	Groups          []*failureGroup // the largest first
}

// A failureGroup is the students whose test has failed in one way.
type failureGroup struct {
	Example string
	Entries []*entry
}

const mostPairs = 200

func (m *Master) classOf(entries []*entry) class {
	c := class{Lab: m, Entries: entries}
	graded := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !e.hasResult })
	var scores []float64
	for _, e := range graded {
		if score, err := strconv.ParseFloat(e.Score(), 64); err == nil {
			scores = append(scores, score)
		}
		if len(e.Flags) > 0 {
			c.Flagged = append(c.Flagged, e)
		}
	}
	c.Graded = len(graded)
	if n := len(scores); n > 0 {
		slices.Sort(scores)
		c.Median = (scores[(n-1)/2] + scores[n/2]) / 2
		c.Distribution = plot.Histogram(scores).Labels("score", "students").Display()
	}
	for i, t := range m.Tests {
		c.Tests = append(c.Tests, summarise(t, i, graded))
	}
	pairs := similarPairs(graded)
	c.Pairs, c.MorePairs = pairs[:min(len(pairs), mostPairs)], max(0, len(pairs)-mostPairs)
	return c
}

// particulars matches what differs between two failures of one kind.
var particulars = regexp.MustCompile(`-?\d[\d,.]*`)

func summarise(t Test, index int, entries []*entry) testSummary {
	s, groups := testSummary{Test: t}, map[string]*failureGroup{}
	for _, e := range entries {
		o := e.Card[index]
		if o.Passed {
			continue
		}
		lines := strings.SplitN(o.Reason, "\n", 3)
		example := strings.Join(lines[:min(len(lines), 2)], "\n")
		kind := particulars.ReplaceAllString(example, "")
		if groups[kind] == nil {
			groups[kind] = &failureGroup{Example: example}
			s.Groups = append(s.Groups, groups[kind])
		}
		groups[kind].Entries = append(groups[kind].Entries, e)
		s.Failed++
	}
	s.Percent = (100*s.Failed + len(entries)/2) / max(1, len(entries))
	slices.SortStableFunc(s.Groups, func(a, b *failureGroup) int { return len(b.Entries) - len(a.Entries) })
	return s
}
