//go:build e2e

package e2e

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gophernb/gophernb/kernel/terminal"
)

// The page has its own copy of the rules of package terminal, since it draws text as that arrives.
func TestPageSettlesTextAsStoredOutputsDo(t *testing.T) {
	b, s := startBrowser(t), startServe(t)
	b.visit(s.url + "?token=" + s.token)
	b.do(chromedp.Click("#actions .primary"), chromedp.WaitVisible(".editor :focus"))
	b.runCode(`fmt.Println("gone"); fmt.Print("\033[H\033[2J10%\r99%!\b done\n")`)
	b.see(".stdout", "done")
	const allPrinted = `[...document.querySelectorAll(".stdout")].map((e) => e.textContent).join("")`
	if got := evaluate[string](b, allPrinted); got != "99% done\n" {
		t.Errorf("after the screen was cleared, the page shows %q", got)
	}

	pieces := []string{"\r", "\r", "\b", "\n", "a", "long text", "é", "🙂🙂", "\x1b[K", "\x1b[2K", "\x1b[31m"}
	random := rand.New(rand.NewPCG(1, 1))
	cases := make([][]string, 2000)
	for i := range cases {
		for range 1 + random.IntN(8) {
			cases[i] = append(cases[i], pieces[random.IntN(len(pieces))])
		}
	}
	encoded, _ := json.Marshal(cases)
	shown := evaluate[[]string](b, `(async (cases) => {
		const { Terminal } = await import(new URL("terminal.js", document.querySelector("script[type=module]").src));
		const terminals = cases.map(([first, ...rest]) => {
			const terminal = new Terminal("stdout", first);
			rest.forEach((piece) => terminal.write(piece));
			return terminal;
		});
		await new Promise(requestAnimationFrame);
		return terminals.map((terminal) => terminal.node.textContent.toWellFormed());
	})(`+string(encoded)+`)`)

	escape := regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)
	for i, c := range cases {
		if want := escape.ReplaceAllString(terminal.Settled(strings.Join(c, "")), ""); shown[i] != want {
			t.Fatalf("for %q the page shows %q, and a stored output %q", c, shown[i], want)
		}
	}
}
