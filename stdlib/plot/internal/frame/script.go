package frame

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot/echarts"
)

var (
	//go:embed figure.js
	figureScript string
	//go:embed zoom.js
	zoomScript string
	//go:embed echarts.js
	echartsScript string
)

// scriptElement returns the element that makes the figure interactive, or "" if the figure has no script.
// Data enter it only as JSON, in which "<" is escaped.
func (f *Figure) scriptElement() string {
	if f.Script == "" {
		return ""
	}
	code := figureScript + f.Script
	settings := map[string]any{"data": f.Data}
	if f.Zoom {
		code += zoomScript
	}
	if f.ECharts {
		code += echartsScript
		settings["library"] = map[string]string{
			"version": echarts.Version, "file": echarts.File, "integrity": echarts.Integrity, "cdn": echarts.CDN(),
		}
	}
	encoded, err := json.Marshal(settings)
	if err != nil {
		Fail("%w", err)
	}
	return fmt.Sprintf(`<script>(({data, library}) => {%sstart(data, library);})(%s)</script>`, compact(code), encoded)
}

// compact puts a script on one line, without its comments, because every figure of a notebook holds a copy.
// So every statement needs its semicolon, and a comment that starts with // needs a line of its own.
func compact(script string) string {
	var code strings.Builder
	for script != "" {
		before, comment, _ := strings.Cut(script, "/*")
		_, script, _ = strings.Cut(comment, "*/")
		for line := range strings.Lines(before) {
			line = strings.TrimSpace(line)
			if line != "" && !strings.HasPrefix(line, "//") {
				code.WriteString(line + " ")
			}
		}
	}
	return code.String()
}
