//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// pointAtLabel moves the mouse to the event that a label of a timeline belongs to. It takes the first such label.
func (b *browser) pointAtLabel(figure int, label string) {
	b.t.Helper()
	b.pointAt(fmt.Sprintf(`((root) => {
		const events = [...root.querySelectorAll("text[data-e]")].filter((e) => e.textContent == %q);
		const first = Math.min(...events.map((e) => parseInt(e.dataset.e)));
		const [x, y] = JSON.parse(root.querySelector("script").text.match(/\(({"data":.*)\)$/)[1]).data.events[first];
		const spot = document.createElementNS(events[0].namespaceURI, "circle");
		root.querySelector(".drawing").append(spot);
		for (const [name, value] of [["cx", x], ["cy", y], ["r", 1]]) spot.setAttribute(name, value);
		return spot;
	})(%s)`, label, figureAt(figure)))
}

// This is the picture "The leader crashes" of the consensus lesson.
func TestHiddenMessagesAreStillCauses(t *testing.T) {
	raft := consensus.Raft(consensus.Cluster{Servers: 3, Requests: 5, Think: 30})
	run := sim.Complete(4).Until(1000).Crash(3, 60).Restart(3, 120).Run(raft)
	hidden := []string{"Append", "Appended", "Request", "Reply"}
	b := showFigures(t, run.Draw(sim.View{From: 55, Hide: func(e sim.Event) bool {
		isHiddenMessage := e.Kind == sim.Sent && slices.Contains(hidden, sim.TypeName(e.Value))
		return isHiddenMessage || e.Kind == sim.TimerSet || e.Kind == sim.Discarded
	}}))
	b.pointAtLabel(0, "got 0")
	for _, line := range []string{"4 at time 92", "5 in its past", "3 concurrent"} {
		b.waitForTip(0, line)
	}
	// The answer follows from the election and from the leader's applying the request.
	lit := b.shownTexts(0, "text[data-e]")
	for _, label := range []string{"leads 2", "#2 k2?", "true"} {
		if !slices.Contains(lit, label) {
			t.Errorf("%q is not lit, but %q", label, lit)
		}
	}
	b.screenshot("timeline-hidden")
}

func TestHistoryHover(t *testing.T) {
	get := func(client, key int32, called, returned int) consensus.Operation {
		command := consensus.Command{Client: client, Seq: int32(called), Op: consensus.Get, Key: key}
		return consensus.Operation{Command: command, Called: called, Returned: returned}
	}
	// Only the first operation overlaps the third. The second returns just when the third is called.
	b := showFigures(t, consensus.History{get(4, 1, 1, 159), get(5, 2, 1, 52), get(6, 3, 52, 110), get(5, 4, 120, 170)})
	b.pointAt(`[...document.querySelectorAll("text")].find((e) => e.textContent == "k3? → 0")`)
	for _, line := range []string{
		"client 6 at time 52 to 110", "get returns 0", "1 in its past", "1 in its future", "1 concurrent",
	} {
		b.waitForTip(0, line)
	}
	got, want := b.shownTexts(0, "text[data-e]"), []string{"k2? → 0", "k3? → 0", "k4? → 0"}
	if !slices.Equal(got, want) {
		t.Errorf("the operations that are lit are %q, want %q", got, want)
	}
	b.screenshot("timeline-history")
}
