package lab

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Question is a block of solution in a Markdown cell, or a mark scheme with points that follows no such block.
type Question struct {
	// Text is what stands before the block. Scheme is the solution, with the mark schemes that follow it.
	Text, Scheme string
	// Points come from a line such as "points: 3" in the mark scheme.
	Points float64

	page int
}

// questionColumn names the column of the gradebook for the question with this index.
func questionColumn(index int) string { return fmt.Sprint("question ", index+1) }

var pointsLine = regexp.MustCompile(`(?im)^\W*points:\s*(.*?)\s*$`)

func (m *Master) findQuestions() error {
	before := ""
	for i, p := range m.pages {
		if p.isCode() {
			continue
		}
		done := 0
		for _, b := range p.blocks {
			if text := strings.TrimSpace(p.Source[done:b.start]); text != "" {
				before = text
			}
			done = b.end
			inside := withoutMarkers(p.Source[b.start:b.end])
			line := pointsLine.FindStringSubmatch(inside)
			hasPoints := line != nil && b.kind == markScheme
			if b.kind == solution || hasPoints && !m.lacksPoints(i, before) {
				m.Questions = append(m.Questions, Question{Text: before, page: i})
			}
			if b.kind == hiddenTests || len(m.Questions) == 0 {
				continue
			}
			q := &m.Questions[len(m.Questions)-1]
			q.Scheme = strings.TrimSpace(q.Scheme + "\n\n" + inside)
			if hasPoints {
				points, err := strconv.ParseFloat(line[1], 64)
				if err != nil || !(points >= 0 && points <= 1e6) {
					return fmt.Errorf("cell %d: a mark scheme has %q in place of a number of points", i+1, line[1])
				}
				q.Points = points
			}
		}
		if text := strings.TrimSpace(p.Source[done:]); text != "" {
			before = text
		}
	}
	return nil
}

// lacksPoints reports whether a mark scheme on a page, after some text, can give the last question its points.
func (m *Master) lacksPoints(page int, text string) bool {
	if len(m.Questions) == 0 {
		return false
	}
	last := m.Questions[len(m.Questions)-1]
	return last.Points == 0 && (last.page == page || last.Text == text)
}

func withoutMarkers(text string) string {
	var inside strings.Builder
	for line := range strings.Lines(text) {
		if !markerLine().MatchString(line) {
			inside.WriteString(line)
		}
	}
	return strings.Trim(inside.String(), "\n")
}

// writtenPoints returns what the questions are worth.
func (m *Master) writtenPoints() (points float64) {
	for _, q := range m.Questions {
		points += q.Points
	}
	return points
}

// A givenLine is a line of the hand-out's text, with the index of the first question that follows it.
type givenLine struct {
	text     string
	question int
}

func (m *Master) givenLines() (lines []givenLine) {
	next := 0
	for i, p := range m.pages {
		if p.isCode() {
			continue
		}
		for line := range strings.Lines(strip(p.Source, p.blocks, false)) {
			if strings.TrimSpace(line) == textStub {
				next++
			} else if squeeze(line) != "" {
				lines = append(lines, givenLine{squeeze(line), next})
			}
		}
		for next < len(m.Questions) && m.Questions[next].page <= i {
			next++
		}
	}
	return lines
}

// A line with so many letters is not written twice by chance, as a fence of code or a closing brace is.
var distinctive = regexp.MustCompile(`(\pL\PL*){8}`)

// answersIn returns the answer to each question, given the text cells of a submission.
// A line that the hand-out does not have answers the first question that follows the last line which it does have.
func (m *Master) answersIn(texts []string) []string {
	if len(m.Questions) == 0 {
		return nil
	}
	answers, ahead, next := make([]string, len(m.Questions)), m.givenLines(), 0
	for _, cell := range texts {
		isInAnswer := false
		for line := range strings.Lines(cell + "\n\n") {
			line = strings.TrimPrefix(line, textStub)
			text := squeeze(line)
			at := slices.IndexFunc(ahead, func(given givenLine) bool { return given.text == text })
			if at == 0 && !isInAnswer || at >= 0 && distinctive.MatchString(text) {
				next, ahead, isInAnswer = ahead[at].question, ahead[at+1:], false
			} else if i := min(next, len(answers)-1); len(answers[i]) <= maxAnswer {
				answers[i] += line
				isInAnswer = isInAnswer || text != ""
			}
		}
	}
	for i := range answers {
		answers[i] = clipTo(strings.TrimSpace(answers[i]), maxAnswer)
	}
	return answers
}

// answerInText returns a name of the answer that a text cell seems to declare, and the hand-out's text does not.
func (g *program) answerInText() string {
	declaration := regexp.MustCompile(`(?m)^\s*(?:func\s+(\w+)\s*[(\[]|func\s*\(\w*\s*\*?(\w+)\)|type\s+(\w+)\s).*`)
	found := map[string]bool{}
	for _, parts := range declaration.FindAllStringSubmatch(strings.Join(g.texts, "\n"), -1) {
		name := parts[1] + parts[2] + parts[3]
		isGiven := func(p page) bool { return !p.isCode() && strings.Contains(p.Source, strings.TrimSpace(parts[0])) }
		if g.master.answers[name] && !slices.ContainsFunc(g.master.pages, isGiven) {
			found[name] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(found)), " and ")
}
