package terminal

import (
	"testing"
	"unicode/utf8"
)

func TestSettled(t *testing.T) {
	for printed, want := range map[string]string{
		"10%\r99%\n":               "99%\n",
		"abcdef\rxy":               "xycdef",
		"a\r\nb\r\n":               "a\nb\n",
		"éé\ra\nx\rµ":              "aé\nµ",
		"ab\b\b\bc\n\bd":           "c\nd",
		"abc\rx\by":                "yc",
		"a long line\r\x1b[Kshort": "\x1b[Kshort",
		"a long line\rshort\x1b[K": "short\x1b[K",
	} {
		if got := Settled(printed); got != want {
			t.Errorf("%q gives %q, want %q", printed, got, want)
		}
	}
}

func TestAfterClear(t *testing.T) {
	if rest, cleared := AfterClear("1\x1b[2J2\x1b[2J\x1b[H3"); !cleared || rest != "3" {
		t.Errorf("got %q, %v", rest, cleared)
	}
	if rest, cleared := AfterClear("\x1b[1mbold"); cleared || rest != "\x1b[1mbold" {
		t.Errorf("got %q, %v", rest, cleared)
	}
}

// The screen does not depend on the pieces in which the text arrives.
func FuzzScreen(f *testing.F) {
	f.Add("10%\r2", "0%\b\né\r")
	f.Fuzz(func(t *testing.T, first, second string) {
		if !utf8.ValidString(first) || splitsEscape(first) {
			return
		}
		var s Screen
		s.Write(first)
		s.Write(second)
		if want := Settled(first + second); s.String() != want {
			t.Errorf("got %q, want %q", s.String(), want)
		}
	})
}

func splitsEscape(text string) bool {
	for i := max(0, len(text)-3); i < len(text); i++ {
		if text[i] == '\x1b' {
			return true
		}
	}
	return false
}
