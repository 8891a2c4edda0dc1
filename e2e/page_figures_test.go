//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/sched"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// reporter is added to an output, because the page cannot look into the frame that shows it. It says how much
// the figure has shrunk, whether it scrolls, and how much padding the first cell of a table has.
const reporter = `<script>setInterval(() => {
	const picture = document.querySelector(".gophernb-figure > :is(svg, img)"), cell = document.querySelector("td");
	const scroller = picture.parentElement.parentElement;
	scroller.scrollLeft = 50;
	parent.postMessage({figure: {
		size: picture.getBoundingClientRect().width / (picture.naturalWidth ?? picture.viewBox.baseVal.width),
		scrolls: scroller.scrollLeft > 0,
		padding: cell ? parseFloat(getComputedStyle(cell).paddingLeft) : 0,
	}}, "*");
}, 100)</script>`

func TestFiguresOnAPhone(t *testing.T) {
	found := check.Explore(sim.Complete(2), mutex.Busy(1).Drive(mutex.RicartAgrawala),
		check.NoDeadlock(""), check.Losses(1)).Display()
	var outputs []map[string]any
	for _, bundle := range []display.Bundle{sched.Arrivals([]int{0, 1}, []int{9, 6}).Run(sched.SJF).Display(), found} {
		bundle[display.HTML] += reporter
		outputs = append(outputs, map[string]any{"output_type": "display_data", "metadata": struct{}{}, "data": bundle})
	}
	encoded, err := json.Marshal(outputs)
	if err != nil {
		t.Fatal(err)
	}
	b, s := startBrowser(t), startServe(t)
	s.write("a.ipynb", `{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [
		{"cell_type": "code", "metadata": {}, "execution_count": 1, "source": "1", "outputs": `+string(encoded)+`}]}`)
	b.do(chromedp.EmulateViewport(390, 900))
	b.visit(s.url + "?token=" + s.token)
	b.openNotebook(s.url + "notebooks/a.ipynb")
	b.waitFor(`document.querySelectorAll(".framed.live").length == 2`)

	type measures struct {
		Size, Padding float64
		Scrolls       bool
	}
	measure := func(frame int) measures {
		return evaluate[measures](b, fmt.Sprintf(`new Promise((done) => addEventListener("message", (e) => {
			if (e.source == document.querySelectorAll("iframe")[%d].contentWindow && e.data.figure) done(e.data.figure);
		}))`, frame))
	}
	still, live := measure(0), measure(1)
	b.screenshot("figures-phone")
	if still.Size < 0.75 || !still.Scrolls || live.Size < 0.75 || !live.Scrolls || live.Padding < 8 {
		t.Errorf("the picture has %+v, and the figure with a script and a table has %+v", still, live)
	}
	if evaluate[bool](b, `document.documentElement.scrollWidth > innerWidth`) {
		t.Error("the whole page scrolls sideways")
	}
}
