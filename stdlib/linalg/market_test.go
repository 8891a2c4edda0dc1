package linalg

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/mat"
)

const banner = "%%MatrixMarket matrix "

var marketFiles = map[string][]float64{ // of two rows
	banner + "coordinate real general\n% é\n\n2 3 4\n2 3 1.5D+01\n1 1 -.5\n 1\t2  +2\n1 2 1e0\n": {-.5, 3, 0, 0, 0, 15},
	banner + "Coordinate INTEGER Symmetric\n2 2 2\n1 1 4\n2 1 -1\n":                              {4, -1, -1, 0},
	banner + "coordinate pattern symmetric\n2 2 1\n1 2\n":                                        {0, 1, 1, 0},
	banner + "coordinate real skew-symmetric\n2 2 1\n2 1 3\n":                                    {0, -3, 3, 0},
	banner + "coordinate real general\n2 1 0\n":                                                  {0, 0},
	banner + "array real general\n2 3\n1\n2\n3\n4\n5\n6\n":                                       {1, 3, 5, 2, 4, 6},
	banner + "array real symmetric\n2 2\n1\n2\n3\n":                                              {1, 2, 2, 3},
	banner + "array real skew-symmetric\n2 2\n7\n":                                               {0, -7, 7, 0},
}

func TestReadMatrixMarket(t *testing.T) {
	for clean, want := range marketFiles {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		crlf := strings.ReplaceAll(clean, "\n", " \r\n")
		for _, text := range []string{clean, "\ufeff" + clean, crlf, strings.TrimSpace(clean), clean + "\n\n", utf16} {
			m, err := ReadMatrixMarket(strings.NewReader(text))
			if err != nil || !mat.Equal(m, mat.NewDense(2, len(want)/2, want)) {
				t.Errorf("%q: got %v, %v", text, m, err)
			}
		}
	}
}

func TestBadMatrixMarket(t *testing.T) {
	const general = banner + "coordinate real general\n"
	for text, want := range map[string]string{
		"":                                      "empty",
		"1,2\n3,4\n":                            `line 1: a Matrix Market file starts like`,
		banner + "coordinate complex general":   `is "complex"`,
		banner + "array real general\r1 1\r1\r": "bare CR",
		general:                                 "ends before the numbers",
		general + "2 2\n":                       "want the numbers of rows, columns and entries",
		general + "0 2 0\n":                     "cannot be 0×2",
		general + "2 2 2\n1 1 1\n":              "ends after 1 of its 2 entries",
		general + "2 2 400000000\n1 1 1\n":      "ends after 1 of its 400000000 entries",
		general + "2 2 1\n1 1 1\n2 2 1\n":       "line 4: there are more entries than the 1",
		general + "2 2 1\n1 1":                  `line 3: want "row column value", not "1 1"`,
		general + "2 2 1\n0 1 1\n":              `the row must be from 1 to 2, not "0"`,
		general + "2 2 1\n1 1 1,5\n":            `"1,5" is not a number`,
		general + "2 2 1\n1 1 1e999\n":          "too large",
		general + "2000000000 2 0\n":            "past the limit",
		general + "2 2 2000000000\n":            "past the limit",
		general + strings.Repeat("%", maxLine):  "line 2: longer than the limit",

		banner + "array real general\n99999 99999\n":                  "past the limit",
		banner + "array real symmetric\n2 3\n":                        "cannot be symmetric",
		banner + "coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n":   "call it general",
		banner + "coordinate real skew-symmetric\n2 2 1\n1 1 1\n":     "zeros on its diagonal",
		banner + "coordinate pattern general\n2 2 1\n1 1 5\n":         `want "row column"`,
		banner + "coordinate real general\n2 2 1\n1 1 \u22121.5\n2 2": `\u2212`,
	} {
		_, err := ReadMatrixMarket(strings.NewReader(text))
		wantError(t, err, nil, want)
	}
}

func TestSaveAndLoad(t *testing.T) {
	dir := t.TempDir()
	for _, a := range []mat.Matrix{Random(5, 7, 1), Random(5, 7, 1).T(), Poisson(3), CSROf(Random(2, 9, 1)).T()} {
		for _, name := range []string{"é m.mtx", "m.mtx.gz"} {
			path := filepath.Join(dir, name)
			if err := Save(path, a); err != nil {
				t.Fatal(err)
			}
			d, err1 := LoadDense(path)
			s, err2 := LoadCSR(path)
			if err1 != nil || err2 != nil || !mat.Equal(d, a) || !mat.Equal(s, a) {
				t.Errorf("a %T in %s came back changed: %v, %v", a, name, err1, err2)
			}
		}
	}
	path := filepath.Join(dir, "m.mtx.gz")
	wantError(t, Save(path, &mat.Dense{}), ErrShape, "cannot save")
	if _, err := LoadCSR(path); err != nil {
		t.Errorf("a failed save harmed the old file: %v", err)
	}
	if files, _ := os.ReadDir(dir); len(files) != 2 {
		t.Errorf("files were left behind: %v", files)
	}
	if err := os.Truncate(path, 100); err != nil {
		t.Fatal(err)
	}
	_, err := LoadCSR(path)
	wantError(t, err, nil, "m.mtx.gz: unexpected EOF")
}

// FuzzMatrixMarket checks that whatever is read can be multiplied, and written and read again.
func FuzzMatrixMarket(f *testing.F) {
	for text := range marketFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ReadMatrixMarket(strings.NewReader(text))
		if err != nil {
			return
		}
		var first, second bytes.Buffer
		if rows, cols := m.Dims(); max(rows, cols) < 1000 {
			MatVec(m, make([]float64, cols))
		}
		_ = WriteMatrixMarket(&first, m)
		m, err = ReadMatrixMarket(bytes.NewReader(first.Bytes()))
		if err != nil || WriteMatrixMarket(&second, m) != nil || first.String() != second.String() {
			t.Errorf("%q came back as %q: %v", &first, &second, err)
		}
	})
}
