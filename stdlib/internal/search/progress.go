package search

import (
	"crypto/rand"
	"fmt"
	"strconv"

	"github.com/gophernb/gophernb/stdlib/display"
)

// String gives the figures in a line.
func (s Stats) String() string {
	if s.Walks > 0 {
		return Count(s.Walks, "schedule", "schedules") + ", " + Count(s.Steps, "step", "steps")
	}
	return fmt.Sprintf("%s, %s, depth %s", Count(s.States, "state", "states"), Count(s.Steps, "step", "steps"), Commas(s.Depth))
}

// Count writes a number with its noun.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Commas(n) + " " + many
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
	var id string
	send := func(text string) {
		shown := id != ""
		if !shown {
			id = rand.Text()
		}
		display.Send(display.Output{Bundle: display.Bundle{display.Text: text}, ID: id, Update: shown, Progress: true})
	}
	progress = func(s Stats) {
		send(fmt.Sprintf("searching: %v, %d MB, %.0f s", s, s.Bytes>>20, s.Elapsed.Seconds()))
	}
	return progress, func() {
		if id != "" {
			send("")
		}
	}
}
