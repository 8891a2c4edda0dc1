// Package display is how values show themselves. A value that can draw itself is a [Displayer].
// A host, such as a notebook kernel, installs a [Sink]; without one, [Show] prints plain text.
package display

import (
	"crypto/rand"
	"fmt"
	"sync/atomic"
)

// The MIME types that bundles use.
const (
	Text     = "text/plain"
	HTML     = "text/html"
	Markdown = "text/markdown"
	SVG      = "image/svg+xml"
	PNG      = "image/png"
	JPEG     = "image/jpeg"
)

// A Bundle holds the forms of one value, by MIME type. Binary forms are in base64.
// Every bundle has a [Text] form.
type Bundle map[string]string

// Display returns b, so that a ready bundle can be shown like any other value.
func (b Bundle) Display() Bundle { return b }

// A Displayer is a value that can draw itself.
type Displayer interface {
	Display() Bundle
}

// An Output is a bundle on its way to the user.
type Output struct {
	Bundle Bundle
	// ID names an output that a later one may replace. It is empty for the others.
	ID string
	// Update says that this output replaces the one with the same ID.
	Update bool
	// Progress marks a progress report, which is no part of a program's result.
	Progress bool
	// Mark, if set, makes this no output but a word about those that follow.
	Mark Mark
}

// A Sink receives outputs, possibly from several goroutines at once.
type Sink func(Output)

var sink atomic.Pointer[Sink]

// SetSink sends all later outputs of this process to s. Nil restores plain printing.
func SetSink(s Sink) { sink.Store(&s) }

// Send hands one output to the sink.
func Send(o Output) {
	if s := sink.Load(); s != nil && *s != nil {
		(*s)(o)
	} else if !o.Progress && o.Mark == 0 {
		fmt.Println(o.Bundle[Text])
	}
}

// Show shows d now.
func Show(d Displayer) { Send(Output{Bundle: d.Display()}) }

// A Handle is a place in the output whose content can be replaced.
type Handle struct{ id string }

// Live shows d and returns a handle to its place.
func Live(d Displayer) Handle {
	h := Handle{rand.Text()}
	Send(Output{Bundle: d.Display(), ID: h.id})
	return h
}

// Update replaces what h shows.
func (h Handle) Update(d Displayer) { Send(Output{Bundle: d.Display(), ID: h.id, Update: true}) }
