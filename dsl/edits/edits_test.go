package edits

import "testing"

func TestWatch(t *testing.T) {
	const node = "type Node struct{}\nfunc (Node) Start() {}\n"
	const half = "func half(n int) int { return n / 2 }"
	for later, want := range map[string]string{
		half:                                  "",
		"func half(n int) int { return n }":   "half",
		"func half(n int) int { return n +":   "half",
		"func (Node) Start() { panic(1) }":    "Node.Start",
		"func (*Node) Stop() {}":              "Node.Stop",
		"type Node struct{}":                  "Node",
		node:                                  "",
		"limit := 4":                          "limit",
		"limit = 4":                           "limit",
		"if true { limit++ }":                 "limit",
		"limit[1].x = 4":                      "limit",
		"other[limit] = 4":                    "",
		"run := 7":                            "",
		"func other() int { return 2 }":       "",
		"quorum(5)":                           "",
		"limit := 9\nTest(`c`, 1, func() {})": "",
	} {
		var l Log
		l.Add(node + half +
			"\nfunc quorum(n int) int { return half(n) + 1 }\nfunc other() int { return 1 }\nlimit := 3")
		l.Add(`run := Node{}
			Test("a", 1, func() { run.Start(); Expect(quorum(limit) == 2) })
			Test("b", 1, func() { Expect(other() == 1) })`)
		changed := l.Watch("a")
		l.Add(later)
		if got := changed(); got != want {
			t.Errorf("after %q got %q, want %q", later, got, want)
		}
	}
}
