package lab

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gophernb/gophernb/internal/phrase"
)

// The words by which a comment is known to be meant as a marker.
var (
	openers = []string{"begin", "begins", "start", "starts"}
	closers = []string{"end", "ends", "stop", "stops", "finish"}
	secrets = []string{"solution", "answer", "hidden", "secret", "private", "scheme", "rubric", "sol", "soln"}
	// qualifiers may stand beside a secret word, as in "model answer" and "hidden tests".
	qualifiers = []string{"test", "tests", "mark", "marking", "model", "reference", "sample", "code", "block", "key"}

	// joinedWords matches a marker that is written as one word, such as BeginAnswer.
	joinedWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(begin|start|end)(sol|answ|hid)`)
	})
)

// checkMarkers refuses a master with a line that is meant as a marker and is not one,
// since what it should hide would be in the hand-out.
func checkMarkers(pages []page) error {
	for i, p := range pages {
		if r, found := unknownMarker(p); found {
			return fmt.Errorf("cell %d: line %d: %q looks like a marker, but nothing would be left out for it. "+
				"Write BEGIN and END with %s, %s or %s, or else reword the line as a sentence",
				i+1, r.line, r.text, solution, hiddenTests, markScheme)
		}
	}
	return nil
}

// A remark is a comment, or a line of Markdown, that is short enough to be a marker.
type remark struct {
	line  int
	text  string
	verb  string   // the opener or closer as written, if the remark begins or ends with one
	topic []string // its other words, in lower case
}

// unknownMarker returns the first remark that is meant as a marker, among the lines that reach the hand-out.
func unknownMarker(p page) (remark, bool) {
	var opened []remark
	offset, number := 0, 0
	for line := range strings.Lines(p.Source) {
		isHidden := slices.ContainsFunc(p.blocks, func(b block) bool { return b.start <= offset && offset < b.end })
		offset += len(line)
		number++
		r, ok := remarkIn(line, number, p.isCode())
		switch {
		case isHidden || !ok:
		case r.isMarkerAlone(p.isCode()):
			return r, true
		case r.verb != "" && !r.closes():
			opened = append(opened, r)
		case r.closes():
			if i := slices.IndexFunc(opened, r.pairsWith); i >= 0 {
				return opened[i], true
			}
		}
	}
	return remark{}, false
}

func remarkIn(line string, number int, isCode bool) (remark, bool) {
	r := remark{line: number, text: strings.TrimSpace(line)}
	if isCode {
		start := max(strings.Index(r.text, "//"), strings.Index(r.text, "/*"))
		if start < 0 && !strings.HasPrefix(r.text, "#") {
			return r, false
		}
		r.text = r.text[max(start, 0):]
	}
	const maxWords = 7
	spaced := joinedWords().ReplaceAllString(r.text, "$1 $2")
	words := strings.FieldsFunc(spaced, func(c rune) bool { return !unicode.IsLetter(c) })
	isPEM := strings.HasPrefix(r.text, "-----BEGIN ") || strings.HasPrefix(r.text, "-----END ")
	if len(words) == 0 || len(words) > maxWords || isPEM {
		return r, false
	}
	for i, word := range words {
		lower := strings.ToLower(word)
		isMisspeltBegin := phrase.Closest(lower, []string{"begin"}) != ""
		isVerb := slices.Contains(openers, lower) || slices.Contains(closers, lower) || isMisspeltBegin
		if isVerb && r.verb == "" && (i == 0 || i == len(words)-1) {
			r.verb = word
		} else {
			r.topic = append(r.topic, lower)
		}
	}
	return r, true
}

func isUpper(text string) bool { return text == strings.ToUpper(text) }

// isSecret reports whether word is a secret word, or a misspelling of a long one.
func isSecret(word string) bool {
	return slices.Contains(secrets, word) || len(phrase.Closest(word, secrets)) > len("soln")
}

func (r remark) closes() bool { return slices.Contains(closers, strings.ToLower(r.verb)) }

// isMarkerAlone reports whether r is a marker, whatever other lines there are.
func (r remark) isMarkerAlone(isCode bool) bool {
	isOrdinary := func(word string) bool { return !isSecret(word) && !slices.Contains(qualifiers, word) }
	namesSecret := slices.ContainsFunc(r.topic, isSecret) && !slices.ContainsFunc(r.topic, isOrdinary)
	isShouted := isUpper(r.text) && len(r.topic) <= 3
	switch {
	case namesSecret && r.verb != "": // "begin answer", "Solution start"
		return true
	case namesSecret && strings.Contains(r.text, "</"): // "</solution>"
		return true
	case isShouted && r.verb == "BEGIN": // "BEGIN ANYTHING"
		return len(r.topic) > 0
	}
	// "x := 1 // SOLUTION" and "// HIDDEN" are Otter's markers. "// YOUR SOLUTION HERE" is for the student.
	hides := slices.Contains(r.topic, "solution") || slices.Contains(r.topic, "hidden")
	return isCode && isShouted && hides && !slices.Contains(r.topic, "your")
}

// pairsWith reports whether r closes what opener has opened, and the two are more than prose
// such as "begin critical section" and "end critical section".
func (r remark) pairsWith(opener remark) bool {
	if slices.ContainsFunc(r.topic, isSecret) && len(opener.topic) > 0 && r.topic[0] == opener.topic[0] {
		return true
	}
	isShared := func(word string) bool { return slices.Contains(opener.topic, word) }
	return isUpper(r.verb) && isUpper(opener.verb) && (len(r.topic) == 0 || slices.ContainsFunc(r.topic, isShared))
}
