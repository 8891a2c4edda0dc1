package compare

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gophernb/gophernb/kernel"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
)

// sameForm reports whether two versions of one form of a display show the same.
// The bytes of a PNG depend on the release of Go that compressed it, so its pixels are compared.
func sameForm(mime, was, now string) bool {
	plain := func(form string) string {
		if kernel.IsJSON(mime) {
			return canonicalJSON(form)
		}
		if mime == display.PNG {
			form = "data:" + mime + ";base64," + form
		}
		return byPixels(echarts.WithoutCDN(form))
	}
	return was == now || plain(was) == plain(now)
}

// canonicalJSON returns a text that does not depend on the spacing, the order of keys or the spelling of fractions,
// all of which change when a notebook is saved. Text that is not JSON is saved as a string.
func canonicalJSON(text string) string {
	value := jsontext.Value(text)
	if value.Canonicalize(jsontext.CanonicalizeRawInts(false)) != nil { // A large integer must keep all its digits.
		value, _ = jsontext.AppendQuote(nil, text) // Invalid UTF-8 is replaced, as in the file.
	}
	return string(value)
}

var pictureRE = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`data:image/(png|svg\+xml);base64,([A-Za-z0-9+/=\n]+)`)
})

// byPixels replaces each PNG in the text, or in an SVG in it, with a hash of its pixels.
func byPixels(text string) string {
	return pictureRE().ReplaceAllStringFunc(text, func(uri string) string {
		parts := pictureRE().FindStringSubmatch(uri)
		data, err := base64.StdEncoding.DecodeString(parts[2])
		if err != nil {
			return uri
		}
		if parts[1] != "png" {
			return byPixels(string(data))
		}
		const maxPixels = 1 << 26
		size, err := png.DecodeConfig(bytes.NewReader(data))
		if err != nil || int64(size.Width)*int64(size.Height) > maxPixels {
			return uri
		}
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			return uri
		}
		pixels := image.NewNRGBA64(picture.Bounds())
		draw.Draw(pixels, pixels.Rect, picture, image.Point{}, draw.Src)
		return fmt.Sprintf("%v %x", pixels.Rect, sha256.Sum256(pixels.Pix))
	})
}
