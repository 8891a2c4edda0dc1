// Package textfile reads the small files that people write in an editor.
package textfile

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 64 << 20

// Read returns the text of a file in UTF-8, or in UTF-16 with a byte-order mark. Its errors name the file.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxSize>>20)
	}
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // What it cannot decode, it replaces.
	return string(data), nil
}
