package notebook

import "strings"

// Runs reports whether a run of the whole notebook executes the cell.
func (c *Cell) Runs() bool {
	return c.Type == Code && strings.TrimSpace(c.Source) != "" && !c.HasTag(SkipExecution)
}
