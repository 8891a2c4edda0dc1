package words

import (
	"strings"
	"sync"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/font/liberation"
)

// Sans has the same widths as Helvetica and Arial, which figures ask for.
var Sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

// BoldWidth is how much wider bold text is.
const BoldWidth = 1.08

// latinWidths holds the widths of the first 256 characters at size 1.
var latinWidths = sync.OnceValue(func() []float64 {
	face := font.NewCache(liberation.Collection()).Lookup(Sans, 1)
	widths := make([]float64, 0x100)
	for r := range widths {
		widths[r] = float64(face.Width(string(rune(r))))
	}
	return widths
})

// runeWidth is exact for Latin letters. It guesses at other scripts, for which the browser chooses the font.
func runeWidth(r rune) float64 {
	switch widths := latinWidths(); {
	case int(r) < len(widths):
		return widths[r]
	case r == '−':
		return widths['+']
	case unicode.In(r, unicode.Mn, unicode.No):
		return 0.4
	case r < 0x2020:
		return 0.65
	}
	return 1.05
}

// Width returns the width of s in a font of the given size.
func Width(s string, size float64) float64 {
	width := 0.0
	for _, r := range s {
		width += float64(runeWidth(r) * size) // The conversion keeps a processor from fusing the two operations.
	}
	return width
}

// Widest returns the width of the widest text.
func Widest(texts []string, size float64) float64 {
	widest := 0.0
	for _, text := range texts {
		widest = max(widest, Width(text, size))
	}
	return widest
}

// fitting returns the length of the longest start of s that is at most width wide.
func fitting(s string, size, width float64) int {
	for i, r := range s {
		width -= float64(runeWidth(r) * size)
		if width < 0 {
			return i
		}
	}
	return len(s)
}

// Clip shortens s to a width, with an ellipsis.
func Clip(s string, size, width float64) string {
	if fitting(s, size, width) < len(s) {
		s = s[:fitting(s, size, width-size)] + "…"
	}
	return OneLine(s)
}

// Wrap breaks s into at most so many lines, at spaces where it can. It clips the last line.
func Wrap(s string, size, width float64, most int) []string {
	var wrapped []string
	for s = strings.TrimSpace(OneLine(s)); s != ""; s = strings.TrimSpace(s) {
		end := fitting(s, size, width)
		if end == len(s) || len(wrapped) == most-1 {
			return append(wrapped, Clip(s, size, width))
		}
		if space := strings.LastIndexByte(s[:end+1], ' '); space > 0 {
			end = space
		}
		wrapped, s = append(wrapped, s[:end]), s[end:]
	}
	return wrapped
}

// Brief shortens a user's text for a tooltip or a line of plain text.
func Brief(s string) string { return Clip(s, 1, 50) }
