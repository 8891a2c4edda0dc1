package lab

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gophernb/gophernb/kernel/batch"
	"github.com/gophernb/gophernb/kernel/gradebook"
	"github.com/gophernb/gophernb/kernel/notebook"
)

const keptFile = ".results.json"

// kept is what a folder of reports was made of. With it, they can be written again without grading.
type kept struct {
	Master  string
	Results []Result
	Roster  *gradebook.Source
	// Tests has the tests' columns, and Questions the text of each question.
	Tests, Questions []string
}

// readKept returns an empty value if the folder has none.
func readKept(dir string) (k kept) {
	data, _ := os.ReadFile(filepath.Join(dir, keptFile))
	if json.Unmarshal(data, &k) != nil {
		return kept{}
	}
	return k
}

func (m *Master) keep(dir string, results []Result, roster *gradebook.Roster) error {
	k := kept{Master: batch.Key(m.Data), Results: results}
	if roster != nil {
		k.Roster = &roster.Source
	}
	for i := range m.Tests {
		k.Tests = append(k.Tests, m.testColumn(i))
	}
	for _, q := range m.Questions {
		k.Questions = append(k.Questions, q.Text)
	}
	data, err := json.Marshal(k)
	if err != nil {
		return err
	}
	return notebook.WriteFile(filepath.Join(dir, keptFile), data)
}

// KeptResults returns the results of which [Master.WriteReports] has last written reports into dir.
func (m *Master) KeptResults(dir string) ([]Result, error) {
	switch k := readKept(dir); k.Master {
	case "":
		return nil, fmt.Errorf(`%s has no results of "gophernb lab grade"`, dir)
	case batch.Key(m.Data):
		return k.Results, nil
	}
	return nil, fmt.Errorf("the master has changed since the results in %s were made; grade again", dir)
}

// withAbsent adds the earlier results of the roster's students who have none this time.
func (m *Master) withAbsent(results []Result, k kept, roster *gradebook.Roster) []Result {
	isGraded := map[*gradebook.Member]bool{nil: true}
	for _, r := range results {
		isGraded[roster.Find(r.Name, r.ID)] = true
	}
	results = slices.Clip(results)
	for _, r := range k.Results {
		if isGraded[roster.Find(r.Name, r.ID)] {
			continue
		}
		if k.Master != batch.Key(m.Data) {
			const why = "the master has changed since this student was graded; grade all the submissions again"
			student := r.Student
			r = m.unanswered(r.Name, "This test has not run.")
			r.Student, r.Flags, r.IsOutdated = student, []string{why}, true
		}
		results = append(results, r)
	}
	return results
}

// followMaster moves the marks that the instructor has typed to where their questions now are.
// It returns a warning for each override whose test is gone.
func (m *Master) followMaster(earlier *gradebook.Book, k kept) (warnings []string) {
	_, marks := m.columns()
	for _, r := range earlier.Rows {
		for _, column := range k.Tests {
			if r.Typed[column] && !slices.Contains(marks, column) {
				warnings = append(warnings,
					fmt.Sprintf("the test %q is gone, so your mark in it for %s no longer counts",
						column, r.Cells[gradebook.Name]))
			}
		}
		moved := map[string]string{}
		for i, text := range k.Questions {
			from, isSame := questionColumn(i), func(q Question) bool { return q.Text == text }
			hasStayed := i < len(m.Questions) && isSame(m.Questions[i])
			if j := slices.IndexFunc(m.Questions, isSame); j >= 0 && !hasStayed && r.Typed[from] {
				moved[questionColumn(j)] = r.Cells[from]
				delete(r.Cells, from)
				delete(r.Typed, from)
			}
		}
		maps.Copy(r.Cells, moved)
		for column := range moved {
			r.Typed[column] = true
		}
	}
	return warnings
}
