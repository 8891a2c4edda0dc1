package notebook

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A lineList is a JSON list of strings that has been read into one. A long output has millions.
type lineList struct {
	text string
	ends []int
}

func (l lineList) strings() []string {
	list, start := make([]string, len(l.ends)), 0
	for i, end := range l.ends {
		list[i], start = l.text[start:end], end
	}
	return list
}

// MarshalJSON gives the list as it was read.
func (l lineList) MarshalJSON() ([]byte, error) { return json.Marshal(l.strings()) }

// A textForm gives the value that stands for a text in a notebook's JSON.
type textForm func(string) any

func asString(text string) any { return text }
func asLines(text string) any  { return splitText(text) }

// A splitText is a text that is written as a list of lines.
type splitText string

// MarshalJSONTo writes the list.
func (t splitText) MarshalJSONTo(e *jsontext.Encoder) error {
	if err := e.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for line := range linesOf(string(t)) {
		if err := e.WriteToken(jsontext.String(line)); err != nil {
			return err
		}
	}
	return e.WriteToken(jsontext.EndArray)
}

// rareLineEnds end a line for Python, besides \n.
const rareLineEnds = "\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029"

// linesOf splits text as Jupyter does when it saves.
func linesOf(text string) iter.Seq[string] {
	// Searching for each in turn is many times faster than strings.ContainsAny.
	for end := range strings.SplitSeq(rareLineEnds, "") {
		if strings.Contains(text, end) {
			return slices.Values(splitLines(text))
		}
	}
	return strings.Lines(text)
}

// splitLines splits text after each character that ends a line for Python.
func splitLines(text string) []string {
	lines, start := []string{}, 0
	for i, r := range text {
		isOrdinary := ' ' <= r && r < 0x85
		endsLine := !isOrdinary && (r == '\n' || strings.ContainsRune(rareLineEnds, r))
		if !endsLine || strings.HasPrefix(text[i:], "\r\n") {
			continue
		}
		end := i + len(string(r))
		lines, start = append(lines, text[start:end]), end
	}
	if start < len(text) {
		lines = append(lines, text[start:])
	}
	return lines
}
