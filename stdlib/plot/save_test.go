package plot

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gonum "gonum.org/v1/plot"

	"github.com/gophernb/gophernb/stdlib/display"
)

// drawnFigures has one figure of each kind that this package draws, with every kind of item among them.
func drawnFigures() map[string]any {
	many := make([]float64, 5000)
	for i := range many {
		many[i] = float64(i * i % 101)
	}
	constant := func(float64) float64 { return 1 }
	nodes := []DAGNode{{Label: "a", Detail: "1", Marked: true}, {}, {Kind: "task"}}
	return map[string]any{
		"chart":  Line([]int{1, 1e9}, []int{1, 2}).Bound("2⁻⁴⁰ √n", constant).Labels("x", "y").LogX(),
		"pixels": Scatter(many, many),
		"heat":   HeatMap([][]int{{1, 2}, {3, 4}}),
		"grid":   Grid{Rows: []string{"a"}, Columns: []string{"1"}, Cells: []Cell{{Label: "x", Hollow: true}}},
		"dag":    DAG{Nodes: nodes, Edges: []Link{{0, 1, true}, {1, 2, false}, {0, 2, false}}},
		"graph":  Graph{Nodes: []string{"a", "b"}},
		"timeline": Timeline{
			Lanes:    []string{"a", "b ↛ δ"},
			Messages: []Message{{From: 0, To: 1, Arrived: 2, Type: "M", Label: "<&>"}},
			Marks:    []Mark{{Lane: 1, Time: 3, Kind: Crash}},
		},
		"lanes": Lanes{
			Names: []string{"a"},
			Spans: []Span{{To: 2, Kind: "work", Label: "x"}, {From: 2, To: 3, Shape: Hollow}},
			Links: []Link{{To: 1}},
		},
	}
}

// The writers of PDF and SVG read one display list. So the PDF of a figure and that of its SVG file are the same.
func TestAStoredPictureConvertsToTheSamePDF(t *testing.T) {
	for name, figure := range drawnFigures() {
		bundle, _ := Of(figure)
		direct, err := Encode(figure, "pdf")
		converted, _ := Encode(SVG(bundle[display.SVG]), "pdf")
		if err != nil || !bytes.Equal(direct, converted) {
			t.Errorf("the PDFs of the %s differ: %v", name, err)
		}
	}
}

func TestEveryKindOfFigureCanBeSaved(t *testing.T) {
	figures := drawnFigures()
	figures["gonum"], figures["image"] = gonum.New(), image.NewGray16(image.Rect(0, 0, 3, 2))
	for name, figure := range figures {
		for format, start := range map[string]string{"svg": "<", "PNG": "\x89PNG", "pdf": "%PDF"} {
			data, err := Encode(figure, format)
			if err != nil || !bytes.HasPrefix(data, []byte(start)) {
				t.Errorf("%s as %s: %.10q, %v", name, format, data, err)
			}
			if format == "pdf" {
				if again, _ := Encode(figure, format); !bytes.Equal(data, again) {
					t.Errorf("two PDFs of the %s differ", name)
				}
			}
		}
	}
}

func TestPNGHasEachShapeInItsPlace(t *testing.T) {
	data, err := Encode(SVG(`<svg width="60" height="20"><rect width="60" height="20" fill="#fff"/>
		<g transform="translate(10 10)" fill="#f00">
			<path d="M5 0a5 5 0 1 0 0 .1z"/>
			<path d="M20 0h0" stroke="#00f" stroke-width="6" stroke-linecap="round"/>
			<rect x="-2" y="40" width="4" height="4" transform="rotate(-90)" fill="#000" opacity=".2"/>
			<circle r="50" display="none"/>
		</g>
		<svg x="40" width="4" height="4" viewBox="40 0 4 4"><rect width="60" height="20" fill="lime"/></svg>
	</svg>`), "png")
	if err != nil {
		t.Fatal(err)
	}
	img, _ := png.Decode(bytes.NewReader(data))
	white := [3]uint32{255, 255, 255}
	for at, want := range map[image.Point][3]uint32{
		{6, 10}: {255, 0, 0}, {10, 6}: {255, 0, 0}, {6, 5}: white, {17, 10}: white, {30, 10}: {0, 0, 255},
		{52, 10}: {204, 204, 204}, {42, 2}: {0, 255, 0}, {46, 2}: white,
	} {
		if r, g, b, _ := img.At(3*at.X, 3*at.Y).RGBA(); [3]uint32{r >> 8, g >> 8, b >> 8} != want {
			t.Errorf("the colour at %v is %v, want %v", at, img.At(3*at.X, 3*at.Y), want)
		}
	}
}

func TestNothingIsSavedWithAPartMissing(t *testing.T) {
	inSVG := func(body string) any { return SVG(`<svg width="9" height="9">` + body + "</svg>") }
	for want, figure := range map[string]any{
		"has no picture":      NewTable("a"),
		"have no '漢'":         Sequence([]int{1}).Titled("漢"),
		"<ellipse>":           inSVG("<ellipse/>"),
		"inside <text>":       inSVG("<text><tspan>a</tspan></text>"),
		"attribute clip-path": inSVG(`<g clip-path="url(#a)"/>`),
		"far beyond":          inSVG(`<path d="M0 0L9 9" transform="scale(1e6)"/>`),
		"cut short":           inSVG(`<path d="M0 0L1"/>`),
		"19200 pixels":        SVG(`<svg width="1e6" height="9"/>`),
		"nest more than":      inSVG(strings.Repeat("<g>", 1000)),
		"syntax error":        SVG(`<svg width="9" height="9"><g>`),
	} {
		if _, err := Encode(figure, "pdf"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzEncode(f *testing.F) {
	f.Add(`<path d="M1 1l2 2Q1 2 3 4a2 2 0 1 0 0 .1z" stroke="red" stroke-dasharray="1 2" transform="scale(2)"/>` +
		`<text x="1">a</text>`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, format := range []string{"png", "pdf"} {
			data, err := Encode(SVG(`<svg width="9" height="9">`+body+"</svg>"), format)
			if err == nil && len(data) == 0 {
				t.Error("neither a picture nor an error")
			}
		}
	})
}

// A long line is drawn in pieces, which must leave no gap.
func TestPNGHasAllOfALongLine(t *testing.T) {
	line := `<path fill="none" stroke="#000" stroke-width="4" d="M0 5` + strings.Repeat("h2", 100) + `"/>`
	data, err := Encode(SVG(`<svg width="200" height="10">`+line+"</svg>"), "png")
	if err != nil {
		t.Fatal(err)
	}
	pixels, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	for x := range pixels.Bounds().Dx() {
		if red, _, _, alpha := pixels.At(x, 15).RGBA(); red != 0 || alpha != 0xffff {
			t.Fatalf("there is a gap at %d", x)
		}
	}
}

func TestSaveNeverWritesIntoTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.svg")
	Save(path, Line([]int{1, 2}, []int{1, 2}))
	if err := os.Link(path, path+".old"); err != nil {
		t.Skip(err)
	}
	Save(path, Line([]int{1, 2}, []int{2, 1}))
	was, _ := os.ReadFile(path + ".old")
	if now, _ := os.ReadFile(path); string(was) == string(now) {
		t.Error("a full disk would have cost the old figure")
	}
}
