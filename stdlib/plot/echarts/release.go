//go:build release

package echarts

import _ "embed"

// A release's build supplies the file.
//
//go:embed _echarts.min.js
var released []byte

func init() { carried = released }
