package dsl

import (
	"os"
	"path/filepath"
	"testing"
)

// In a program of nested forks and joins, two accesses race just if they are in different branches of one fork.
// The twin works that out from the program's tree. Some leaves lock a mutex of their own, which orders nothing.
const forkJoinTwin = `
type node struct {
	kind, variable int
	children       []*node
}
const (read = iota; write; pause; sequence; sections; loop; tasks; team; kinds)

func random(r *rand.Rand, depth int) *node {
	n := &node{kind: r.IntN(kinds), variable: r.IntN(6)}
	if depth == 0 { n.kind = []int{read, read, read, write, pause}[r.IntN(5)] }
	for i := 2 + r.IntN(3); i > 0 && n.kind >= sequence; i-- { n.children = append(n.children, random(r, depth-1)) }
	return n
}

func (n *node) run(memory *[6]int) {
	var parts []func()
	for _, child := range n.children { parts = append(parts, func() { child.run(memory) }) }
	switch n.kind {
	case read: _ = memory[n.variable] + 1
	case write: memory[n.variable] = 1
	case pause: new(sync.Mutex).Lock()
	case sequence: for _, part := range parts { part() }
	case sections: par.Do(parts...)
	case loop: par.For(len(parts), func(i int) { parts[i]() })
	case tasks: par.Tasks(func() { for _, part := range parts { par.Go(part) } })
	case team: par.Team(len(parts), func(t *par.Thread) { parts[t.ID()]() })
	}
}

// twin returns the variables that are read and written, as sets of bits.
func (n *node) twin() (reads, writes int, races bool) {
	if n.kind == read { reads = 1 << n.variable }
	if n.kind == write { writes = 1 << n.variable }
	for _, child := range n.children {
		r, w, inside := child.twin()
		races = races || inside || n.kind != sequence && (w&(reads|writes) != 0 || r&writes != 0)
		reads, writes = reads|r, writes|w
	}
	return reads, writes, races
}

counts := map[check.Verdict]int{}
for seed := range 400 {
	program := random(rand.New(rand.NewPCG(1, uint64(seed))), 1+seed%3)
	report := Explore(func() { program.run(new([6]int)) })
	_, _, races := program.twin()
	counts[report.Verdict]++
	if races && report.Problem != goroutines.DataRace || !races && report.Verdict != check.Holds {
		fmt.Println("seed", seed, report)
	}
}
fmt.Print(counts[check.Holds] > 100 && counts[check.Violated] > 50);
`

func TestExploreOfParAgreesWithItsTwin(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "twin.go"), []byte(forkJoinTwin), 0o644); err != nil {
		t.Fatal(err)
	}
	if out, err := runInProcess(t, interpreted, dir, "twin.go"); err != nil || out != "true" {
		t.Errorf("%v\n%s", err, out)
	}
}
