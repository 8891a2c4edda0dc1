package dsl_test

import "testing"

// Whether or not this machine can compile cells, the result must say which it has timed.
func TestBenchInACell(t *testing.T) {
	d := newDesk(t, "func sum(n int) (total int) { for i := range n { total += i }; return total }",
		"r := Bench(`sum`, sum).With(`set up`, func(n int) func() { return func() { sum(n) } })."+
			"Sizes(100).Repeats(1).Run()")
	d.prints("len(r.Points()) == 2 && "+
		"r.At(`sum`, 100, 0).Interpreted == strings.Contains(r.CSV(), `sum (interpreted)`)", "true")
	d.interruptAt("started")
	d.fails("Bench(`slow`, func() { os.WriteFile(`started`, nil, 0o644) }).Repeats(1e9).Run()", "Interrupted")
}
