package plot

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image/png"
	"path/filepath"
	"strings"

	"github.com/gophernb/gophernb/internal/atomicfile"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/render"
	"github.com/gophernb/gophernb/stdlib/plot/internal/svgfile"
)

// Save writes the picture of a figure, or of anything that shows as one, to a file that ends in .svg, .png or .pdf.
// An older file stays as it is until the new one is complete.
// Save panics if it fails, so that no failure goes unseen in a cell. [Encode] returns an error instead.
//
//	plot.Save("ring.pdf", sim.Ring(3, 1, 2).Run(election.LCR))
func Save(path string, figure any) {
	data, err := Encode(figure, strings.TrimPrefix(filepath.Ext(path), "."))
	if err == nil {
		err = atomicfile.Write(path, data)
	}
	if err != nil {
		frame.Fail("cannot save %s: %w", path, err)
	}
}

// Encode returns the picture of a figure in the format "svg", "png" or "pdf".
// A PNG has three pixels for each of the screen's, but an image keeps its own. PNG and PDF have the light theme.
// The same figure always gives the same bytes.
func Encode(figure any, format string) ([]byte, error) {
	format = strings.ToLower(format)
	write, known := writers[format]
	if !known {
		return nil, fmt.Errorf("the format must be svg, png or pdf, not %q", format)
	}
	bundle, picture := frame.Capture(func() display.Bundle {
		bundle, _ := Of(figure)
		return bundle
	})
	var err error
	switch svg := bundle[display.SVG]; {
	case svg == "":
		// Bad base64 needs no message of its own, because the bytes are then not a whole PNG.
		data, _ := base64.StdEncoding.DecodeString(bundle[display.PNG])
		img, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			return nil, fmt.Errorf("a %T has no picture", figure)
		}
		if format == "png" {
			return data, nil
		}
		picture = &canvas.Picture{Width: float64(img.Bounds().Dx()), Height: float64(img.Bounds().Dy())}
		picture.Image(geom.Rect(0, 0, picture.Width, picture.Height), img)
	case format == "svg":
		return []byte(svg), nil
	case picture == nil:
		picture, err = svgfile.Read(svg)
	}
	var data []byte
	if err == nil {
		data, err = write(picture)
	}
	if err != nil {
		return nil, fmt.Errorf("this picture can be saved only as SVG: %w", err)
	}
	return data, nil
}

var writers = map[string]func(*canvas.Picture) ([]byte, error){
	"png": render.PNG,
	"pdf": render.PDF,
	"svg": func(p *canvas.Picture) ([]byte, error) {
		svg, err := render.SVG(p)
		return []byte(svg), err
	},
}
