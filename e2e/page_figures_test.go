//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/mutex"
	"github.com/gophernb/gophernb/stdlib/plot"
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

// fillOf returns the red, green and blue with which the browser fills an element.
func (b *browser) fillOf(element string) [3]float64 {
	b.t.Helper()
	return evaluate[[3]float64](b, `getComputedStyle(`+element+`).fill.match(/\d+/g).slice(0, 3).map(Number)`)
}

func TestFirstStatesDifferInTheDarkTheme(t *testing.T) {
	states := []plot.State{{Label: "first"}, {Time: 5, Label: "second"}, {Time: 10}}
	b := showFigures(t, plot.Timeline{Lanes: []string{"p"}, States: states})
	b.prefer("dark")
	b.waitFor(`getComputedStyle(document.querySelector("svg > rect")).fill == "rgb(17, 17, 17)"`)
	const band = `document.querySelectorAll(".states rect")[%d]`
	first, second := b.fillOf(fmt.Sprintf(band, 0)), b.fillOf(fmt.Sprintf(band, 1))
	if math.Hypot(first[0]-second[0], math.Hypot(first[1]-second[1], first[2]-second[2])) < 45 {
		t.Errorf("the states have the colours %v and %v", first, second)
	}
}

func TestAnOperationKeepsItsColourBetweenFigures(t *testing.T) {
	history := func(ops ...consensus.Op) (h consensus.History) {
		for i, op := range ops {
			command := consensus.Command{Client: 1, Seq: int32(i), Op: op}
			h = append(h, consensus.Operation{Command: command, Called: 10*i + 1, Returned: 10*i + 5})
		}
		return h
	}
	b := showFigures(t, history(consensus.Put, consensus.Add), history(consensus.Add, consensus.Add))
	const bar = `%s.querySelector('[data-e="%d %[2]d"][fill]')`
	put, add := b.fillOf(fmt.Sprintf(bar, figureAt(0), 0)), b.fillOf(fmt.Sprintf(bar, figureAt(0), 1))
	if addAlone := b.fillOf(fmt.Sprintf(bar, figureAt(1), 1)); add != addAlone || add == put {
		t.Errorf("put has the colour %v, and add has %v and %v", put, add, addAlone)
	}
}

func TestBeforeAndAfterShareAScale(t *testing.T) {
	before, after := plot.Sequence([]int{0, 900, 400}), plot.Sequence([]int{0, 9, 4})
	b := showFigures(t, before, after.ScaledLike(before))
	b.pressButton(1, "Zoom in")
	b.pressButton(1, "Reset")
	got, want := b.shownTexts(1, ".axes text"), b.shownTexts(0, ".axes text")
	if !slices.Equal(got, want) || !slices.Contains(got, "800") {
		t.Errorf("the axes have the labels %q before, and %q after", want, got)
	}
}
