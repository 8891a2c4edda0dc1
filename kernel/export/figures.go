package export

import (
	"encoding/base64"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/gophernb/gophernb/stdlib/display"
)

// figureClass marks the element that package plot makes for a figure. It holds a still picture, and may hold a script
// that replaces the picture with a live figure. One output may have several figures, with tables and text among them.
const figureClass = "gophernb-figure"

func countFigures(b display.Bundle) int { return strings.Count(b[display.HTML], `class="`+figureClass) }

// figuresIn returns the figures at or under n.
func figuresIn(n *html.Node) (figures []*html.Node) {
	for _, a := range n.Attr {
		if a.Key == "class" && slices.Contains(strings.Fields(a.Val), figureClass) {
			return []*html.Node{n}
		}
	}
	for child := range n.ChildNodes() {
		figures = append(figures, figuresIn(child)...)
	}
	return figures
}

// firstUnder returns the first element of a kind under n, or nil.
func firstUnder(n *html.Node, kind atom.Atom) *html.Node {
	for d := range n.Descendants() {
		if d.DataAtom == kind {
			return d
		}
	}
	return nil
}

// addPaperCopies puts a copy of its still picture after each live figure. The copy is printed in the figure's place,
// because a script gets no chance to fit a figure to the paper. Everything around the figures is printed as it is.
func addPaperCopies(root *html.Node) *html.Node {
	for _, figure := range figuresIn(root) {
		still := firstUnder(figure, atom.Img)
		if still == nil || firstUnder(figure, atom.Script) == nil {
			continue
		}
		holder := &html.Node{Type: html.ElementNode, Data: "div"}
		attribute(holder, "class").Val = "on-paper"
		holder.AppendChild(&html.Node{Type: html.ElementNode, Data: "img", Attr: still.Attr})
		figure.Parent.InsertBefore(holder, figure.NextSibling)
	}
	return root
}

// isComposite reports whether an output has a figure and more besides, as a counterexample has its table of steps.
// The picture in the bundle of such an output shows only one figure.
func isComposite(b display.Bundle) bool {
	figures := countFigures(b)
	hasText := strings.Contains(b[display.HTML], "</table>") || strings.Contains(b[display.HTML], "</pre>")
	return figures > 1 || figures == 1 && hasText
}

// stillOf returns the still picture of a figure, and its description.
func stillOf(figure *html.Node) (picture image, description string, ok bool) {
	img := firstUnder(figure, atom.Img)
	if img == nil {
		return image{}, "", false
	}
	encoded, isSVG := strings.CutPrefix(attribute(img, "src").Val, "data:"+display.SVG+";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	return image{imageType{display.SVG, ".svg"}, data}, attribute(img, "alt").Val, isSVG && err == nil
}
