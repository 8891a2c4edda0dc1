package canvas

import (
	"encoding/hex"
	"fmt"
	"image/color"
	"strings"

	"golang.org/x/image/colornames"
)

// A Colour is written as in CSS: #rgb, #rrggbb, #rrggbbaa or a name.
type Colour string

// The colours of the light theme. On a dark page, a figure swaps them for those in [Dark].
const (
	None  Colour = "none"
	Paper Colour = "#ffffff"
	Ink   Colour = "#1f2328"
	Muted Colour = "#59636e"
	Rule  Colour = "#aab2bb"
	Faint Colour = "#e4e8ec"
	Alarm Colour = "#c4122f"

	Blue      Colour = "#0072b2"
	Vermilion Colour = "#d55e00"
	Green     Colour = "#009e73"
	Pink      Colour = "#cc79a7"
	Sky       Colour = "#56b4e9"
	Orange    Colour = "#e69f00"
	Indigo    Colour = "#4b3a9e"
	Grey      Colour = "#8a8f98"
)

// Palette is Okabe and Ito's, which people with each kind of colour blindness can tell apart.
// Indigo and grey stand in for its yellow and black, which vanish on one of the two papers.
var Palette = [...]Colour{Blue, Vermilion, Green, Pink, Sky, Orange, Indigo, Grey}

// Tints are pale colours to write on. Each has a dark form of its own, because a colour of the palette
// would turn grey if it were thinned on dark paper.
const (
	SkyTint       Colour = "#cce8f8"
	GreyTint      Colour = "#dcdde0"
	GreenTint     Colour = "#b3e2d5"
	PinkTint      Colour = "#f0d7e5"
	IndigoTint    Colour = "#c9c4e2"
	VermilionTint Colour = "#f2cfb3"
	GoldTint      Colour = "#f2cd7a"
)

// Dark maps the colours of the light theme to those of the dark theme, where the two differ.
var Dark = map[Colour]Colour{
	Paper: "#111111", Ink: "#e6e9ec", Muted: "#a3abb4", Rule: "#5a626b", Faint: "#2a2e33", Alarm: "#ff6b7d",
	Blue: "#3b97dd", Vermilion: "#e2661a", Pink: "#f5bcdc", Sky: "#a5dbfa", Orange: "#f7cb45", Indigo: "#8f7cf0",
	SkyTint: "#14507f", GreyTint: "#3d3d3d", GreenTint: "#11573a", PinkTint: "#742c56", IndigoTint: "#4a3596",
	VermilionTint: "#7a3210", GoldTint: "#75620f",
}

// ColourOf writes c in hexadecimal.
func ColourOf(c color.Color) Colour {
	n := color.NRGBAModel.Convert(c).(color.NRGBA)
	if n.A == 255 {
		return Colour(fmt.Sprintf("#%02x%02x%02x", n.R, n.G, n.B))
	}
	return Colour(fmt.Sprintf("#%02x%02x%02x%02x", n.R, n.G, n.B, n.A))
}

// Parse returns the components of c, and whether c is a colour at all.
func (c Colour) Parse() (color.NRGBA, bool) {
	digits, isHex := strings.CutPrefix(strings.ToLower(string(c)), "#")
	if !isHex {
		named, known := colornames.Map[digits]
		return color.NRGBA(named), known || digits == "none" || digits == "transparent"
	}
	if len(digits) == len("rgb") {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	if len(digits) == len("rrggbb") {
		digits += "ff"
	}
	parts, err := hex.DecodeString(digits)
	if err != nil || len(parts) != 4 {
		return color.NRGBA{}, false
	}
	return color.NRGBA{R: parts[0], G: parts[1], B: parts[2], A: parts[3]}, true
}

// RGBA implements [color.Color].
func (c Colour) RGBA() (r, g, b, a uint32) {
	parsed, _ := c.Parse()
	return parsed.RGBA()
}
