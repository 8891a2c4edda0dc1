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
	"github.com/gophernb/gophernb/stdlib/internal/picture"
)

// Save writes the picture of a figure, or of anything that shows as one, to a file that ends in .svg, .png or .pdf.
// An older file stays as it is until the new one is complete. So that no failure goes unseen in a cell, it panics with the error.
//
//	plot.Save("ring.pdf", sim.Ring(3, 1, 2).Run(election.LCR))
func Save(path string, figure any) {
	data, err := Encode(figure, strings.TrimPrefix(filepath.Ext(path), "."))
	if err == nil {
		err = atomicfile.Write(path, data)
	}
	if err != nil {
		fail("cannot save %s: %w", path, err)
	}
}

// Encode returns the picture of a figure in the format "svg", "png" or "pdf". A PNG has three pixels for each of the screen's,
// but an image keeps its own. PNG and PDF have the light theme. The same figure always gives the same bytes.
func Encode(figure any, format string) ([]byte, error) {
	if format = strings.ToLower(format); format != "svg" && format != "png" && format != "pdf" {
		return nil, fmt.Errorf("the format must be svg, png or pdf, not %q", format)
	}
	b, _ := Of(figure)
	source := b[display.SVG]
	if source == "" {
		data, _ := base64.StdEncoding.DecodeString(b[display.PNG]) // What it spoils is no PNG.
		size, err := png.DecodeConfig(bytes.NewReader(data))
		if err != nil {
			return nil, fmt.Errorf("a %T has no picture", figure)
		}
		if format == "png" {
			return data, nil
		}
		source = fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d"><image width="%[1]d" height="%[2]d" href="%s"/></svg>`,
			size.Width, size.Height, dataURI(display.PNG, data))
	}
	if format == "svg" {
		return []byte(source), nil
	}
	p, err := picture.Read(source)
	switch {
	case err != nil:
		return nil, fmt.Errorf("this picture can be saved only as SVG: %w", err)
	case format == "png":
		return p.PNG()
	}
	return p.PDF()
}
