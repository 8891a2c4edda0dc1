package render

import (
	"fmt"
	"image/color"
	"strings"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansitalic"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-fonts/liberation/liberationserifregular"
	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// A text is a line that starts at the origin of its matrix.
type text struct {
	content string
	face    *face
	size    float64
	matrix  gg.Matrix
}

// A face is one of the fonts that gonum/plot links anyway. Liberation Sans has the widths of Helvetica and Arial.
type face struct {
	name string
	file []byte
	font func() (*sfnt.Font, error)
}

func newFace(name string, file []byte) *face {
	return &face{name, file, sync.OnceValues(func() (*sfnt.Font, error) { return sfnt.Parse(file) })}
}

var (
	sans       = newFace("sans", liberationsansregular.TTF)
	sansBold   = newFace("sans-bold", liberationsansbold.TTF)
	sansItalic = newFace("sans-italic", liberationsansitalic.TTF)
	serif      = newFace("serif", liberationserifregular.TTF)
)

func faceOf(s canvas.Style) *face {
	switch {
	case s.Bold:
		return sansBold
	case s.Italic:
		return sansItalic
	case s.Serif:
		return serif
	}
	return sans
}

// text adds two marks with one outline: the halo, and the letters over it.
func (f *flattener) text(shape canvas.Text, s canvas.Style, in inherited) error {
	content := words.Sentences(shape.Content)         // A browser, too, shows several spaces as one.
	content = strings.ReplaceAll(content, "↛", "−/→") // The fonts lack the sign of a one-way partition.
	t := &text{content: content, face: faceOf(s), size: shape.Size}
	line, err := t.typeset()
	if err != nil {
		return err
	}
	shift := [...]float64{canvas.Start: 0, canvas.Middle: line.width / 2, canvas.End: line.width}[in.anchor]
	in.matrix = in.matrix.Translate(shape.At.X-shift, shape.At.Y)
	t.matrix = in.matrix
	if err := f.paint(line.outline, s, in); err != nil {
		return err
	}
	halo := &f.marks[len(f.marks)-1]
	letters := mark{outline: halo.outline, fill: halo.fill, clip: halo.clip}
	halo.fill = color.NRGBA{}
	if !line.improvised {
		letters.text = t
	}
	f.marks = append(f.marks, letters)
	return nil
}

// A line is the glyphs of a text, side by side.
type line struct {
	outline geom.Path
	width   float64
	// improvised says that the font lacks a raised digit, and that a small plain digit stands in.
	improvised bool
}

func (t *text) typeset() (l line, err error) {
	f, err := t.face.font()
	if err != nil {
		return l, err
	}
	var buffer sfnt.Buffer
	em := fixed.I(int(f.UnitsPerEm()))
	for _, c := range t.content {
		size, rise := t.size, 0.0
		index, _ := f.GlyphIndex(&buffer, c)
		if raised := strings.IndexRune("⁰⁴⁵⁶⁷⁸⁹⁻", c); index == 0 && raised >= 0 {
			index, _ = f.GlyphIndex(&buffer, rune("0456789-"[raised/len("⁰")]))
			size, rise, l.improvised = 0.6*size, 0.28*size, true
		}
		advance, _ := f.GlyphAdvance(&buffer, index, em, font.HintingNone)
		segments, err := f.LoadGlyph(&buffer, index, em, nil)
		if index == 0 || err != nil {
			return l, fmt.Errorf("the built-in fonts, which are for Latin, Greek and Cyrillic, have no %q", c)
		}
		zoom := size / float64(em)
		at := func(p fixed.Point26_6) geom.Point { return geom.Pt(l.width+zoom*float64(p.X), zoom*float64(p.Y)-rise) }
		for _, s := range segments {
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				l.outline = l.outline.MoveTo(at(s.Args[0]))
			case sfnt.SegmentOpLineTo:
				l.outline = l.outline.LineTo(at(s.Args[0]))
			default: // TrueType has no cubic curves.
				l.outline = l.outline.QuadraticTo(at(s.Args[0]), at(s.Args[1]))
			}
		}
		l.width += zoom * float64(advance)
	}
	return l, nil
}
