package consensus_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gophernb/gophernb/stdlib/consensus"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

func operation(client int32, op consensus.Op, value, result, called, returned int) consensus.Operation {
	command := consensus.Command{Client: client, Seq: int32(called), Op: op, Key: 1, Value: value}
	return consensus.Operation{Command: command, Result: result, Called: called, Returned: returned}
}

func TestHistoryText(t *testing.T) {
	h := consensus.History{
		operation(4, consensus.Put, 7, 7, 1, 159),
		operation(5, consensus.Get, 0, 7, 1, 52),
		operation(5, consensus.Get, 0, 0, 53, 68),
		operation(6, consensus.Add, 1, 0, 60, sim.Never),
	}
	want := `What the clients saw: 3 of 4 requests answered: timeline of 3 nodes and 4 operations, time 0 to 159
time      node
   1  client 4  calls put k1=7
   1  client 5  calls get k1?
  52  client 5  get returns 7
  53  client 5  calls get k1?
  60  client 6  calls add k1+=1 and gets no answer
  68  client 5  get returns 0; impossible
 159  client 4  put returns
Verdict: not linearizable: no order of the operations lets client 5 get 0 from k1?`
	b := h.Display()
	if got := b[display.Text]; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if strings.Contains(b[display.SVG], ">+") {
		t.Error("the time of an operation is folded away")
	}
}

func TestOverlappingOperationsOfOneClientHaveLanesOfTheirOwn(t *testing.T) {
	h := consensus.History{
		operation(4, consensus.Put, 7, 7, 1, sim.Never),
		operation(4, consensus.Get, 0, 0, 5, 8),
		operation(4, consensus.Get, 0, 7, 8, 9),
	}
	if lanes := h.Timeline().Lanes; !slices.Equal(lanes, []string{"client 4", "client 4"}) {
		t.Errorf("the lanes are %q", lanes)
	}
}

func TestLongHistoryShowsItsImpossibleAnswer(t *testing.T) {
	for _, clients := range []int{2, 3 * plot.MaxLanes} {
		var h consensus.History
		for i := range 1000 {
			h = append(h, operation(int32(i%clients), consensus.Get, 0, 0, 10*i, 10*i+7))
		}
		h[935].Result = 99
		b := h.Display()
		isDrawn := strings.Contains(b[display.SVG], ">k1? → 99<")
		if !isDrawn || !strings.Contains(b[display.Text], "get returns 99; impossible") {
			t.Errorf("with %d clients: %s", clients, b[display.Text])
		}
	}
}

func TestAnOperationHasOneColourInAllHistories(t *testing.T) {
	barOfAdd := regexp.MustCompile(`data-e="2 2" fill="[^"]*"`)
	colours := map[string]bool{}
	const get, put, add = consensus.Get, consensus.Put, consensus.Add
	for _, ops := range [][]consensus.Op{{put, get, add}, {add, add, add}, {get, get, add}} {
		var h consensus.History
		for i, op := range ops {
			h = append(h, operation(1, op, 0, 0, 10*i+1, 10*i+2))
		}
		colours[barOfAdd.FindString(h.Display()[display.SVG])] = true
	}
	if len(colours) != 1 || colours[""] {
		t.Errorf("add has the colours %v", colours)
	}
}
