package notebook

import "strings"

// Runs reports whether a run of the whole notebook executes the cell.
func (c *Cell) Runs() bool {
	return c.Type == Code && strings.TrimSpace(c.Source) != "" && !c.HasTag(SkipExecution)
}

// editedKey is in the metadata of a cell that has been edited since it ran. Its value is that run's execution count.
const editedKey = "gophernb_edited_after"

// SetRun gives the cell the result of a run of its present source. A count of 0 means that it has not run.
func (c *Cell) SetRun(count int, outputs []*Output) {
	c.Count, c.Outputs = count, outputs
	if c.fields.object("metadata")[editedKey] != nil {
		delete(c.ownMetadata(), editedKey)
	}
}

// MarkEdited notes that the cell's outputs come from another source than the one that it has.
func (c *Cell) MarkEdited() { c.ownMetadata()[editedKey] = c.Count }

// ownMetadata returns the cell's metadata, which no copy of the cell shares.
func (c *Cell) ownMetadata() object {
	metadata := c.fields.object("metadata").clone()
	c.fields = c.fields.clone()
	c.fields["metadata"] = map[string]any(metadata)
	return metadata
}

// FindCode returns the code cell with this id, or nil.
// Among cells that have no ids, it returns the one with this source that is nearest to index.
func (nb *Notebook) FindCode(id string, index int, source string) (found *Cell) {
	nearest := 0
	for i, c := range nb.Cells {
		own, distance := c.fields.text("id"), max(i-index, index-i)
		isSame := own == id && own != "" || own == "" && c.Source == source
		if c.Type == Code && isSame && (found == nil || distance < nearest) {
			found, nearest = c, distance
		}
	}
	return found
}
