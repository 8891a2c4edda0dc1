package gradebook

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A Roster is a course's list of students: a gradebook from Canvas, a grading worksheet from Moodle, or any table
// that has a column of names, such as Moodle's gradebook.
type Roster struct {
	// File is the name for the file that the course imports.
	File    string
	Members []*Member
	Source  Source
	// Warning is what the instructor should know before importing, or "".
	Warning string

	header       []string
	preamble     [][]string // the rows before those of the students
	mark, remark int        // the columns to fill in, or -1
	byKey        map[string][]*Member
}

// A Source is what a roster is made of. It can be kept for a later run.
type Source struct {
	Records [][]string
	// Title is that of the assignment.
	Title string
}

// A Member is a student of a roster.
type Member struct {
	Name, ID string
	// DaysLate is known only from a worksheet.
	DaysLate int

	record  []string
	maximum float64 // of the course's own column, or 0
}

// ReadRoster reads a roster for the assignment with this title, which is worth so many points.
func ReadRoster(path, title string, points float64) (*Roster, error) {
	records, err := readCSV(path)
	if err != nil {
		return nil, err
	}
	r, err := Source{records, title}.Roster(points)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Roster returns the roster for an assignment that is worth so many points.
func (s Source) Roster(points float64) (r *Roster, err error) {
	r = &Roster{Source: s, header: slices.Clone(s.Records[0]), remark: -1, byKey: map[string][]*Member{}}
	switch rows := s.Records[1:]; {
	case r.column("ID") > 0 && r.column("Section") > r.column("ID"):
		r.readCanvas(rows, s.Title, points)
	case r.column("Identifier") >= 0 && r.column("Grade") >= 0:
		err = r.readWorksheet(rows)
	default:
		err = r.readTable(rows, s.Title)
	}
	if err == nil && len(r.Members) == 0 {
		err = errors.New("it lists no student")
	}
	return r, err
}

// column returns the first column that has one of these names, or -1.
func (r *Roster) column(names ...string) int {
	return slices.IndexFunc(r.header, func(header string) bool {
		header = strings.TrimSpace(header)
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(header, name) })
	})
}

func (r *Roster) cell(record []string, names ...string) string {
	if i := r.column(names...); i >= 0 {
		return strings.TrimSpace(record[i])
	}
	return ""
}

// add lists a student, who can be found by id, by name, or by any login or address in the record.
func (r *Roster) add(record []string, name, id string) *Member {
	m := &Member{Name: name, ID: id, record: slices.Clone(record)}
	email := r.cell(record, "Email address", "Email", "SIS Login ID")
	login, _, _ := strings.Cut(email, "@")
	last, first, _ := strings.Cut(name, ",")
	keys := []string{name, first + last, id, email, login,
		r.cell(record, "SIS User ID", "ID number"), r.cell(record, "Username")}
	for i := range keys {
		keys[i] = fold(keys[i])
	}
	slices.Sort(keys)
	for _, key := range append(slices.Compact(keys), "#"+id) {
		r.byKey[key] = append(r.byKey[key], m)
	}
	r.Members = append(r.Members, m)
	return m
}

// fold keeps only the letters and digits of a name, without case or accents.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFD.String(name))
}

// Find returns the one student who fits the name and the id of a submission, or nil.
func (r *Roster) Find(name, id string) *Member {
	key := fold(name)
	if id != "" && r.File != tableFile { // In another table, the ids are not those in the names of files.
		key = "#" + id
	}
	if found := r.byKey[key]; key != "" && len(found) == 1 {
		return found[0]
	}
	return nil
}

// Canvas writes an assignment's number after its title.
var canvasNumber = regexp.MustCompile(`\s*\(\d+\)\s*$`)

// readCanvas keeps the columns up to Section, which Canvas demands, and that of the assignment.
func (r *Roster) readCanvas(records [][]string, title string, points float64) {
	r.File, r.mark = "canvas.csv", r.column("Section")+1
	own := slices.IndexFunc(r.header[r.mark:], func(header string) bool {
		return fold(canvasNumber.ReplaceAllString(header, "")) == fold(title) || header == title
	})
	maximum := points
	for _, record := range records {
		if strings.TrimSpace(record[0]) == "Points Possible" && own >= 0 {
			maximum, _ = number(record[r.mark+own])
		}
	}
	for _, record := range records {
		name := r.cell(record, "Student")
		if name == "" {
			name = r.cell(record, "LastName") + ", " + r.cell(record, "FirstName")
		}
		if id := r.cell(record, "ID"); id != "" {
			m := r.add(append(slices.Clone(record[:r.mark]), ""), name, id)
			m.maximum = maximum
			if own >= 0 {
				m.record[r.mark] = record[r.mark+own]
			}
		}
	}
	if own >= 0 {
		title = r.header[r.mark+own]
	} else {
		r.Warning = fmt.Sprintf("the course has no assignment %q, so Canvas will offer to make one; "+
			"--assignment names another", title)
	}
	r.header = append(r.header[:r.mark], title)
	possible := make([]string, len(r.header))
	possible[0], possible[r.mark] = "    Points Possible", Format(maximum)
	r.preamble = [][]string{possible}
}

// In a worksheet, the status of a late student has a part such as "2 days 3 hours late".
var (
	lateness = regexp.MustCompile(`((?:\d+ [a-z]+ ){1,2})late\b`)
	digits   = regexp.MustCompile(`\d+$`)
)

// daysLate counts each day that has begun.
func daysLate(status string) (days int) {
	parts := lateness.FindStringSubmatch(status)
	if parts == nil {
		return 0
	}
	hasPart := 0
	for pair := range slices.Chunk(strings.Fields(parts[1]), 2) {
		count, _ := strconv.Atoi(pair[0])
		whole := map[string]int{"day": 1, "year": 365}[strings.TrimSuffix(pair[1], "s")]
		days += count * whole
		if whole == 0 {
			hasPart = 1
		}
	}
	return days + hasPart
}

func (r *Roster) readWorksheet(records [][]string) error {
	r.File, r.mark, r.remark = "moodle.csv", r.column("Grade"), r.column("Feedback comments")
	if r.column("Scale") >= 0 {
		return errors.New("the assignment is graded on a scale; in Moodle, set its grade type to points")
	}
	for _, record := range records {
		identifier := r.cell(record, "Identifier")
		name := r.cell(record, "Full name")
		if name == "" { // The submissions are anonymous.
			name = identifier
		}
		m := r.add(record, name, digits.FindString(identifier))
		m.DaysLate = daysLate(r.cell(record, "Status"))
		m.maximum, _ = number(r.cell(record, "Maximum Grade"))
	}
	return nil
}

const tableFile = "import.csv"

func (r *Roster) readTable(records [][]string, title string) error {
	full, first, last := []string{"Name", "Full name", "Student"}, "First name", []string{"Last name", "Surname"}
	if r.column(full...) < 0 && r.column(last...) < 0 {
		return fmt.Errorf("it has no column Name, Full name, Student, Last name or Surname; export it in English, "+
			"or rename one of %q", r.header)
	}
	r.File, r.mark = tableFile, len(r.header)
	for _, record := range records {
		name := r.cell(record, full...)
		if name == "" {
			name = strings.TrimSpace(r.cell(record, first) + " " + r.cell(record, last...))
		}
		r.add(append(slices.Clone(record), ""), name, r.cell(record, "ID", "ID number"))
	}
	r.header = append(r.header, title)
	return nil
}

// Mark returns what the course has for a student, such as "9.00", "EX" or nothing, until [Roster.Enter] replaces it.
func (r *Roster) Mark(m *Member) string { return strings.TrimSpace(m.record[r.mark]) }

// Enter gives a student a score and a comment. The score is scaled to the maximum that the course has for it.
// It may also be a word, such as Canvas's EX for a student who is excused.
func (r *Roster) Enter(m *Member, score string, outOf float64, comment string) {
	if value, isNumber := number(score); isNumber && m.maximum > 0 && outOf > 0 {
		score = Format(value / outOf * m.maximum)
	}
	m.record[r.mark] = score
	if r.remark >= 0 && comment != "" {
		m.record[r.remark] = html.EscapeString(comment) // Moodle takes the cell for HTML.
	}
}

// Export returns the file that the course imports.
func (r *Roster) Export() []byte {
	records := append([][]string{r.header}, r.preamble...)
	for _, m := range r.Members {
		record := slices.Clone(m.record)
		for i, text := range record {
			if text != "-" { // Moodle writes that for a time that is not set.
				record[i] = toSheet(text)
			}
		}
		records = append(records, record)
	}
	return formatCSV(records)
}
