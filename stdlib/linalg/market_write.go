package linalg

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/gophernb/gophernb/internal/atomicfile"
	"github.com/gophernb/gophernb/stdlib/interrupt"
)

// WriteMatrixMarket writes a [CSR] in the coordinate form and any other matrix as an array.
// It writes as many digits as it takes to read the same numbers back.
func WriteMatrixMarket(w io.Writer, a mat.Matrix) error {
	out := bufio.NewWriterSize(w, 64<<10) // it keeps its first error for Flush
	endLine := func(line []byte, v float64) {
		_, _ = out.Write(append(strconv.AppendFloat(line, v, 'g', -1, 64), '\n'))
	}
	rows, cols := a.Dims()
	if rows == 0 || cols == 0 {
		return checkSize(rows, cols)
	}
	if s := sparseOf(a); s != nil {
		fmt.Fprintln(out, "%%MatrixMarket matrix coordinate real general")
		fmt.Fprintln(out, rows, cols, s.NonZeros())
		s.DoNonZero(func(i, j int, v float64) {
			line := append(strconv.AppendInt(out.AvailableBuffer(), int64(i+1), 10), ' ')
			endLine(append(strconv.AppendInt(line, int64(j+1), 10), ' '), v)
		})
		return out.Flush()
	}
	fmt.Fprintln(out, "%%MatrixMarket matrix array real general")
	fmt.Fprintln(out, rows, cols)
	for j := range cols {
		interrupt.Check()
		for i := range rows {
			endLine(out.AvailableBuffer(), a.At(i, j))
		}
	}
	return out.Flush()
}

// Save writes a Matrix Market file, with gzip if its name ends in .gz.
// An older file stays as it is until the new one is complete.
func Save(path string, a mat.Matrix) error {
	err := atomicfile.Stream(path, func(file io.Writer) error {
		if !gzipped(path) {
			return WriteMatrixMarket(file, a)
		}
		z := gzip.NewWriter(file)
		return cmp.Or(WriteMatrixMarket(z, a), z.Close())
	})
	if err != nil {
		return fmt.Errorf("linalg: cannot save %s: %w", path, err)
	}
	return nil
}
