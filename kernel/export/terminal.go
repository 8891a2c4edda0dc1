package export

import (
	"fmt"
	"html"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/gophernb/gophernb/kernel/terminal"
)

// escapeRE matches a terminal's control sequence, with its parameters and its command.
var escapeRE = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[([0-?]*)[ -/]*([@-~])`) })

// terminalText returns the text that a terminal would end up showing.
func terminalText(text string) string { return escapeRE().ReplaceAllString(terminal.Settled(text), "") }

// terminalHTML is [terminalText] as HTML, with bold type and the basic colours.
func terminalHTML(text string) string {
	text = terminal.Settled(text)
	var b strings.Builder
	bold, colour, done := "", "", 0
	write := func(part string) {
		if class := strings.TrimSpace(bold + colour); class != "" && part != "" {
			fmt.Fprintf(&b, `<span class="%s">%s</span>`, class, html.EscapeString(part))
		} else {
			b.WriteString(html.EscapeString(part))
		}
	}
	for _, m := range escapeRE().FindAllStringSubmatchIndex(text, -1) {
		write(text[done:m[0]])
		done = m[1]
		if text[m[4]] != 'm' {
			continue
		}
		for parameter := range strings.SplitSeq(text[m[2]:m[3]], ";") {
			code, _ := strconv.Atoi(parameter)
			if code == 38 || code == 48 { // The numbers that follow are one colour of a larger palette.
				break
			}
			switch {
			case code == 0:
				bold, colour = "", ""
			case code == 1:
				bold = "ansi-bold"
			case code == 22:
				bold = ""
			case code == 39:
				colour = ""
			case code/10 == 3 || code/10 == 9:
				colour = fmt.Sprint(" ansi-", code%10)
			}
		}
	}
	write(text[done:])
	return b.String()
}
