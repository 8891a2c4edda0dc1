package lab

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/kernel/gradebook"
	"github.com/gophernb/gophernb/kernel/notebook"
)

// The names of the reports in their folder.
const (
	GradebookFile  = "grades.csv"
	FeedbackFolder = "feedback"
	ClassFile      = "class.html"
	AnswersFile    = "answers.html"
)

// The columns of the gradebook, besides those of the tests and the questions.
const (
	scoreColumn     = "score"
	outOfColumn     = "out of"
	notesColumn     = "notes"
	feedbackColumn  = "feedback"
	lateColumn      = "days late"
	extensionColumn = "extension"
	commentColumn   = "comment"
)

// An entry is all that the reports know of one student.
type entry struct {
	Lab *Master
	Result
	*gradebook.Row
	member    *gradebook.Member // in the roster
	hasResult bool
	// Adjustments say why the score is not the sum of the marks.
	Adjustments []string
}

func (e *entry) Score() string { return e.Cells[scoreColumn] }

// Page is the address of the feedback page, from the folder of the reports.
func (e *entry) Page() string { return (&url.URL{Path: e.Cells[feedbackColumn]}).String() }

// Mark returns the mark for the test with this index, which the instructor may have changed.
func (e *entry) Mark(index int) string { return e.Cells[e.Lab.testColumn(index)] }

// testColumn is a test's name, unless another column has that.
func (m *Master) testColumn(index int) string {
	name := strings.TrimSpace(m.Tests[index].Name)
	taken := []string{gradebook.Name, gradebook.ID, scoreColumn, outOfColumn, notesColumn, feedbackColumn, lateColumn,
		extensionColumn, commentColumn}
	for i := range m.Questions {
		taken = append(taken, questionColumn(i))
	}
	if slices.Contains(taken, name) {
		return name + " (test)"
	}
	return name
}

func (m *Master) columns() (all, marks []string) {
	for i := range m.Tests {
		marks = append(marks, m.testColumn(i))
	}
	all = slices.Concat([]string{gradebook.Name, scoreColumn, outOfColumn}, marks,
		[]string{notesColumn, feedbackColumn, gradebook.ID, lateColumn, extensionColumn})
	for i := range m.Questions {
		all, marks = append(all, questionColumn(i)), append(marks, questionColumn(i))
	}
	return append(all, commentColumn), marks
}

// ReadRoster reads a course's list of students. The title is that of the assignment there.
func (m *Master) ReadRoster(path, title string) (*gradebook.Roster, error) {
	return gradebook.ReadRoster(path, title, m.Points()+m.writtenPoints())
}

// CheckReports returns an error if the gradebook in dir could not be merged, which should not cost a whole run.
func (m *Master) CheckReports(dir string) error {
	columns, _ := m.columns()
	_, err := gradebook.Open(filepath.Join(dir, GradebookFile), columns)
	return err
}

// WriteReports writes the gradebook, the class report and a feedback page for each result into dir, which it makes
// if need be. It keeps what the instructor has typed into the gradebook there. With a roster, which may be nil,
// it also writes the file that the course imports; without, it uses the one that it was last given for dir.
// It returns the files' names, and what the instructor should know.
func (m *Master) WriteReports(dir string, results []Result, roster *gradebook.Roster,
) (files, warnings []string, err error) {
	if err := os.MkdirAll(filepath.Join(dir, FeedbackFolder), 0o777); err != nil {
		return nil, nil, err
	}
	last := readKept(dir)
	if roster == nil && last.Roster != nil {
		roster, _ = last.Roster.Roster(m.Points() + m.writtenPoints()) // It has been read before.
	}
	if roster != nil {
		results = m.withAbsent(results, last, roster)
	}
	columns, _ := m.columns()
	earlier, err := gradebook.Open(filepath.Join(dir, GradebookFile), columns)
	if err != nil {
		return nil, nil, err
	}
	book := &gradebook.Book{Columns: columns}
	entries, warnings := m.enter(book, results, roster)
	warnings = append(warnings, m.followMaster(earlier, last)...)
	followRoster(earlier, entries, roster)
	for _, orphan := range book.Merge(earlier) {
		orphan.Set(notesColumn, "CHECK: not graded this time; the row is kept for what you have typed")
		orphan.Set(feedbackColumn, "")
	}
	unmarked := 0
	for _, e := range entries {
		isMarked, err := e.total()
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", filepath.Join(dir, GradebookFile), err)
		}
		if !isMarked {
			unmarked++
		}
		warnings = append(warnings, e.excesses()...)
	}
	if unmarked > 0 {
		warnings = append(warnings, fmt.Sprintf("written answers count as 0 until they are marked, in %d of %d rows",
			unmarked, len(entries)))
	}
	files = []string{GradebookFile, ClassFile}
	if err := book.Write(filepath.Join(dir, GradebookFile)); err != nil {
		return nil, nil, err
	}
	err = errors.Join(m.keep(dir, results, roster), writeFeedback(dir, entries, earlier),
		writePage(filepath.Join(dir, ClassFile), ClassFile, m.classOf(entries)))
	if len(m.Questions) > 0 {
		files = append(files, AnswersFile)
		err = errors.Join(err, writePage(filepath.Join(dir, AnswersFile), AnswersFile, class{Lab: m, Entries: entries}))
	}
	if roster != nil {
		files = append(files, roster.File)
		warnings = append(warnings, m.export(entries, roster)...)
		err = errors.Join(err, notebook.WriteFile(filepath.Join(dir, roster.File), roster.Export()))
	}
	return files, warnings, err
}

// enter adds a row for each result, and for each student of the roster who has none.
func (m *Master) enter(book *gradebook.Book, results []Result, roster *gradebook.Roster,
) (entries []*entry, warnings []string) {
	isGraded := map[*gradebook.Member]bool{}
	for _, r := range results {
		e := &entry{Lab: m, Result: r, hasResult: true}
		if r.Doubt != "" {
			e.Flags = append(slices.Clip(e.Flags), r.Doubt)
		}
		if roster != nil {
			e.member = roster.Find(r.Name, r.ID)
		}
		if roster != nil && (e.member == nil || isGraded[e.member]) {
			e.member = nil
			e.Flags = append(slices.Clip(e.Flags),
				"no student of the roster fits, or another submission fits the same one")
			warnings = append(warnings, fmt.Sprintf("%q fits no student of the roster alone, and is not in %s",
				r.Name, roster.File))
		}
		entries, isGraded[e.member] = append(entries, e), true
	}
	if roster != nil {
		for _, member := range roster.Members {
			if !isGraded[member] {
				r := m.unanswered(member.Name, "Nothing was handed in.")
				r.ID, r.Notes = member.ID, []string{"Nothing was handed in."}
				entries = append(entries, &entry{Lab: m, Result: r, member: member})
			}
		}
	}
	names, pages := map[string]bool{}, map[string]bool{}
	for _, e := range entries {
		e.fill(book, unique(e.Name, names), FeedbackFolder+"/"+unique(fileName(e.Name), pages)+".html")
	}
	return entries, warnings
}

func (e *entry) fill(book *gradebook.Book, name, page string) {
	days := 0
	if e.IsLate { // Canvas does not say how late.
		days = 1
	}
	if e.member != nil {
		e.ID, days = cmp.Or(e.ID, e.member.ID), max(days, e.member.DaysLate)
	}
	e.Row = book.Add(name, e.ID)
	e.Set(outOfColumn, gradebook.Format(e.Lab.Points()+e.Lab.writtenPoints()))
	for i, o := range e.Card {
		e.Set(e.Lab.testColumn(i), gradebook.Format(o.Earned()))
	}
	e.Set(notesColumn, e.remark())
	e.Set(feedbackColumn, page)
	e.Set(lateColumn, strconv.Itoa(days))
}

// total works the score out, and reports whether every written answer has its mark.
func (e *entry) total() (isMarked bool, err error) {
	number := func(column string) float64 {
		value, problem := e.Number(column)
		err = cmp.Or(err, problem)
		return value
	}
	_, marks := e.Lab.columns()
	sum := 0.0
	for _, column := range marks {
		sum += number(column)
	}
	days := max(0, number(lateColumn)-number(extensionColumn))
	if penalty := min(100, days*float64(e.Lab.rules.late)); penalty > 0 {
		e.Adjustments = append(e.Adjustments, fmt.Sprintf("The marks add up to %s. Lateness costs %s%% of that.",
			gradebook.Format(sum), gradebook.Format(penalty)))
		sum *= 1 - penalty/100
	}
	if e.Typed[scoreColumn] {
		e.Adjustments = []string{"Your instructor has set this score."}
	}
	e.Set(scoreColumn, gradebook.Format(sum))
	isMarked = true
	for i, answer := range e.Answers {
		isMarked = isMarked && (answer == "" || e.Lab.Questions[i].Points == 0 || e.Cells[questionColumn(i)] != "")
	}
	return isMarked, err
}

// writeFeedback also removes the pages of the earlier gradebook that it does not write again.
func writeFeedback(dir string, entries []*entry, earlier *gradebook.Book) error {
	for _, r := range earlier.Rows {
		page := r.Cells[feedbackColumn]
		if path.Dir(page) != FeedbackFolder || path.Ext(page) != ".html" || r.Typed[feedbackColumn] {
			continue
		}
		if err := os.Remove(filepath.Join(dir, page)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, e := range entries {
		if e.Typed[feedbackColumn] {
			continue
		}
		if err := writePage(filepath.Join(dir, e.Cells[feedbackColumn]), "feedback.html", e); err != nil {
			return err
		}
	}
	return nil
}

// export enters the scores into the roster. It leaves a mark that the course has for a student who is excused,
// or who has handed nothing in, unless the instructor has typed a score.
func (m *Master) export(entries []*entry, roster *gradebook.Roster) (warnings []string) {
	if roster.Warning != "" {
		warnings = append(warnings, roster.Warning)
	}
	for _, e := range entries {
		if e.member == nil || e.IsOutdated && !e.Typed[scoreColumn] {
			continue
		}
		mark := roster.Mark(e.member)
		isKept := strings.EqualFold(mark, "EX") || mark != "" && !e.hasResult && e.Score() == "0"
		if isKept && !e.Typed[scoreColumn] {
			warnings = append(warnings, fmt.Sprintf("%s keeps the course's own mark %s for %s",
				roster.File, mark, e.Name))
			continue
		}
		roster.Enter(e.member, e.Score(), m.Points()+m.writtenPoints(), e.Cells[commentColumn])
	}
	return warnings
}

// followRoster renames the earlier rows that have no id, since a student's row is named after the roster
// until there is a file to name it after.
func followRoster(earlier *gradebook.Book, entries []*entry, roster *gradebook.Roster) {
	names, isPresent := map[*gradebook.Member]string{}, map[string]bool{}
	for _, e := range entries {
		names[e.member], isPresent[e.Cells[gradebook.Name]] = e.Cells[gradebook.Name], true
	}
	for _, r := range earlier.Rows {
		if roster == nil || r.Cells[gradebook.ID] != "" || isPresent[r.Cells[gradebook.Name]] {
			continue
		}
		if member := roster.Find(r.Cells[gradebook.Name], ""); member != nil {
			r.Cells[gradebook.Name] = names[member]
		}
	}
}

// excesses returns a warning for each mark that is above its maximum. It counts, since it may be a bonus.
func (e *entry) excesses() (warnings []string) {
	var maxima []float64
	for _, t := range e.Lab.Tests {
		maxima = append(maxima, t.Points)
	}
	for _, q := range e.Lab.Questions {
		maxima = append(maxima, q.Points)
	}
	_, marks := e.Lab.columns()
	for i, column := range marks {
		if mark, _ := e.Number(column); e.Typed[column] && mark > maxima[i] {
			warnings = append(warnings, fmt.Sprintf("%s has %g of %g in %q", e.Name, mark, maxima[i], column))
		}
	}
	return warnings
}
