package export

import (
	"fmt"
	"slices"
	"strings"
)

// A large page is cut into pieces that a browser lays out only when they come near the screen.
const (
	partCells  = 100
	blockLines = 200
	// eagerFigures is how many figures turn interactive as a page loads. The others do so as they come near.
	eagerFigures = 24
)

// cells adds all the cells, in parts if they are many.
func (p *page) cells() {
	large := len(p.nb.Cells) > 2*partCells
	for part := range slices.Chunk(p.nb.Cells, partCells) {
		if large {
			p.printf("<div class=\"part\" style=\"contain-intrinsic-height:auto %drem\">\n", 9*len(part))
		}
		for _, c := range part {
			p.cell(c)
		}
		if large {
			p.printf("</div>\n")
		}
	}
}

// inBlocks returns the content of a pre element, whose only tags are spans, in blocks if it is long.
func inBlocks(markup string) string {
	if strings.Count(markup, "\n") < blockLines {
		return markup
	}
	var b strings.Builder
	start, end, lines, open := 0, 0, 0, 0
	for line := range strings.Lines(markup) {
		end, lines, open = end+len(line), lines+1, open+strings.Count(line, "<span")-strings.Count(line, "</span")
		if lines >= blockLines && open == 0 || end == len(markup) {
			fmt.Fprintf(&b, `<span class="block" style="contain-intrinsic-height:auto %dlh">%s</span>`,
				lines, markup[start:end])
			start, lines = end, 0
		}
	}
	return b.String()
}
