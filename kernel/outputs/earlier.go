package outputs

import (
	"slices"

	"github.com/gophernb/gophernb/kernel/notebook"
	"github.com/gophernb/gophernb/stdlib/display"
)

// staleText is the warning above outputs that were kept from an earlier run. It is itself an output,
// so every viewer shows it, and it disappears with them when any tool runs the cell again.
const staleText = "Out of date: the outputs below are from an earlier run. The last run did not complete this cell."

func isStaleWarning(o *notebook.Output) bool { return o.Data[display.Text] == staleText }

// AreStale reports whether a cell's outputs include some that [AsStale] has kept.
func AreStale(stored []*notebook.Output) bool { return slices.ContainsFunc(stored, isStaleWarning) }

// AsStale returns a cell's stored outputs under a warning that they are out of date, or nil if there are none.
// If they have that warning already, the outputs above it, which a failed run has left, are dropped.
func AsStale(stored []*notebook.Output) []*notebook.Output {
	if i := slices.IndexFunc(stored, isStaleWarning); i >= 0 {
		return stored[i:]
	}
	if len(stored) == 0 {
		return nil
	}
	warning := display.Bundle{display.Text: staleText, display.Markdown: "> **" + staleText + "**"}
	return slices.Insert(slices.Clone(stored), 0, &notebook.Output{Type: notebook.Display, Data: warning})
}
