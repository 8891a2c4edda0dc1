package search

import (
	"fmt"
	"strconv"

	"github.com/gophernb/gophernb/stdlib/display"
)

// String gives the figures in a line.
func (s Stats) String() string {
	if s.Walks > 0 {
		return fmt.Sprintf("%s schedules, %s steps", Commas(s.Walks), Commas(s.Steps))
	}
	return fmt.Sprintf("%s states, %s steps, depth %s", Commas(s.States), Commas(s.Steps), Commas(s.Depth))
}

// Commas writes a count with its digits in threes.
func Commas(n int) string {
	text := strconv.Itoa(n)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// ShowProgress returns a value for [Options.Progress] that keeps one line of output up to date,
// and a function that empties the line. A short search shows nothing.
func ShowProgress() (progress func(Stats), done func()) {
	var line *display.Handle
	progress = func(s Stats) {
		text := display.Bundle{"text/plain": fmt.Sprintf("searching: %v, %d MB, %.0f s", s, s.Bytes>>20, s.Elapsed.Seconds())}
		if line == nil {
			line = new(display.Live(text))
		} else {
			line.Update(text)
		}
	}
	return progress, func() {
		if line != nil {
			line.Update(display.Bundle{"text/plain": ""})
		}
	}
}
