package export

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	htmltree "golang.org/x/net/html"
)

// The page shows the same text as a terminal, and all its markup is our own.
func FuzzTerminal(f *testing.F) {
	f.Add("\x1b[1;31m<b>\x1b[0m &amp;\r\n10%\r20%\x1b[38;5;1mx\x1b[K")
	span := regexp.MustCompile(`<span class="[a-z0-9 -]+">([^<>]*)</span>`)
	f.Fuzz(func(t *testing.T, text string) {
		got, want := span.ReplaceAllString(terminalHTML(text), "$1"), html.EscapeString(terminalText(text))
		if got != want {
			t.Errorf("%q shows as %q, want %q", text, got, want)
		}
	})
}

// What a browser reads back from formatted Markdown runs no code.
func FuzzMarkdown(f *testing.F) {
	for _, seed := range []string{
		"# A *b* <script>c</script> $x^2$", "[a](javascript:b) <img src=x onerror=y>",
		"<math><mtext><table><a title='</a><style>'>", "| a |\n|-|\n| $$b$$ |\n```go\nx\n```",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		markup := render(parseMarkdown(source))
		for n := range fragment(markup).Descendants() {
			if n.Type == htmltree.ElementNode && !strings.Contains(formattingTags, " "+n.Data+" ") {
				t.Errorf("%q has <%s>: %s", source, n.Data, markup)
			}
			for _, a := range n.Attr {
				link, err := url.Parse(strings.TrimSpace(a.Val))
				if strings.HasPrefix(a.Key, "on") || a.Key == "href" && err == nil && link.Scheme == "javascript" {
					t.Errorf("%q has %s=%q: %s", source, a.Key, a.Val, markup)
				}
			}
		}
	})
}
