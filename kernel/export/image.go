package export

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
)

type imageType struct{ mime, ext string }

// imageTypes are in order of preference.
var imageTypes = [...]imageType{
	{display.SVG, ".svg"}, {display.PNG, ".png"}, {display.JPEG, ".jpg"}, {display.JPEG, ".jpeg"},
	{"image/gif", ".gif"}, {"image/webp", ".webp"}, {"image/avif", ".avif"}, {"image/bmp", ".bmp"},
}

type image struct {
	imageType
	data []byte
}

func (img image) uri() string {
	return string(base64.StdEncoding.AppendEncode([]byte("data:"+img.mime+";base64,"), img.data))
}

// pictureOf returns the best image in a bundle.
func pictureOf(b display.Bundle) (image, bool) {
	for _, t := range imageTypes {
		form := b[t.mime]
		// JupyterLab keeps an attached SVG in base64, and a shown one as text.
		if data, err := base64.StdEncoding.DecodeString(form); err == nil && len(data) > 0 {
			return image{t, data}, true
		} else if t.mime == display.SVG && form != "" {
			return image{t, []byte(form)}, true
		}
	}
	return image{}, false
}

// caption returns the first line of a bundle's text.
func caption(b display.Bundle) string {
	line, _, _ := strings.Cut(b[display.Text], "\n")
	return line
}

// findImage loads the attachment or local file that src names in cell c. It leaves web addresses alone.
func (o Options) findImage(nb *notebook.Notebook, c *notebook.Cell, src string, warn func(error)) (image, bool) {
	if name, ok := strings.CutPrefix(src, "attachment:"); ok {
		for _, name := range []string{unescape(name), name} {
			if img, ok := pictureOf(c.Attachment(name)); ok {
				return img, true
			}
		}
		warn(fmt.Errorf("an image is left out: its cell has no attachment %q", unescape(name)))
		return image{}, false
	}
	path := src
	if u, err := url.Parse(src); err == nil {
		path = u.Path
		if u.Scheme != "" || u.Host != "" || path == "" {
			return image{}, false
		}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(nb.Path), path)
	}
	// Going by the name keeps other files, such as keys, out of a document that will be handed on.
	err := fmt.Errorf("%s is not named like an image", path)
	for _, t := range imageTypes {
		if strings.EqualFold(filepath.Ext(path), t.ext) {
			var data []byte
			data, err = o.readFile(path)
			if err == nil {
				return image{t, data}, true
			}
		}
	}
	warn(fmt.Errorf("an image is left out: %w", err))
	return image{}, false
}

func (o Options) readFile(path string) ([]byte, error) {
	if o.ReadFile != nil {
		return o.ReadFile(path)
	}
	return notebook.ReadFile(path)
}

func unescape(address string) string {
	if plain, err := url.PathUnescape(address); err == nil {
		return plain
	}
	return address
}
