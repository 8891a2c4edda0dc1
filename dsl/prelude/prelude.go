// Package prelude has the names that every cell can use without a package name.
package prelude

import (
	"github.com/gophernb/gophernb/dsl/prelude/show"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/sweep"
)

// Show shows each value now, as if it were a cell's last expression.
func Show(values ...any) {
	for _, v := range values {
		display.Show(show.Bundle(v))
	}
}

// Sweep plans runs of protocols on networks of the given sizes:
//
//	Sweep(Doubling(8, 1024)).On(sim.RandomRing).Seeds(20).Compare(election.LCR, election.HS)
func Sweep(sizes []int) sweep.Plan { return sweep.Over(sizes) }

// Doubling returns from, 2·from, 4·from, and so on as far as to.
func Doubling(from, to int) []int { return sweep.Doubling(from, to) }
