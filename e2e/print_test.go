//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const counterexample = `check.Explore(sim.Complete(3), mutex.Busy(1).Drive(mutex.RicartAgrawala),
	check.NoDeadlock(""), check.Losses(1))`

func TestCounterexampleIsWholeOnPaper(t *testing.T) {
	dir := t.TempDir()
	script, page := filepath.Join(dir, "a.gnb"), filepath.Join(dir, "a.html")
	writeFile(t, script, counterexample)
	mustRun(t, binary, "run", script, "-o", page)
	b := startBrowser(t)
	b.open("file://" + page)
	paper := emulation.SetEmulatedMediaParams{Media: "print"}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, paper); err != nil {
		t.Fatal(err)
	}
	for selector, want := range map[string]int{
		".gophernb-figure": 0, ".on-paper img": 1, ".shown table": 1, ".shown > pre": 1,
	} {
		all := `[...document.querySelectorAll("` + selector + `")]`
		if got := evaluate[int](b, all+`.filter((e) => e.checkVisibility()).length`); got != want {
			t.Errorf("%d of %s are printed, want %d", got, selector, want)
		}
	}
}
