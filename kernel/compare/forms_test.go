package compare

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
)

func TestPicturesAreComparedByTheirPixels(t *testing.T) {
	forms := func(shade uint8, level png.CompressionLevel) display.Bundle {
		picture := image.NewGray(image.Rect(0, 0, 40, 40))
		picture.Pix[77] = shade
		var data bytes.Buffer
		if err := (&png.Encoder{CompressionLevel: level}).Encode(&data, picture); err != nil {
			t.Fatal(err)
		}
		encoded := base64.StdEncoding.EncodeToString(data.Bytes())
		svg := `<image href="data:image/png;base64,` + encoded + `"/>`
		page := `<img src="data:image/svg+xml;base64,` + base64.StdEncoding.EncodeToString([]byte(svg)) + `">`
		return display.Bundle{display.PNG: encoded, display.SVG: svg, display.HTML: page}
	}
	packed, unpacked, other := forms(1, png.BestCompression), forms(1, png.NoCompression), forms(2, png.BestCompression)
	for mime, form := range packed {
		if form == unpacked[mime] || !sameForm(mime, form, unpacked[mime]) || sameForm(mime, form, other[mime]) {
			t.Errorf("%s is not compared by its pixels", mime)
		}
	}
}

func TestJSONIsComparedByItsValue(t *testing.T) {
	for _, c := range []struct {
		stored, fresh string
		same          bool
	}{
		{`{"a":[1,2.5],"b":"\u003c"}`, `{"b": "<", "a": [1.0, 2.50]}`, true},
		{`"not JSON"`, `not JSON`, true},
		{`{"a":1}`, `{"a": 2}`, false},
		{`9007199254740993`, `9007199254740992`, false},
	} {
		if sameForm("application/json", c.stored, c.fresh) != c.same {
			t.Errorf("%s and %s: want same = %v", c.stored, c.fresh, c.same)
		}
	}
}
