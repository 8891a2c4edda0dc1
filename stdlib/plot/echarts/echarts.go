// Package echarts finds a local copy of Apache ECharts, the script that makes charts interactive.
//
// No Go module carries ECharts. It is fetched once with "npm pack", checked by its hash,
// and kept in the user's cache folder. A release's binary carries it. Without it a chart is still a picture.
package echarts

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gophernb/gophernb/internal/npm"
)

const (
	Version = npm.EChartsVersion
	// File is the name under which a chart looks for the script in the kernelspec folder.
	File = "echarts.min.js"
	// Integrity is the script's hash, as an HTML integrity attribute.
	Integrity = npm.EChartsHash
	// Attribute marks the element of each chart that uses the script.
	Attribute = "data-gophernb-echarts"

	cdn = "https://cdn.jsdelivr.net/npm/echarts@" + Version + "/dist/" + File
)

// CDN returns the address from which a browser gets the script when there is no local copy.
// It is empty if the environment variable GOPHERNB_CDN is "off".
func CDN() string {
	if strings.EqualFold(os.Getenv("GOPHERNB_CDN"), "off") {
		return ""
	}
	return cdn
}

// WithoutCDN returns a figure's HTML as it would be with GOPHERNB_CDN=off.
func WithoutCDN(html string) string { return strings.ReplaceAll(html, cdn, "") }

// UsedBy reports whether a piece of HTML holds a chart that uses the script. A page that
// holds such charts puts [Script] in one script element before the first. The script needs no escaping there.
func UsedBy(html string) bool { return strings.Contains(html, " "+Attribute) }

// Local returns the copy in the binary or in the cache, or nil if there is none.
func Local() []byte { return npm.ECharts.Local() }

// Script returns the [Local] copy, or else fetches and caches one. It prints nothing.
// Its error, such as for want of npm or a network, need not stop the caller.
func Script(ctx context.Context) ([]byte, error) {
	files, err := npm.Get(ctx, npm.ECharts)
	if err != nil {
		return nil, fmt.Errorf("cannot get ECharts %s: %w", Version, err)
	}
	return files[npm.ECharts], nil
}

// Install puts [Script] into dir, as [File].
func Install(ctx context.Context, dir string) error {
	script, err := Script(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, File), script, 0o644)
}
