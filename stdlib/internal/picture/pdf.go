package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/draw"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// A document is a PDF whose unit is the picture's pixel.
type document struct {
	*fpdf.Fpdf
	height float64
	faces  map[*face]bool
}

// CubicTo makes a document a [pen].
func (d document) CubicTo(x1, y1, x2, y2, x, y float64) { d.CurveBezierCubicTo(x1, y1, x2, y2, x, y) }

// PDF returns the picture as one page of its own size, with curves for shapes and real text in embedded fonts.
func (p *Picture) PDF() ([]byte, error) {
	const pointsPerPixel = 0.75
	height := p.height * pointsPerPixel
	d := document{fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: p.width * pointsPerPixel, Ht: height}}), height, map[*face]bool{}}
	// The same figure gives the same bytes.
	d.SetCatalogSort(true)
	d.SetCreationDate(time.Unix(0, 0).UTC())
	d.SetModificationDate(time.Unix(0, 0).UTC())
	d.SetProducer("gophernb", false)
	d.AddPage()
	d.SetLineJoinStyle("round")
	d.TransformBegin()
	d.TransformScaleXY(100*pointsPerPixel, 0, 0)
	for i, s := range p.shapes {
		interrupt.Check()
		if s.clip.w > 0 {
			d.ClipRect(s.clip.x, s.clip.y, s.clip.w, s.clip.h, false)
		}
		if s.image != nil {
			d.image(fmt.Sprint(i), s)
		} else {
			d.shape(s)
		}
		if s.clip.w > 0 {
			d.ClipEnd()
		}
	}
	d.TransformEnd()
	var out bytes.Buffer
	err := d.Output(&out)
	return out.Bytes(), err
}

func (d document) use(c color.NRGBA, set func(r, g, b int)) {
	set(int(c.R), int(c.G), int(c.B))
	d.SetAlpha(float64(c.A)/255, "Normal")
}

func (d document) shape(s shape) {
	if len(s.outline) == 0 {
		return
	}
	if s.fill.A > 0 {
		if d.use(s.fill, d.SetFillColor); s.text != nil {
			d.use(s.fill, d.SetTextColor)
			d.text(s.text)
		} else {
			s.outline.trace(d)
			d.DrawPath("F")
		}
	}
	if s.stroke.A > 0 {
		d.use(s.stroke, d.SetDrawColor)
		d.SetLineWidth(s.width)
		d.SetDashPattern(s.dashes, 0)
		d.SetLineCapStyle(map[bool]string{false: "butt", true: "round"}[s.roundCaps])
		s.outline.trace(d)
		d.DrawPath("D")
	}
}

func (d document) text(t *text) {
	if !d.faces[t.face] {
		d.faces[t.face] = true
		d.AddUTF8FontFromBytes(t.face.name, "", bytes.Clone(t.face.file)) // It writes to what it is given.
	}
	d.TransformBegin()
	d.SetFont(t.face.name, "", t.size)
	// In a PDF, y points up from the foot of the page.
	m := t.matrix
	d.Transform(fpdf.TransformMatrix{A: m.XX, B: -m.YX, C: -m.XY, D: m.YY, E: m.X0, F: d.height - m.Y0})
	d.Text(0, d.height, t.content)
	d.TransformEnd()
}

func (d document) image(name string, s shape) {
	// Fpdf takes neither 16 bits nor a palette with shades of transparency.
	plain := image.NewNRGBA(s.image.Bounds())
	draw.Copy(plain, plain.Rect.Min, s.image, plain.Rect, draw.Src, nil)
	var data bytes.Buffer
	d.SetError(png.Encode(&data, plain))
	options := fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	d.RegisterImageOptionsReader(name, options, &data)
	d.SetAlpha(1, "Normal")
	d.ImageOptions(name, s.at.x, s.at.y, s.at.w, s.at.h, false, options, 0, "")
}
