// Package words cleans, joins, measures and shortens the text of figures.
package words

import (
	"html"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// OneLine replaces what neither XML nor a terminal can show: control characters and invalid UTF-8.
func OneLine(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, s)
}

// HTML escapes a user's text for a page.
func HTML(s string) string { return html.EscapeString(OneLine(s)) }

// NoMath holds the classes that keep MathJax 2 and 3 from reading "$" in a user's text as mathematics.
const NoMath = "tex2jax_ignore mathjax_ignore"

// Sentences joins the parts that are not empty.
func Sentences(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// Lines joins the parts that are not empty, one below the other.
func Lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
}

// Number writes x with six significant digits, but keeps all the digits of a whole part.
func Number(x float64) string {
	if size := math.Abs(x); size >= 1e5 && size < 1e15 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

// Raised writes n as an exponent.
func Raised(n int) string {
	digits := []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")
	return strings.Map(func(r rune) rune {
		if r == '-' {
			return '⁻'
		}
		return digits[r-'0']
	}, strconv.Itoa(n))
}
