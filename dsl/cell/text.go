package cell

import "go/token"

// SourceAt returns the cell that holds pos and the offset of pos in its text, or false if pos is in no cell.
func (fs *Files) SourceAt(pos token.Pos) (source Source, offset int, ok bool) {
	file := fs.Fset.File(pos)
	found := fs.sources[file]
	if found == nil {
		return Source{}, 0, false
	}
	return *found, max(0, min(int(pos-file.LineStart(min(2, file.LineCount()))), len(found.Text))), true
}
