package plot

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"

	"github.com/go-echarts/go-echarts/v2/components"
	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/internal/chart"
	"github.com/gophernb/gophernb/stdlib/plot/internal/frame"
	"github.com/gophernb/gophernb/stdlib/plot/internal/render"
	"github.com/gophernb/gophernb/stdlib/plot/internal/userchart"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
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
		var encoded bytes.Buffer
		if err := png.Encode(&encoded, img); err != nil {
			frame.Fail("cannot show the image: %w", err)
		}
		b[display.PNG] = base64.StdEncoding.EncodeToString(encoded.Bytes())
	}
	return b
}

// Gonum shows a plot that was built with gonum/plot, in its own colours.
func Gonum(p *gonum.Plot) display.Bundle {
	surface := vgsvg.New(vg.Points(chart.Width*render.PointsPerPixel), vg.Points(chart.Height*render.PointsPerPixel))
	p.Draw(draw.New(surface))
	var out bytes.Buffer
	_, _ = surface.WriteTo(&out) // Writing to a Buffer cannot fail.
	svg, text := words.OneLine(out.String()), words.Sentences("plot", words.OneLine(p.Title.Text))
	page := frame.Scrolling(frame.ImgElement(svg, chart.Width, chart.Height, text))
	return display.Bundle{display.SVG: svg, display.HTML: page, display.Text: text}
}

// A GoEChart is any chart of the package github.com/go-echarts/go-echarts/v2/charts.
type GoEChart interface {
	components.Charter
	JSON() map[string]any
}

// ECharts shows a chart that was built with go-echarts. Where its script cannot run,
// a plain chart of the same values stands in. It panics if the chart needs an extension of ECharts.
func ECharts(chart GoEChart) display.Bundle {
	chart.Validate()
	return userchart.Figure(chart, chart.JSON()).Bundle()
}
