// Package display is how values show themselves. A value that can draw itself is a [Displayer].
// In a notebook, [Show] shows the richest form of a value. In an ordinary program it prints plain text.
package display

import (
	"crypto/rand"

	"github.com/gophernb/gophernb/internal/hosting"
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
type Output = hosting.Output

// Send hands one output to the notebook. Several goroutines may call it at once.
func Send(o Output) { hosting.Current().Show(o) }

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
