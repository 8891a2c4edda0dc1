package plot

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"gonum.org/v1/plot/font"
)

// fail panics with an error about the caller's data.
func fail(format string, args ...any) { panic(fmt.Errorf("plot: "+format, args...)) }

// oneLine replaces what neither XML nor a terminal can show: control characters and invalid UTF-8.
func oneLine(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, s)
}

// sentences joins the parts that are not empty.
func sentences(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// count returns "1 row" or "1,000 rows".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(int64(n)) + " " + noun
}

// grouped writes n with commas between the thousands.
func grouped(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// number writes x with six significant digits, but keeps all the digits of a whole part.
func number(x float64) string {
	if size := math.Abs(x); size >= 1e5 && size < 1e15 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

// lines joins the parts that are not empty, one below the other.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
}

// raised writes n as an exponent.
func raised(n int) string {
	digits := []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")
	return strings.Map(func(r rune) rune {
		if r == '-' {
			return '⁻'
		}
		return digits[r-'0']
	}, strconv.Itoa(n))
}

// sans has the same widths as Helvetica and Arial, which figures ask for.
var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

// boldWidth is how much wider bold text is.
const boldWidth = 1.08

// runeWidths holds the widths of the Latin letters at size 1.
var runeWidths = sync.OnceValue(func() []float64 {
	face := font.DefaultCache.Lookup(sans, 1)
	widths := make([]float64, 0x100)
	for r := range widths {
		widths[r] = float64(face.Width(string(rune(r))))
	}
	return widths
})

// runeWidth guesses at other scripts, for which the browser chooses the font.
func runeWidth(r rune) float64 {
	switch widths := runeWidths(); {
	case int(r) < len(widths):
		return widths[r]
	case unicode.In(r, unicode.Mn, unicode.No):
		return 0.4
	case r < 0x2020:
		return 0.65
	}
	return 1.05
}

func textWidth(s string, size float64) float64 {
	width := 0.0
	for _, r := range s {
		width += float64(runeWidth(r) * size) // The conversion keeps a processor from fusing the two.
	}
	return width
}

// fitting returns the length of the longest start of s that is at most width wide.
func fitting(s string, size, width float64) int {
	for i, r := range s {
		if width -= float64(runeWidth(r) * size); width < 0 {
			return i
		}
	}
	return len(s)
}

// clip shortens s to a width, with an ellipsis.
func clip(s string, size, width float64) string {
	if fitting(s, size, width) < len(s) {
		s = s[:fitting(s, size, width-size)] + "…"
	}
	return oneLine(s)
}

// wrap breaks s into at most so many lines, at spaces where it can.
func wrap(s string, size, width float64, most int) []string {
	var wrapped []string
	for s = strings.TrimSpace(oneLine(s)); s != ""; s = strings.TrimSpace(s) {
		end := fitting(s, size, width)
		if end == len(s) || len(wrapped) == most-1 {
			return append(wrapped, clip(s, size, width))
		}
		if space := strings.LastIndexByte(s[:end+1], ' '); space > 0 {
			end = space
		}
		wrapped, s = append(wrapped, s[:end]), s[end:]
	}
	return wrapped
}

// brief shortens a user's text for a tooltip or a line of plain text.
func brief(s string) string { return clip(s, 1, 50) }
