//go:build release

package bundle

import _ "embed"

// A release's build supplies the file; see internal/release.
//
//go:embed _bundle.zip
var released string

func init() { carried = released }
