package snapshot_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sim"
	"github.com/gophernb/gophernb/stdlib/snapshot"
)

// Three branches with $100 each keep sending money. Branch 1 begins a snapshot at time 3.
func Example() {
	bank := snapshot.ChandyLamport(snapshot.Bank(100, 2), snapshot.At(3, 1))
	run := sim.Complete(3).Async(2, 4).Seed(46).Run(bank)
	atBranches, inTransit := snapshot.Money(snapshot.Of(run))
	fmt.Println(atBranches, "+", inTransit, "for", run.Count("Marker"), "markers")
	// Output: 241 + 59 for 6 markers
}
