package plot

import "testing"

func TestDAGText(t *testing.T) {
	const text = `<b a='"&`
	d := DAG{
		Nodes: []DAGNode{{Kind: text + "k", Label: text, Detail: "4", Marked: true}, {Label: "end", Marked: true}},
		Edges: []Link{{0, 1, true}},
	}
	wantTexts(t, d, text, text+"k", "4", "end", "critical path")
	if want := "2 nodes, 1 edge\ncritical path: " + text + " (4) → end"; d.String() != want {
		t.Errorf("got %q, want %q", d, want)
	}
}

func TestBadDAGs(t *testing.T) {
	for want, d := range map[string]DAG{
		"form a cycle":        {Nodes: make([]DAGNode, 2), Edges: []Link{{From: 0, To: 1}, {From: 1, To: 0}}},
		"joins nodes 0 and 2": {Nodes: make([]DAGNode, 2), Edges: []Link{{From: 0, To: 2}}},
		"may have 300 nodes":  {Nodes: make([]DAGNode, 301)},
	} {
		wantPanic(t, want, func() { d.Display() })
	}
}
