package render

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"strconv"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/draw"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
)

// PointsPerPixel converts the pixels of a picture to the points of print.
const PointsPerPixel = 0.75

// A document is a PDF whose unit is the picture's pixel.
type document struct {
	*fpdf.Fpdf
	height float64 // of the page, in points
	faces  map[*face]bool
}

// CubicTo makes a document a [pen].
func (d document) CubicTo(x1, y1, x2, y2, x, y float64) { d.CurveBezierCubicTo(x1, y1, x2, y2, x, y) }

// PDF returns the picture as one page of its own size, with curves for shapes and real text in embedded fonts.
func PDF(p *canvas.Picture) ([]byte, error) {
	marks, err := flatten(p)
	if err != nil {
		return nil, err
	}
	size := fpdf.SizeType{Wd: p.Width * PointsPerPixel, Ht: p.Height * PointsPerPixel}
	d := document{fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size}), size.Ht, map[*face]bool{}}
	// A fixed order and fixed dates make the same figure give the same bytes.
	d.SetCatalogSort(true)
	d.SetCreationDate(time.Unix(0, 0).UTC())
	d.SetModificationDate(time.Unix(0, 0).UTC())
	d.SetProducer("gophernb", false)
	d.AddPage()
	d.SetLineJoinStyle("round")
	d.TransformBegin()
	d.TransformScaleXY(100*PointsPerPixel, 0, 0)
	for i, m := range marks {
		interrupt.Check()
		if m.clip.W > 0 {
			d.ClipRect(m.clip.X, m.clip.Y, m.clip.W, m.clip.H, false)
		}
		if m.image.Pixels != nil {
			d.image(strconv.Itoa(i), m.image)
		} else if len(m.outline) > 0 {
			d.fill(m)
			d.stroke(m)
		}
		if m.clip.W > 0 {
			d.ClipEnd()
		}
	}
	d.TransformEnd()
	var out bytes.Buffer
	err = d.Output(&out)
	return out.Bytes(), err
}

func (d document) use(c color.NRGBA, set func(r, g, b int)) {
	set(int(c.R), int(c.G), int(c.B))
	d.SetAlpha(float64(c.A)/255, "Normal")
}

func (d document) fill(m mark) {
	if m.fill.A == 0 {
		return
	}
	d.use(m.fill, d.SetFillColor)
	if m.text != nil {
		d.use(m.fill, d.SetTextColor)
		d.text(m.text)
		return
	}
	trace(m.outline, d)
	d.DrawPath("F")
}

func (d document) stroke(m mark) {
	if m.stroke.A == 0 {
		return
	}
	caps := "butt"
	if m.roundCaps {
		caps = "round"
	}
	d.use(m.stroke, d.SetDrawColor)
	d.SetLineWidth(m.width)
	d.SetDashPattern(m.dashes, 0)
	d.SetLineCapStyle(caps)
	trace(m.outline, d)
	d.DrawPath("D")
}

func (d document) text(t *text) {
	if !d.faces[t.face] {
		d.faces[t.face] = true
		d.AddUTF8FontFromBytes(t.face.name, "", bytes.Clone(t.face.file)) // Fpdf changes the bytes that it is given.
	}
	d.TransformBegin()
	d.SetFont(t.face.name, "", t.size)
	// In a PDF, y points up from the foot of the page.
	m := t.matrix
	d.Transform(fpdf.TransformMatrix{A: m.XX, B: -m.YX, C: -m.XY, D: m.YY, E: m.X0, F: d.height - m.Y0})
	d.Text(0, d.height, t.content)
	d.TransformEnd()
}

func (d document) image(name string, img canvas.Image) {
	// Fpdf takes neither 16 bits nor a palette with shades of transparency, so the image is converted.
	plain := image.NewNRGBA(img.Pixels.Bounds())
	draw.Copy(plain, plain.Rect.Min, img.Pixels, plain.Rect, draw.Src, nil)
	var data bytes.Buffer
	d.SetError(png.Encode(&data, plain))
	options := fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	d.RegisterImageOptionsReader(name, options, &data)
	d.SetAlpha(1, "Normal")
	d.ImageOptions(name, img.Box.X, img.Box.Y, img.Box.W, img.Box.H, false, options, 0, "")
}
