package lab

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A Student is who has handed a file in, as far as its path tells.
type Student struct {
	// Name comes from the student's folder or file. No two students' names differ only in case.
	Name string
	// ID is the number that Canvas or Moodle gives the student, if the path has one.
	ID string
	// IsLate says that Canvas has marked the file as late.
	IsLate bool
	// Doubt says why another of the student's files might be the one that should count.
	Doubt string
}

var (
	// Moodle names a folder NAME_ID_assignsubmission_file, or puts that before the name of each file.
	moodleName = regexp.MustCompile(`(?:^|/)([^/]*?)_(\d+)_assignsubmission_[a-z]+`)
	// Canvas names a file NAME_USER_ATTACHMENT_FILE, with LATE after the name, and -N if it is handed in again.
	canvasName = regexp.MustCompile(`^([^_/ ]*)(_LATE|_late)?_(\d+)_(\d+)_(.*?)(?: ?\(\d+\))?(?:-\d+)?$`)
)

// name names each submission after the student's folder or file: class/kim/lab1.ipynb becomes kim.
// It drops the folders that all paths share, the extension, and last parts that are only the master's name.
func (f *Found) name() {
	var shared []string
	for i, s := range f.Submissions {
		folders := strings.Split(path.Dir(s.File), "/")
		if i == 0 {
			shared = folders
		}
		for len(shared) > len(folders) || !slices.Equal(shared, folders[:len(shared)]) {
			shared = shared[:len(shared)-1]
		}
	}
	isCanvas := f.mayBeFromCanvas()
	for i := range f.Submissions {
		s := &f.Submissions[i]
		moodle := moodleName.FindStringSubmatch(s.File)
		parts := strings.Split(path.Dir(s.File), "/")
		s.File = strings.Join(append(parts[len(shared):], path.Base(s.File)), "/")
		s.Name = strings.ReplaceAll(stem(s.File), ".zip/", "/")
		for f.isNamesake(s.Name) && strings.Contains(s.Name, "/") {
			s.Name = path.Dir(s.Name)
		}
		if canvas := canvasName.FindStringSubmatch(s.Name); moodle != nil {
			s.Name, s.ID = moodle[1], moodle[2]
		} else if canvas != nil && isCanvas {
			s.attempt, _ = strconv.Atoi(canvas[4])
			s.Name, s.IsLate, s.ID = cmp.Or(canvas[1], canvas[3]), canvas[2] != "", canvas[3]
			s.hasLabsName = f.isNamesake(canvas[5])
		}
		s.Name = norm.NFC.String(strings.ToValidUTF8(s.Name, "?"))
	}
}

// mayBeFromCanvas tells Canvas's names from such as cs_101_1_kim and cs_101_1_lee, which are of several students.
// Canvas gives each file a number of its own, and its names do not all begin alike unless they are one student's.
func (f *Found) mayBeFromCanvas() bool {
	students, attachments, files := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, s := range f.Submissions {
		parts := canvasName.FindStringSubmatch(path.Base(stem(s.File)))
		if parts == nil || s.isOther {
			continue
		}
		if attachments[parts[4]] && !files[parts[5]] {
			return false
		}
		students[cmp.Or(parts[1], parts[3])], attachments[parts[4]], files[parts[5]] = true, true, true
	}
	return len(students) > 1 || len(files) == 1 || slices.ContainsFunc(slices.Collect(maps.Keys(files)), f.isNamesake)
}

// owner is the same for all the files of one student.
func (s Submission) owner() string {
	if s.ID != "" {
		return s.Name + "/" + s.ID
	}
	folder, _, _ := strings.Cut(s.File, "/")
	return strings.TrimSuffix(folder, ".zip")
}

// choose leaves out the files that do not count, and makes the students' names differ.
func (f *Found) choose(allAttempts bool) {
	byOwner, hasFolders := map[string][]Submission{}, false
	for _, s := range f.Submissions {
		byOwner[s.owner()] = append(byOwner[s.owner()], s)
		hasFolders = hasFolders || !s.isOther && strings.Contains(s.File, "/")
	}
	var chosen []Submission
	for _, s := range f.Submissions {
		files := byOwner[s.owner()]
		best := slices.MaxFunc(files, Submission.compare)
		switch {
		case s.isOther && best.File != s.File:
		case s.isOther && s.ID == "" && (!hasFolders || !strings.Contains(s.File, "/")): // It is no student's.
		case s.isOther && s.ID == "":
			s.Name = norm.NFC.String(strings.ToValidUTF8(s.owner(), "?"))
			chosen = append(chosen, s)
		case s.compare(best) < 0 && !allAttempts:
			f.Skipped = append(f.Skipped, s.File)
		default:
			isLater := func(other Submission) bool { return !other.isOther && other.attempt > s.attempt }
			if i := slices.IndexFunc(files, isLater); i >= 0 && !allAttempts {
				s.Doubt = "a later file is not graded, because this one has the lab's name: " + files[i].File
			}
			chosen = append(chosen, s)
		}
	}
	slices.SortStableFunc(chosen, func(a, b Submission) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID), a.compare(b))
	})
	separateNames(chosen)
	f.Submissions = chosen
}

// separateNames numbers the names that several students have.
func separateNames(chosen []Submission) {
	taken, named := map[string]bool{}, map[string]string{}
	for i, s := range chosen {
		if s.ID == "" || named[s.owner()] == "" {
			named[s.owner()] = unique(s.Name, taken)
		}
		chosen[i].Name = named[s.owner()]
	}
}

// compare orders one student's files: notebooks after other files, then those with the lab's name, then the latest.
func (s Submission) compare(other Submission) int {
	rank := func(s Submission) int {
		switch {
		case s.isOther:
			return 0
		case s.hasLabsName:
			return 2
		}
		return 1
	}
	return cmp.Or(rank(s)-rank(other), cmp.Compare(s.attempt, other.attempt))
}

// Best keeps the best result of each student, or of equal ones the latest. It takes them in the order of [Master.Find].
func (m *Master) Best(results []Result) (best []Result) {
	earned := func(r Result) float64 {
		points, _ := r.Total()
		return points
	}
	worth := func(r Result) float64 {
		if r.IsLate {
			return earned(r) * (1 - float64(m.rules.late)/100)
		}
		return earned(r)
	}
	for _, r := range results {
		switch last := len(best) - 1; {
		case last < 0 || best[last].Name != r.Name:
			best = append(best, r)
		case worth(r) >= worth(best[last]):
			best[last] = r
		case earned(r) > earned(best[last]):
			best[last].Doubt = "a late attempt has better marks, and would count with an extension"
		}
	}
	return best
}

// unique numbers a name that is taken, in any case, and takes it.
func unique(name string, taken map[string]bool) string {
	numbered := name
	for n := 2; taken[strings.ToLower(numbered)]; n++ {
		numbered = fmt.Sprintf("%s (%d)", name, n)
	}
	taken[strings.ToLower(numbered)] = true
	return numbered
}
