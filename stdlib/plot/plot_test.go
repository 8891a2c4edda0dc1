package plot

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
	"gonum.org/v1/gonum/mat"
	gonum "gonum.org/v1/plot"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot/echarts"
)

var notANumber = regexp.MustCompile(`NaN|Inf|%!`)

// texts checks that a bundle's picture is well-formed and has only proper numbers, and returns its texts.
func texts(t *testing.T, b display.Bundle) []string {
	t.Helper()
	var found []string
	inText := false
	for d := xml.NewDecoder(strings.NewReader(b[display.SVG])); ; {
		token, err := d.Token()
		if err == io.EOF {
			return found
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			inText = token.Name.Local == "text"
			for _, a := range token.Attr {
				if a.Name.Local != "href" && notANumber.MatchString(a.Value) {
					t.Fatalf("<%s %s=%.80q>", token.Name.Local, a.Name.Local, a.Value)
				}
			}
		case xml.CharData:
			if inText {
				found = append(found, string(token))
			}
		}
	}
}

func wantTexts(t *testing.T, d display.Displayer, want ...string) {
	t.Helper()
	got := texts(t, d.Display())
	for _, text := range want {
		if !slices.Contains(got, text) {
			t.Errorf("no text %q in %q", text, got)
		}
	}
}

func userBars(text string) *charts.Bar {
	bar := charts.NewBar()
	bar.SetGlobalOptions(charts.WithTitleOpts(opts.Title{Title: text}))
	return bar.SetXAxis([]string{text, "b"}).AddSeries(text, []opts.BarData{{Value: 31}, {Value: 47}})
}

// everyFigure has text wherever a user can put some.
func everyFigure(text string) map[string]any {
	run := Timeline{
		Title: text, Lanes: []string{text, "b"}, TimeLabel: text, Note: text,
		Messages:   []Message{{From: 0, To: 1, Arrived: 2, Type: text, Label: text}},
		States:     []State{{Label: text}},
		Holds:      []Hold{{Lane: 1, From: 2, To: 6, Type: text, Label: text}},
		Marks:      []Mark{{Lane: 1, Time: 6, Kind: Decision, Label: text}},
		Partitions: []Partition{{From: 1, To: 2, Groups: []int{1, 2}}},
		Milestones: []Milestone{{Time: 1, Label: text}},
		Remarks:    []string{text, ""},
		Cuts:       []Cut{{Label: text, Times: []int64{1, 3}}},
	}
	line := Line([]int{1, 2}, []float64{3, 4}).Named(text).Titled(text).Labels(text, text)
	return map[string]any{
		"timeline": run,
		"graph":    Graph{Title: text, Nodes: run.Lanes, Edges: []Edge{{0, 1}}, Run: &run},
		"line":     line.Bound(text, math.Sqrt),
		"bars":     Bar([]string{text}, []int{1}).Titled(text),
		"heat":     HeatMap([][]int{{1}}).Titled(text).Labels(text, text).Names([]string{text}, []string{text}),
		"echarts":  userBars(text),
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `</script><!--<b a='"&lt;%d ]]>`
	for name, figure := range everyFigure(text + "\x00\x1b\xff") {
		b, _ := Of(figure)
		if got := texts(t, b); !slices.Contains(got, text+"  \ufffd") {
			t.Errorf("%s: the text is not in %q", name, got)
		}
		tags := regexp.MustCompile(`</?[\w!]+`).FindAllString(b[display.HTML], -1)
		want := []string{"<div", "<div", "<img", "<script", "</script", "</div", "</div"}
		if !slices.Equal(tags, want) {
			t.Errorf("%s: the HTML has the tags %q", name, tags)
		}
		if strings.Contains(b[display.Text], "\x1b") {
			t.Errorf("%s: the plain text has an escape character", name)
		}
	}
}

func TestSameFigureSameBytes(t *testing.T) {
	again := everyFigure("x")
	for name, figure := range everyFigure("x") {
		a, _ := Of(figure)
		b, _ := Of(again[name])
		if !maps.Equal(a, b) {
			t.Errorf("%s differs", name)
		}
		if strings.Contains(a[display.SVG], " id=") {
			t.Errorf("%s has an id, which a second copy on the page would share", name)
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(a[display.SVG]))
		if !strings.Contains(a[display.HTML], encoded) || a[display.Text] == "" {
			t.Errorf("%s lacks a form", name)
		}
		if want := name != "timeline" && name != "graph"; echarts.UsedBy(a[display.HTML]) != want {
			t.Errorf("%s: UsedBy is not %v", name, want)
		}
	}
}

func TestCDNSetting(t *testing.T) {
	for setting, want := range map[string]bool{"": true, "off": false} {
		t.Setenv("GOPHERNB_CDN", setting)
		page := Sequence([]int{1, 2}).Display()[display.HTML]
		if strings.Contains(page, "https://") != want || !strings.Contains(page, echarts.Integrity) {
			t.Errorf("with %q, the use of a CDN is not %v, or the hash is missing", setting, want)
		}
	}
}

func TestOf(t *testing.T) {
	plain := []any{nil, 1, "s", []int{1}, (*mat.Dense)(nil), (*Table)(nil), image.Rect(0, 0, 1, 1), image.Black}
	for _, value := range plain {
		if _, ok := Of(value); ok {
			t.Errorf("Of(%#v) has a picture", value)
		}
	}

	img := image.NewGray(image.Rect(0, 0, 3, 2))
	img.SetGray(2, 1, color.Gray{77})
	b, _ := Of(img)
	decoded, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(b[display.PNG])))
	if err != nil || decoded.At(2, 1) != (color.Gray{77}) {
		t.Errorf("the image did not come back: %v", err)
	}

	p := gonum.New()
	p.Title.Text = "a <b>"
	b, _ = Of(p)
	wantTexts(t, b, "a <b>")

	b, _ = Of(userBars("mine"))
	wantTexts(t, b, "mine", "b", "31", "47")
	b, _ = Of(charts.NewPie().AddSeries("", []opts.PieData{{Name: "slice", Value: 61}}))
	wantTexts(t, b, "slice", "61")

	b, _ = Of(mat.NewDense(2, 2, []float64{1, 2.5, -3, 4}).T())
	if want := "2 × 2 matrix\n     [0]  [1]\n[0]    1   -3\n[1]  2.5    4"; b[display.Text] != want {
		t.Errorf("got\n%s\nwant\n%s", b[display.Text], want)
	}
	b, _ = Of(mat.NewDiagDense(100000, nil))
	if text := b[display.Text]; len(text) > 3000 || !strings.Contains(text, "[99999]") {
		t.Errorf("a large matrix shows as\n%s", text)
	}
}

// wantPanic checks that draw panics with an error of this package that contains want.
func wantPanic(t *testing.T, want string, draw func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := fmt.Sprint(recover()); !strings.HasPrefix(got, "plot: ") || !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}()
	draw()
}

func TestBadDataIsNamed(t *testing.T) {
	one := []float64{1}
	nan := []opts.BarData{{Value: math.NaN()}}
	wantPanic(t, "series 1 has 3 x values but 2 y values", func() { Line([]int{1, 2, 3}, []float64{1, 2}) })
	wantPanic(t, "series 1 has 0 x values but 1 y value", func() { Scatter([]int(nil), one) })
	wantPanic(t, "1 label but 2 values", func() { Bar(one, []int{1, 2}) })
	wantPanic(t, `"s" has 1 y value, but 0 in Low`, func() { NewChart(Series{Name: "s", Y: one, High: one}) })
	wantPanic(t, "not -1", func() { NewHistogram(nil, -1) })
	wantPanic(t, "row 0 of the table has 1 cell", func() { NewTable("a", "b").Add(1) })
	wantPanic(t, "needs echarts-wordcloud", func() { ECharts(charts.NewWordCloud().AddSeries("", nil)) })
	wantPanic(t, "needs echarts-gl", func() { ECharts(charts.NewBar3D()) })
	wantPanic(t, "unsupported value: NaN", func() { ECharts(charts.NewBar().AddSeries("", nan)) })

	lanes := []string{"a", "b"}
	for want, figure := range map[string]display.Displayer{
		"3,000 bars":                        Bar(make([]int, 3000), make([]int, 3000)),
		"names cannot be logarithmic":       Bar(lanes, []int{1, 2}).LogX(),
		"row 1 of the heat map has 1 value": HeatMap([][]int{{1, 2}, {3}}),
		"message 0 is on lane 2":            Timeline{Lanes: lanes, Messages: []Message{{To: 2}}},
		"state 0 is on lane -1":             Timeline{Lanes: lanes, States: []State{{Lane: Elsewhere}}},
		"hold 0 ends at time 1, before":     Timeline{Lanes: lanes, Holds: []Hold{{From: 2, To: 1}}},
		"partition 0 has 0 group numbers":   Timeline{Lanes: lanes, Partitions: []Partition{{}}},
		"1 remark for 2 lanes":              Timeline{Lanes: lanes, Remarks: []string{""}},
		"cut 0 has 0 times for 2 lanes":     Timeline{Lanes: lanes, Cuts: []Cut{{}}},
		"edge 0 links nodes 0 and 5":        Graph{Nodes: lanes, Edges: []Edge{{0, 5}}},
		"its run has 0 lanes":               Graph{Nodes: lanes, Run: &Timeline{}},
		"time 0 to 0, not 9":                Graph{Nodes: lanes, Run: &Timeline{Lanes: lanes}}.At(9),
	} {
		wantPanic(t, want, func() { figure.Display() })
	}
}
