package search

import (
	"crypto/rand"
	"fmt"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/display"
)

// String gives the figures in a line.
func (s Stats) String() string {
	steps := phrase.Count(s.Steps, "step")
	if s.Walks > 0 {
		return phrase.Count(s.Walks, "schedule") + ", " + steps
	}
	return fmt.Sprintf("%s, %s, depth %s", phrase.Count(s.States, "state"), steps, phrase.Commas(s.Depth))
}

// ShowProgress returns a value for [Limits.Progress] that keeps one line of output up to date,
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
