//go:build release

package npm

import (
	"archive/zip"
	_ "embed"
	"strings"
)

// A release's build supplies the file; see internal/release.
//
//go:embed _files.zip
var released string

func init() {
	archive, err := zip.NewReader(strings.NewReader(released), int64(len(released)))
	if err != nil {
		panic(err)
	}
	carried = archive
}
