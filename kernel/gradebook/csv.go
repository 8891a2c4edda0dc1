package gradebook

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gophernb/gophernb/internal/textfile"
)

// readCSV returns the rows of a file that are not blank, all of one length.
// Where the decimal sign is a comma, Excel and Canvas put semicolons between the cells.
func readCSV(path string) ([][]string, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if !utf8.ValidString(text) {
		return nil, fmt.Errorf(`%s is not in UTF-8; in Excel, save it as "CSV UTF-8"`, path)
	}
	header, _, _ := strings.Cut(text, "\n")
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	if first := strings.IndexAny(header, ",;\t"); first >= 0 {
		reader.Comma = rune(header[first])
	}
	records, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	records = slices.DeleteFunc(records, func(r []string) bool { return strings.TrimSpace(strings.Join(r, "")) == "" })
	if len(records) == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	width := len(slices.MaxFunc(records, func(a, b []string) int { return len(a) - len(b) }))
	for i, record := range records {
		records[i] = append(record, make([]string, width-len(record))...)
	}
	return records, nil
}

func formatCSV(records [][]string) []byte {
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(records) // Writing to a buffer cannot fail.
	return out.Bytes()
}

// Format writes a mark, without the noise of adding fractions.
func Format(mark float64) string { return strconv.FormatFloat(math.Round(mark*1e4)/1e4, 'f', -1, 64) }

func number(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), ",", ".", 1), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, false
	}
	return value, true
}

func startsFormula(text string) bool {
	_, isNumber := number(text)
	text = strings.TrimSpace(text)
	return text != "" && strings.Contains("=+-@", text[:1]) && !isNumber
}

// toSheet keeps a spreadsheet from running a text as a formula.
func toSheet(text string) string {
	if startsFormula(text) {
		return "'" + text
	}
	return text
}

// fromSheet takes off an apostrophe that marks a text.
func fromSheet(text string) string {
	if rest, ok := strings.CutPrefix(text, "'"); ok && (startsFormula(rest) || looksLikeValue().MatchString(rest)) {
		return rest
	}
	return strings.TrimSpace(text)
}

// losesDigits reports whether a spreadsheet would change an id that it takes for a number.
func losesDigits(id string) bool {
	return looksLikeValue().MatchString(id) && (id[0] == '0' || len(id) > 11 || strings.Trim(id, "0123456789") != "")
}

// looksLikeValue matches what a spreadsheet would take for a number, a date or a truth value, and so alter.
var looksLikeValue = sync.OnceValue(func() *regexp.Regexp {
	const (
		number = `[\d\s.,:/e%$()+-]*\d[\d\s.,:/e%$()+-]*`
		hour   = `\d[\d:]*\s+[ap]m?`
		month  = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`
		date   = month + `[\s./-]*\d+|\d+[\s./-]*` + month
	)
	return regexp.MustCompile(`(?i)^\s*(` + number + `|` + hour + `|true|false|` + date + `)\s*$`)
})
