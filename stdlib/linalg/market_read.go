package linalg

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/stdlib/interrupt"
)

const maxLine = 1 << 20

// LoadCSR reads a Matrix Market file of either form as a sparse matrix. A name that ends in .gz means gzip.
func LoadCSR(path string) (*CSR, error) {
	m, err := load(path, false)
	if err != nil {
		return nil, err
	}
	return CSROf(m), nil
}

// LoadDense is [LoadCSR] for a dense matrix. A vector comes as one column: take it with [mat.Col].
func LoadDense(path string) (*mat.Dense, error) {
	m, err := load(path, true)
	if err != nil {
		return nil, err
	}
	if d, ok := m.(*mat.Dense); ok {
		return d, nil
	}
	return dense(copyOf[float64](m)), nil
}

// ReadMatrixMarket returns a *[CSR] for the coordinate form, and a *[mat.Dense] for the array form.
// It reads real, integer and pattern matrices that are general, symmetric or skew-symmetric.
func ReadMatrixMarket(r io.Reader) (mat.Matrix, error) {
	return readMarket("Matrix Market data", r, false)
}

func gzipped(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".gz") }

func load(path string, wantDense bool) (mat.Matrix, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("linalg: %w", err)
	}
	defer file.Close()
	var r io.Reader = file
	if gzipped(path) {
		r, err = gzip.NewReader(file)
		if err != nil {
			return nil, fmt.Errorf("linalg: %s: %w", path, err)
		}
	}
	return readMarket(path, r, wantDense)
}

// A marketReader reads one file.
type marketReader struct {
	lines  *bufio.Scanner
	line   int
	fields []string // of the current line

	array, pattern      bool
	mirror              float64 // what an element is multiplied by across the diagonal, or 0 in a general matrix
	rows, cols, entries int
}

func readMarket(name string, r io.Reader, wantDense bool) (mat.Matrix, error) {
	p := &marketReader{lines: bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
	p.lines.Buffer(make([]byte, 64<<10), maxLine)
	m, err := p.read(wantDense)
	switch cause := p.lines.Err(); {
	case errors.Is(cause, bufio.ErrTooLong):
		return nil, fmt.Errorf("linalg: %s, line %d: longer than the limit of %d bytes", name, p.line+1, maxLine)
	case cause != nil:
		return nil, fmt.Errorf("linalg: %s: %w", name, cause)
	case err != nil:
		message := strings.TrimPrefix(err.Error(), "linalg: ")
		return nil, fmt.Errorf("linalg: %s, line %d: %s", name, max(1, p.line), message)
	}
	return m, nil
}

func (p *marketReader) read(wantDense bool) (mat.Matrix, error) {
	if err := p.readBanner(); err != nil {
		return nil, err
	}
	if err := p.readSize(wantDense); err != nil {
		return nil, err
	}
	if p.array {
		return p.readArray()
	}
	return p.readCoordinates()
}

// next moves to the next line that is not blank, and not a comment unless those are wanted.
func (p *marketReader) next(comments bool) bool {
	for p.lines.Scan() {
		p.line++
		if p.line%4096 == 0 {
			interrupt.Check()
		}
		p.fields = slices.AppendSeq(p.fields[:0], strings.FieldsSeq(p.lines.Text()))
		if len(p.fields) > 0 && (comments || p.fields[0][0] != '%') {
			return true
		}
	}
	return false
}

func (p *marketReader) text() string { return strings.Join(p.fields, " ") }

func (p *marketReader) readBanner() error {
	const example = "%%MatrixMarket matrix coordinate real general"
	if !p.next(true) {
		return errors.New("the file is empty")
	}
	if strings.Contains(strings.TrimSpace(p.lines.Text()), "\r") {
		return errors.New("lines end with a bare CR: save the file with LF or CRLF")
	}
	words := strings.Fields(strings.ToLower(p.text()))
	if len(words) != 5 || strings.TrimLeft(words[0], "%") != "matrixmarket" || words[1] != "matrix" {
		return fmt.Errorf("a Matrix Market file starts like %q, not %.100q", example, p.text())
	}
	for i, known := range [][]string{
		{"coordinate", "array"},
		{"real", "double", "integer", "unsigned-integer", "pattern"},
		{"general", "symmetric", "skew-symmetric"},
	} {
		if word := words[2+i]; !slices.Contains(known, word) {
			return fmt.Errorf("cannot read a matrix that is %.40q, only one of: %s", word, strings.Join(known, ", "))
		}
	}
	p.array, p.pattern = words[2] == "array", words[3] == "pattern"
	p.mirror = map[string]float64{"symmetric": 1, "skew-symmetric": -1}[words[4]]
	if p.array && p.pattern {
		return errors.New("an array cannot be a pattern")
	}
	return nil
}

func (p *marketReader) readSize(wantDense bool) error {
	sizes, want := []*int{&p.rows, &p.cols, &p.entries}, "rows, columns and entries"
	if p.array {
		sizes, want = sizes[:2], "rows and columns"
	}
	if !p.next(false) {
		return fmt.Errorf("the file ends before the numbers of %s", want)
	}
	for i, size := range sizes {
		n, err := strconv.Atoi(p.fields[min(i, len(p.fields)-1)])
		if err != nil || n < 0 || len(p.fields) != len(sizes) {
			return fmt.Errorf("want the numbers of %s, not %.60q", want, p.text())
		}
		*size = n
	}
	if p.mirror != 0 && p.rows != p.cols {
		return fmt.Errorf("a %d×%d matrix cannot be symmetric", p.rows, p.cols)
	}
	if p.array || wantDense {
		if err := checkSize(p.rows, p.cols); err != nil {
			return err
		}
	}
	if p.entries > maxEntries/2 { // leaves room for mirror images
		return fmt.Errorf("%d entries are past the limit of %d", p.entries, maxEntries/2)
	}
	return checkSparseSize(p.rows, p.cols, p.entries)
}

// eachEntry calls read for each line that is left. It allocates nothing in advance, because the header may be wrong.
func (p *marketReader) eachEntry(total int, form []string, read func() error) error {
	for i := range total {
		if !p.next(false) {
			return fmt.Errorf("the file ends after %d of its %d entries", i, total)
		}
		if len(p.fields) != len(form) {
			return fmt.Errorf("want %q, not %.60q", strings.Join(form, " "), p.text())
		}
		if err := read(); err != nil {
			return err
		}
	}
	if p.next(false) {
		return fmt.Errorf("there are more entries than the %d that the header gives", total)
	}
	return nil
}

func (p *marketReader) value() (float64, error) {
	if p.pattern {
		return 1, nil
	}
	text := p.fields[len(p.fields)-1]
	v, err := strconv.ParseFloat(text, 64)
	if err != nil { // Fortran writes 1.5D+00
		v, err = strconv.ParseFloat(strings.Replace(strings.ToLower(text), "d", "e", 1), 64)
	}
	switch {
	case err != nil && math.IsInf(v, 0):
		return 0, fmt.Errorf("%.40q is too large for a float64", text)
	case err != nil:
		return 0, fmt.Errorf("%+.40q is not a number like -1.5e3", text)
	}
	return v, nil
}

func index(what, text string, most int) (int, error) {
	i, err := strconv.Atoi(text)
	if err != nil || i < 1 || i > most {
		return 0, fmt.Errorf("the %s must be from 1 to %d, not %.40q", what, most, text)
	}
	return i - 1, nil
}

func (p *marketReader) readCoordinates() (mat.Matrix, error) {
	form := []string{"row", "column", "value"}
	if p.pattern {
		form = form[:2]
	}
	var entries []Entry
	var above, below bool
	err := p.eachEntry(p.entries, form, func() error {
		row, rowErr := index("row", p.fields[0], p.rows)
		col, colErr := index("column", p.fields[1], p.cols)
		value, valueErr := p.value()
		if err := cmp.Or(rowErr, colErr, valueErr); err != nil {
			return err
		}
		e := Entry{row, col, value}
		if len(entries)+2 > cap(entries) { // append grows a long slice by only a quarter
			entries = slices.Grow(entries, len(entries)+2)
		}
		entries = append(entries, e)
		above, below = above || e.Row < e.Col, below || e.Row > e.Col
		switch {
		case p.mirror != 0 && above && below:
			return errors.New("a symmetric file lists one side of the diagonal, and this has both: " +
				"if it lists every element, call it general")
		case p.mirror != 0 && e.Row != e.Col:
			entries = append(entries, Entry{e.Col, e.Row, p.mirror * e.Value})
		case p.mirror < 0 && e.Value != 0:
			return errors.New("a skew-symmetric matrix has only zeros on its diagonal")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return NewCSR(p.rows, p.cols, entries), nil
}

// readArray reads column after column. In a symmetric matrix a column starts on the diagonal,
// and in a skew-symmetric one just below it.
func (p *marketReader) readArray() (mat.Matrix, error) {
	top := func(int) int { return 0 }
	total := p.rows * p.cols
	if p.mirror != 0 {
		total = p.rows * (p.rows + int(p.mirror)) / 2
		top = func(j int) int { return j + (1-int(p.mirror))/2 }
	}
	var values []float64
	err := p.eachEntry(total, []string{"value"}, func() error {
		v, err := p.value()
		values = append(values, v)
		return err
	})
	if err != nil {
		return nil, err
	}
	b := newBlock[float64](p.rows, p.cols)
	for j := range p.cols {
		interrupt.Check()
		for i := top(j); i < p.rows; i++ {
			if p.mirror != 0 {
				b.Row(j)[i] = p.mirror * values[0]
			}
			b.Row(i)[j], values = values[0], values[1:]
		}
	}
	return dense(b), nil
}
