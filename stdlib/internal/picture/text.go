package picture

import (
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
)

// A text is a line that starts at the origin of its matrix.
type text struct {
	content string
	face    *face
	size    float64
	matrix  gg.Matrix
}

// A face is a font that gonum/plot links anyway. Liberation Sans has the widths of Helvetica and Arial.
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

func faceOf(style map[string]string) *face {
	switch family := strings.ToLower(style["font-family"]); {
	case style["font-weight"] == "bold":
		return sansBold
	case style["font-style"] == "italic":
		return sansItalic
	case strings.Contains(family, "serif") && !strings.Contains(family, "sans"):
		return serif
	}
	return sans
}

func (r *reader) text(s state, content string) {
	t := &text{face: faceOf(s.style), size: r.length(s.style["font-size"])}
	t.content = strings.ReplaceAll(content, "↛", "−/→") // Of a one-way partition; the fonts lack it.
	outline, width, whole := r.glyphs(t)
	shift := map[string]float64{"middle": width / 2, "end": width}[s.style["text-anchor"]]
	s.matrix = s.matrix.Translate(r.length(s.own["x"])-shift, r.length(s.own["y"]))
	t.matrix = s.matrix

	// The stroke of a figure's text is a halo, behind the letters.
	r.paint(s, outline)
	halo := &r.shapes[len(r.shapes)-1]
	letters := shape{outline: halo.outline, fill: halo.fill, clip: halo.clip}
	if halo.fill = (color.NRGBA{}); whole {
		letters.text = t
	}
	r.shapes = append(r.shapes, letters)
}

// glyphs returns the outline of a text and its width. Whole says that the font has each character as it stands.
func (r *reader) glyphs(t *text) (outline path, width float64, whole bool) {
	f, _ := t.face.font() // It is built in.
	var buffer sfnt.Buffer
	em := fixed.I(int(f.UnitsPerEm()))
	whole = true
	for _, c := range t.content {
		size, rise := t.size, 0.0
		index, _ := f.GlyphIndex(&buffer, c)
		if plain := strings.IndexRune("⁰⁴⁵⁶⁷⁸⁹⁻", c); index == 0 && plain >= 0 {
			index, _ = f.GlyphIndex(&buffer, rune("0456789-"[plain/len("⁰")]))
			size, rise, whole = 0.6*size, 0.28*size, false
		}
		advance, _ := f.GlyphAdvance(&buffer, index, em, font.HintingNone)
		segments, err := f.LoadGlyph(&buffer, index, em, nil)
		if index == 0 || err != nil {
			r.fail("the built-in fonts, which are for Latin, Greek and Cyrillic, have no %q", c)
		}
		scale := size / float64(em)
		at := func(p fixed.Point26_6) point { return complex(width+scale*float64(p.X), scale*float64(p.Y)-rise) }
		for _, s := range segments {
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				outline = outline.with('M', at(s.Args[0]))
			case sfnt.SegmentOpLineTo:
				outline = outline.with('L', at(s.Args[0]))
			default: // TrueType has no cubic curves.
				outline = outline.quadratic(at(s.Args[0]), at(s.Args[1]))
			}
		}
		width += scale * float64(advance)
	}
	return outline, width, whole
}
