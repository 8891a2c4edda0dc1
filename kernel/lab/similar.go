package lab

import (
	"cmp"
	"go/scanner"
	"go/token"
	"hash/fnv"
	"maps"
	"slices"
)

// Two programs are compared by their phrases: the runs of so many tokens, with all names and numbers made alike.
// So renaming, comments, layout and the order of declarations make no difference.
const phraseLength = 14

// phrasesOf returns the hashes of the phrases in some parts, in order.
func phrasesOf(parts []*part) (phrases []uint32) {
	for _, p := range parts {
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile("", -1, len(p.Text)), []byte(p.Text), nil, 0)
		var tokens []byte
		for _, t, _ := s.Scan(); t != token.EOF; _, t, _ = s.Scan() {
			if t != token.SEMICOLON && t != token.COMMA {
				tokens = append(tokens, byte(t))
			}
		}
		for i := 0; i+phraseLength <= len(tokens); i++ {
			hash := fnv.New32a()
			hash.Write(tokens[i : i+phraseLength])
			phrases = append(phrases, hash.Sum32())
		}
	}
	slices.Sort(phrases)
	return slices.Compact(phrases)
}

// mostPhrases bounds what a huge submission adds to a report.
const mostPhrases = 20_000

// phrases returns those of the code that the tests use, without those of the hand-out.
func (g *program) phrases() []uint32 {
	given := g.master.givenPhrases()
	own := slices.DeleteFunc(phrasesOf(g.parts), func(phrase uint32) bool {
		_, isGiven := slices.BinarySearch(given, phrase)
		return isGiven
	})
	return own[:min(len(own), mostPhrases)]
}

func (m *Master) findGivenPhrases() []uint32 {
	var parts []*part
	for i, p := range handoutOf(m.pages) {
		if p.isCode() {
			parts = append(parts, partsOf(p.Source, i)...)
		}
	}
	return phrasesOf(parts)
}

// A pair of students shares phrases that few others have.
type pair struct {
	A, B *entry
	// Percent is the share of those among all phrases of the shorter program.
	Percent int
}

const (
	leastShared  = 25
	leastPercent = 50
)

// similarPairs returns the most similar first. A phrase that many students have is the natural way to write something.
func similarPairs(entries []*entry) (pairs []pair) {
	many := min(max(4, len(entries)/5), 30)
	writers := map[uint32][]int32{}
	for i, e := range entries {
		for _, phrase := range e.Phrases {
			writers[phrase] = append(writers[phrase], int32(i))
		}
	}
	for i, e := range entries {
		shared := map[int32]int{}
		for _, phrase := range e.Phrases {
			for _, other := range writers[phrase] {
				if len(writers[phrase]) > many {
					break
				}
				shared[other]++
			}
		}
		for _, j := range slices.Sorted(maps.Keys(shared)) {
			percent := 100 * shared[j] / min(len(e.Phrases), len(entries[j].Phrases))
			if int(j) > i && shared[j] >= leastShared && percent >= leastPercent {
				pairs = append(pairs, pair{e, entries[j], percent})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.Percent, a.Percent) })
	return pairs
}
