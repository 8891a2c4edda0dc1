// Package terminal says what the control characters in a cell's printed text do.
// For example, "10%\r99%" ends up as "99%", and the sequence that clears a terminal clears the cell's output.
//
// The kernel, stored outputs, --check and the exports all follow these rules. They are JupyterLab's,
// so a notebook that it has saved compares equal to one that gophernb has.
package terminal

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	clearScreen = "\x1b[2J"
	cursorHome  = "\x1b[H"
	eraseToEnd  = "\x1b[K"
	eraseLine   = "\x1b[2K"
)

// AfterClear reports whether text clears the screen, and returns the part that is on the screen afterwards.
func AfterClear(text string) (rest string, cleared bool) {
	if !strings.Contains(text, clearScreen) { // This is much faster than the search from the end.
		return text, false
	}
	rest = text[strings.LastIndex(text, clearScreen)+len(clearScreen):]
	return strings.TrimPrefix(rest, cursorHome), true
}

// Settled returns what an empty [Screen] shows after text has been written to it.
func Settled(text string) string {
	if !movesCursor(text) {
		return text
	}
	var s Screen
	s.Write(text)
	return s.String()
}

func movesCursor(text string) bool {
	return strings.Contains(text, "\r") || strings.Contains(text, "\b")
}

// A Screen holds printed text, with carriage returns and backspaces applied. The zero value is empty.
// Escape sequences, such as those for colours, stay in the text.
type Screen struct {
	text []byte
	// line and cursor are the offsets in text of the start of the last line, and of the next character.
	line, cursor int
}

// Write prints text at the cursor.
func (s *Screen) Write(text string) {
	if s.cursor == len(s.text) && !movesCursor(text) {
		if i := strings.LastIndexByte(text, '\n'); i >= 0 {
			s.line = len(s.text) + i + 1
		}
		s.text = append(s.text, text...)
		s.cursor = len(s.text)
		return
	}
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		switch {
		case text[0] == '\r':
			s.cursor = s.line
		case text[0] == '\n':
			s.text = append(s.text, '\n')
			s.line, s.cursor = len(s.text), len(s.text)
		case text[0] == '\b':
			_, erased := utf8.DecodeLastRune(s.text[s.line:s.cursor])
			s.text = slices.Delete(s.text, s.cursor-erased, s.cursor)
			s.cursor -= erased
		case strings.HasPrefix(text, eraseToEnd), strings.HasPrefix(text, eraseLine):
			s.text = append(s.text[:s.cursor], text[0])
			s.cursor++
		default:
			_, covered := utf8.DecodeRune(s.text[s.cursor:])
			s.text = slices.Replace(s.text, s.cursor, s.cursor+covered, []byte(text[:size])...)
			s.cursor += size
		}
		text = text[size:]
	}
}

// Len returns the size of the text in bytes.
func (s *Screen) Len() int { return len(s.text) }

// Cut removes the text that follows the first n bytes, and returns it.
// With keepLine, the last line is spared, so that it can still be overwritten.
func (s *Screen) Cut(n int, keepLine bool) []byte {
	if !keepLine {
		s.line, s.cursor = len(s.text), len(s.text)
	}
	if s.line <= n {
		return nil
	}
	rest := slices.Clone(s.text[n:s.line])
	s.text = slices.Delete(s.text, n, s.line)
	s.line, s.cursor = n, s.cursor-len(rest)
	return rest
}

func (s *Screen) String() string { return string(s.text) }
