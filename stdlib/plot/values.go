package plot

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"strconv"

	"gonum.org/v1/gonum/mat"
	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/gophernb/gophernb/stdlib/display"
)

// Markdown shows source as Markdown.
func Markdown(source string) display.Bundle {
	return display.Bundle{display.Markdown: source, display.Text: source}
}

// HTML shows source as HTML, unescaped.
func HTML(source string) display.Bundle {
	return display.Bundle{display.HTML: source, display.Text: source}
}

// SVG shows an SVG document.
func SVG(source string) display.Bundle {
	return display.Bundle{display.SVG: source, display.Text: "SVG image"}
}

// Image shows img as a PNG.
func Image(img image.Image) display.Bundle {
	size := img.Bounds().Size()
	b := display.Bundle{display.Text: fmt.Sprintf("image of %d × %d pixels", size.X, size.Y)}
	if !img.Bounds().Empty() {
		b[display.PNG] = base64.StdEncoding.EncodeToString(encodePNG(img))
	}
	return b
}

// Gonum shows a plot that was built with gonum/plot, in its own colours.
func Gonum(p *gonum.Plot) display.Bundle {
	const pointsPerPixel = 0.75
	canvas := vgsvg.New(vg.Points(chartWidth*pointsPerPixel), vg.Points(chartHeight*pointsPerPixel))
	p.Draw(draw.New(canvas))
	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out) // a Buffer takes every write
	picture, text := oneLine(out.String()), sentences("plot", oneLine(p.Title.Text))
	return display.Bundle{display.SVG: picture, display.HTML: imgElement(picture, chartWidth, chartHeight, text), display.Text: text}
}

// matrixBundle shows m as a table: all of a small matrix, and the corners of a large one.
func matrixBundle(m mat.Matrix) display.Bundle {
	rows, columns := m.Dims()
	s := sheet{title: fmt.Sprintf("%d × %d matrix", rows, columns)}
	for _, i := range ends(rows, 16) {
		var row []string
		for _, j := range ends(columns, 12) {
			switch {
			case i == gapIndex:
				row = append(row, "⋮")
			case j == gapIndex:
				row = append(row, "⋯")
			case i == headingIndex && j == headingIndex:
				row = append(row, "")
			case i == headingIndex || j == headingIndex:
				row = append(row, "["+strconv.Itoa(max(i, j))+"]")
			default:
				row = append(row, number(m.At(i, j)))
			}
		}
		s.cells = append(s.cells, row)
	}
	for range s.cells[0] {
		s.flushRight = append(s.flushRight, true)
	}
	return s.bundle()
}

const headingIndex, gapIndex = -1, -2

// ends returns headingIndex, then at most so many of the indexes below n, with gapIndex for those left out.
func ends(n, most int) []int {
	indexes := []int{headingIndex}
	for i := 0; i < n; i++ {
		if n > most && i == most/2 {
			indexes, i = append(indexes, gapIndex), n-most/2
		}
		indexes = append(indexes, i)
	}
	return indexes
}
