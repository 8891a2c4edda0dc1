// Package gophernb holds the source of the packages that cells can import from this module.
// With it, an installed binary can work out their types and show their docs when the checkout is gone.
package gophernb

import "embed"

// Source has go.mod, go.sum, stdlib, the prelude and what they import, at their paths in the module.
//
//go:embed go.mod go.sum stdlib dsl/prelude internal/atomicfile internal/npm internal/hosting/*.go
//go:embed internal/cluster internal/origin internal/phrase internal/story internal/textfile
var Source embed.FS
