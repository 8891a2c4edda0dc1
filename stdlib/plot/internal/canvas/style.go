package canvas

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
)

// A Style says how an item looks. A field that is zero has no effect.
type Style struct {
	// Fill paints the inside, and Stroke the outline. The outline of a text lies behind its letters.
	Fill, Stroke         Colour
	Width                float64 // of the outline
	Dashes               []float64
	RoundCaps            bool
	Opacity, FillOpacity float64
	CornerRadius         float64 // of a rectangle
	Crisp                bool    // asks a browser not to smooth edges or pixels

	Anchor              Anchor
	Bold, Italic, Serif bool

	// An item is scaled, then turned clockwise about the origin by so many degrees, and then shifted.
	Scale geom.Point
	Angle float64
	Shift geom.Point
	Clip  geom.Box // of a group, in the group's own coordinates

	// Class and Data let a script find the item. A script may also show an item that is Hidden.
	Class  string
	Data   []Datum
	Hidden bool
}

// An Anchor says which part of a text lies at its point.
type Anchor byte

const (
	Start Anchor = iota
	Middle
	End
)

// A Datum becomes the attribute data-Name of an SVG element.
type Datum struct{ Name, Value string }

// An Option changes a style. A nil option changes nothing.
type Option func(*Style)

// With combines options into one.
func With(options ...Option) Option {
	return func(s *Style) {
		for _, option := range options {
			if option != nil {
				option(s)
			}
		}
	}
}

// Options for text.
var (
	Centred Option = func(s *Style) { s.Anchor = Middle }
	AtEnd   Option = func(s *Style) { s.Anchor = End }
	Bold    Option = func(s *Style) { s.Bold = true }
	Italic  Option = func(s *Style) { s.Italic = true }
	Quiet          = Filled(Muted)
	// Halo clears the paper around the letters, so that they can be read over lines.
	Halo = Outlined(Paper, 5)
)

// Options for any item.
var (
	RoundCaps Option = func(s *Style) { s.RoundCaps = true }
	Crisp     Option = func(s *Style) { s.Crisp = true }
	Hidden    Option = func(s *Style) { s.Hidden = true }
)

func Filled(colour Colour) Option      { return func(s *Style) { s.Fill = colour } }
func Dashed(pattern ...float64) Option { return func(s *Style) { s.Dashes = pattern } }
func Opacity(share float64) Option     { return func(s *Style) { s.Opacity = share } }
func FillOpacity(share float64) Option { return func(s *Style) { s.FillOpacity = share } }
func Rounded(radius float64) Option    { return func(s *Style) { s.CornerRadius = radius } }
func Turned(degrees float64) Option    { return func(s *Style) { s.Angle = geom.Tenth(degrees) } }
func Shifted(by geom.Point) Option     { return func(s *Style) { s.Shift = by.Rounded() } }
func Clipped(to geom.Box) Option       { return func(s *Style) { s.Clip = to.Rounded() } }
func Class(name string) Option         { return func(s *Style) { s.Class = name } }

func Outlined(colour Colour, width float64) Option {
	return func(s *Style) { s.Stroke, s.Width = colour, geom.Tenth(width) }
}

// Pinned says that an item keeps its size when the figure is zoomed, and follows the place x.
func Pinned(x float64) Option { return Data("x", fmt.Sprint(geom.Tenth(x))) }

// Data attaches a value for the figure's script, which finds it in the element's dataset.
func Data(name, value string) Option {
	return func(s *Style) { s.Data = append(s.Data, Datum{name, value}) }
}
