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
	openers = []string{"begin", "begins", "start", "starts", "open"}
	closers = []string{"end", "ends", "stop", "stops", "finish", "close"}
	secrets = []string{"solution", "answer", "hidden", "secret", "private", "scheme", "rubric", "sol", "soln"}
	// withheld are secret words only as they are spelt here, since ordinary words are close to them.
	withheld = []string{"instructor", "instructors", "teacher", "staff", "hide", "remove", "strip", "omit", "redact"}
	// qualifiers may stand beside a secret word, as in "model answer" and "hidden tests".
	qualifiers = []string{
		"test", "tests", "mark", "marking", "model", "reference", "sample", "code", "block", "key", "only",
	}

	commentRE = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^#.*|//.*|/\*.*?(\*/|$)`) })
	// joinedWords matches a marker that is written as one word, such as BeginAnswer.
	joinedWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(begin|start|end)(sol|answ|hid)`)
	})
)

// checkMarkers refuses a master with a line that is meant as a marker and is not one,
// since what it should hide would be in the hand-out.
func checkMarkers(pages []page) error {
	for i, p := range pages {
		if sure, _ := unknownMarkers(p); len(sure) > 0 {
			r := sure[0]
			return fmt.Errorf("cell %d: line %d: %q looks like a marker, but nothing would be left out for it. "+
				"Write BEGIN and END with %s, %s or %s, or else reword the line as a sentence",
				i+1, r.line, r.text, solution, hiddenTests, markScheme)
		}
	}
	return nil
}

// DoubtfulMarkers returns a warning for each pair of lines, such as "// begin step" and "// end step",
// that could be prose or markers. The text between them is in the hand-out.
func (m *Master) DoubtfulMarkers() (warnings string) {
	for i, p := range m.pages {
		_, doubtful := unknownMarkers(p)
		for _, r := range doubtful {
			warnings += fmt.Sprintf("%s: cell %d: line %d: warning: %q is no marker, so students get the lines "+
				"that follow it. To leave them out, write BEGIN %s and END %[5]s.\n",
				m.notebook.Path, i+1, r.line, r.text, solution)
		}
	}
	return warnings
}

// A remark is a comment, or a line of Markdown.
type remark struct {
	line  int
	text  string
	verb  string   // the opener or closer as written, if the remark begins or ends with one
	topic []string // its first other words, in lower case
}

// unknownMarkers returns the remarks that are surely meant as markers, and those that may be,
// among the lines that reach the hand-out.
func unknownMarkers(p page) (sure, doubtful []remark) {
	var opened, named []remark
	offset, number := 0, 0
	for line := range strings.Lines(p.Source) {
		isHidden := slices.ContainsFunc(p.blocks, func(b block) bool { return b.start <= offset && offset < b.end })
		offset += len(line)
		number++
		r, ok := remarkIn(line, number, p.isCode())
		switch {
		case isHidden || !ok:
		case r.isMarkerAlone(p.isCode()):
			sure = append(sure, r)
		case r.closes():
			if i := slices.IndexFunc(opened, r.pairsWith); i >= 0 {
				sure = append(sure, opened[i])
			} else if i := slices.IndexFunc(opened, r.encloses); i >= 0 && strings.EqualFold(r.verb, "end") {
				doubtful = append(doubtful, opened[i])
				opened = slices.Delete(opened, i, i+1)
			}
		case r.verb != "":
			opened = append(opened, r)
		case p.isCode() && r.namesSecret():
			if i := slices.IndexFunc(named, r.mirrors); i >= 0 {
				sure = append(sure, named[i])
			}
			named = append(named, r)
		}
	}
	return sure, doubtful
}

// mirrors reports whether two remarks differ only in their signs, as ">>> solution" and "<<< solution" do.
func (r remark) mirrors(other remark) bool {
	return slices.Equal(r.topic, other.topic) && !strings.EqualFold(r.text, other.text)
}

func remarkIn(line string, number int, isCode bool) (remark, bool) {
	r := remark{line: number, text: strings.TrimSpace(line)}
	if isCode {
		r.text = commentRE().FindString(r.text)
	}
	const maxWords = 7
	spaced := joinedWords().ReplaceAllString(r.text, "$1 $2")
	words := strings.FieldsFunc(spaced, func(c rune) bool { return !unicode.IsLetter(c) })
	isPEM := strings.HasPrefix(r.text, "-----BEGIN ") || strings.HasPrefix(r.text, "-----END ")
	if len(words) == 0 || isPEM {
		return r, false
	}
	// "Solution starts here" is read as "Solution starts". "Your solution starts here" is meant for the student.
	last := len(words) - 1
	if last > 1 && strings.EqualFold(words[last], "here") && isSecret(strings.ToLower(words[0])) {
		words = words[:last]
	}
	for i, word := range words[:min(len(words), maxWords)] {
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
	return slices.Contains(secrets, word) || slices.Contains(withheld, word) ||
		len(phrase.Closest(word, secrets)) > len("soln")
}

func (r remark) closes() bool { return slices.Contains(closers, strings.ToLower(r.verb)) }

// namesSecret reports whether r is about a secret and nothing else, as "model answer" is.
func (r remark) namesSecret() bool {
	isOrdinary := func(word string) bool { return !isSecret(word) && !slices.Contains(qualifiers, word) }
	return slices.ContainsFunc(r.topic, isSecret) && !slices.ContainsFunc(r.topic, isOrdinary)
}

// isMarkerAlone reports whether r is a marker, whatever other lines there are.
func (r remark) isMarkerAlone(isCode bool) bool {
	namesSecret := r.namesSecret()
	isShouted := isUpper(r.text) && len(r.topic) <= 3
	switch {
	case namesSecret && r.verb != "": // "begin answer", "Solution start"
		return true
	case namesSecret && strings.Contains(r.text, "</"): // "</solution>"
		return true
	case namesSecret && strings.Contains(r.text, "{{{"): // an editor's fold, whose end has no words
		return true
	case isShouted && r.verb == "BEGIN": // "BEGIN ANYTHING"
		return len(r.topic) > 0
	}
	// "x := 1 // SOLUTION" and "// HIDDEN" are Otter's markers. "// YOUR SOLUTION HERE" is for the student.
	hides := slices.Contains(r.topic, "solution") || slices.Contains(r.topic, "hidden")
	return isCode && isShouted && hides && !slices.Contains(r.topic, "your")
}

// encloses reports whether r ends what opener has begun, as markers or as prose.
func (r remark) encloses(opener remark) bool {
	return len(r.topic) == 0 || len(opener.topic) > 0 && r.topic[0] == opener.topic[0]
}

// pairsWith reports whether r closes what opener has opened, and the two are more than prose
// such as "begin critical section" and "end critical section".
func (r remark) pairsWith(opener remark) bool {
	if r.encloses(opener) && slices.ContainsFunc(opener.topic, isSecret) {
		return true
	}
	isShared := func(word string) bool { return slices.Contains(opener.topic, word) }
	return isUpper(r.verb) && isUpper(opener.verb) && (len(r.topic) == 0 || slices.ContainsFunc(r.topic, isShared))
}
