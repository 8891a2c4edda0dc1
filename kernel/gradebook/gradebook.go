// Package gradebook keeps the table of a class's marks, which both the grader and the instructor write.
//
// The grader makes a [Book] afresh each time. [Book.Merge] takes over what the instructor has typed into the last one,
// which it knows by comparing that file with a hidden copy. A [Roster] is a course's own list of students, and gives
// the file that the course imports.
package gradebook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/kernel/notebook"
)

// The columns that identify a row.
const (
	Name = "name"
	ID   = "id"
)

// A Book has a row for each student.
type Book struct {
	Columns []string
	Rows    []*Row
}

// A Row has the text of each cell, by column.
type Row struct {
	Cells map[string]string
	// Typed has the columns whose text is the instructor's.
	Typed map[string]bool `json:",omitempty"`
}

// Add appends a row.
func (b *Book) Add(name, id string) *Row {
	r := &Row{Cells: map[string]string{Name: name, ID: id}, Typed: map[string]bool{}}
	b.Rows = append(b.Rows, r)
	return r
}

// Set fills a cell in, unless the instructor has.
func (r *Row) Set(column, text string) {
	if !r.Typed[column] {
		r.Cells[column] = text
	}
}

// Number reads a cell, in which nothing means 0.
func (r *Row) Number(column string) (float64, error) {
	value, ok := number(r.Cells[column])
	if !ok && r.Cells[column] != "" {
		return 0, fmt.Errorf("the row of %s has %q in the column %q, which needs a number",
			r.Cells[Name], r.Cells[column], column)
	}
	return value, nil
}

// finder returns a function that finds a student's row: by name, or else by an id that only one row has.
func (b *Book) finder() func(r *Row) *Row {
	byName, byID := map[string]*Row{}, map[string][]*Row{}
	for _, r := range b.Rows {
		byName[r.Cells[Name]], byID[r.Cells[ID]] = r, append(byID[r.Cells[ID]], r)
	}
	return func(r *Row) *Row {
		id := r.Cells[ID]
		if same := byID[id]; id != "" && len(same) == 1 {
			if namesake := byName[r.Cells[Name]]; namesake == nil || namesake.Cells[ID] != id {
				return same[0]
			}
		}
		found := byName[r.Cells[Name]]
		if found != nil && (id == "" || found.Cells[ID] == "" || found.Cells[ID] == id) {
			return found
		}
		return nil
	}
}

func copyOf(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".json")
}

// Open reads the book in a file, and notes which cells the instructor has typed. If there is no file, it is empty.
// Without the hidden copy, those are the cells outside the known columns.
func Open(path string, known []string) (*Book, error) {
	records, err := readCSV(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Book{}, nil
	} else if err != nil {
		return nil, err
	}
	if !slices.Contains(records[0], Name) {
		return nil, fmt.Errorf("%s has no column %q, so its marks cannot be kept; "+
			"restore that column, or move the file away", path, Name)
	}
	var written Book
	if data, err := os.ReadFile(copyOf(path)); err == nil && json.Unmarshal(data, &written) == nil {
		known = written.Columns
	}
	b, findWritten := &Book{Columns: nameColumns(records[0])}, written.finder()
	for _, record := range records[1:] {
		r := b.Add("", "")
		for i, text := range record {
			r.Cells[b.Columns[i]] = fromSheet(text)
		}
		old := findWritten(r)
		for column, text := range r.Cells {
			isTyped := !slices.Contains(known, column) || old == nil && written.Rows != nil
			if old != nil {
				isTyped = old.Typed[column] || !isSame(text, old.Cells[column])
			}
			if isTyped && text != "" && column != Name && column != ID {
				r.Typed[column] = true
			}
		}
	}
	// A column that the grader has written and no longer knows, such as that of a deleted test, is dropped.
	isUsed := func(column string) bool {
		return slices.ContainsFunc(b.Rows, func(r *Row) bool { return r.Typed[column] })
	}
	b.Columns = slices.DeleteFunc(b.Columns, func(c string) bool { return slices.Contains(known, c) && !isUsed(c) })
	return b, nil
}

// nameColumns gives each column a name of its own, also if the instructor has given it none.
func nameColumns(header []string) (names []string) {
	for i, name := range header {
		name = fromSheet(name)
		if name == "" || slices.Contains(names, name) {
			name = strings.TrimSpace(fmt.Sprintf("%s (column %d)", name, i+1))
		}
		names = append(names, name)
	}
	return names
}

func isSame(a, b string) bool {
	x, isNumber := number(a)
	y, isAlso := number(b)
	return a == b || isNumber && isAlso && x == y
}

// Merge takes over the columns and the cells that the instructor has added to an earlier book.
// It appends and returns the rows that have such cells, and whose students are not in b.
func (b *Book) Merge(earlier *Book) (orphans []*Row) {
	for _, column := range earlier.Columns {
		if !slices.Contains(b.Columns, column) {
			b.Columns = append(b.Columns, column)
		}
	}
	find := b.finder()
	for _, old := range earlier.Rows {
		switch r := find(old); {
		case len(old.Typed) == 0:
		case r == nil:
			orphans = append(orphans, &Row{maps.Clone(old.Cells), old.Typed})
		default:
			for column := range old.Typed {
				r.Cells[column], r.Typed[column] = old.Cells[column], true
			}
		}
	}
	b.Rows = append(b.Rows, orphans...)
	return orphans
}

// Write writes the book and its hidden copy. An earlier file that differs is kept under a numbered name.
func (b *Book) Write(path string) error {
	records := [][]string{make([]string, len(b.Columns))}
	for i, column := range b.Columns {
		records[0][i] = toSheet(column)
	}
	for _, r := range b.Rows {
		var record []string
		for _, column := range b.Columns {
			text := toSheet(r.Cells[column])
			if column == Name && looksLikeValue().MatchString(text) || column == ID && losesDigits(text) {
				text = "'" + text
			}
			record = append(record, text)
		}
		records = append(records, record)
	}
	const byteOrderMark = "\ufeff" // Without it, Excel misreads accents.
	data := append([]byte(byteOrderMark), formatCSV(records)...)
	if err := keepEarlier(path, data); err != nil {
		return err
	}
	if err := notebook.WriteFile(path, data); err != nil {
		return err
	}
	hidden, _ := json.Marshal(b) // It has only strings and bools.
	return notebook.WriteFile(copyOf(path), hidden)
}

func keepEarlier(path string, data []byte) error {
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || bytes.Equal(old, data) {
		return nil
	} else if err != nil {
		return err
	}
	for n := 1; ; n++ {
		kept := fmt.Sprintf("%s-earlier-%d.csv", strings.TrimSuffix(path, ".csv"), n)
		if _, err := os.Lstat(kept); err != nil {
			return notebook.WriteFile(kept, old)
		}
	}
}
