// Package echarts finds a local copy of Apache ECharts, the script that makes charts interactive.
//
// No Go module carries ECharts. This package gets it once with "npm pack", checks its hash,
// and keeps it in the user's cache folder. A release's binary carries it. Without it a chart is still a picture.
package echarts

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	Version = "5.4.3"
	// File is the name under which a chart looks for the script in the kernelspec folder.
	File = "echarts.min.js"
	// Integrity is the script's hash, as an HTML integrity attribute.
	Integrity = "sha384-BQKzmHvQLMCAnL3UtDBA1Al5tFjsCz1wrMlIUA1wkzo14DYkRWjywW+p9pCj0cwd"
	// Attribute marks the element of each chart that uses the script.
	Attribute = "data-gophernb-echarts"

	cdn          = "https://cdn.jsdelivr.net/npm/echarts@" + Version + "/dist/" + File
	fetchTimeout = 20 * time.Second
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

// carried is the script in a release's binary.
var carried []byte

// Local returns the copy in the binary or in the cache, or nil if there is none.
func Local() []byte {
	if carried != nil {
		return carried
	}
	return read(filepath.Join(cacheDir(), File))
}

// Script returns the [Local] copy, or else fetches and caches one. It prints nothing.
// Its error, such as for want of npm or a network, need not stop the caller.
func Script(ctx context.Context) ([]byte, error) {
	if script := Local(); script != nil {
		return script, nil
	}
	script, err := fetch(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot get ECharts %s: %w", Version, err)
	}
	if dir := cacheDir(); dir != "" {
		_ = write(dir, script) // A cache that cannot be written only costs another fetch.
	}
	return script, nil
}

// Install puts [Script] into dir, as [File].
func Install(ctx context.Context, dir string) error {
	script, err := Script(ctx)
	if err != nil {
		return err
	}
	return write(dir, script)
}

func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "gophernb", "echarts-"+Version)
}

func integrity(script []byte) string {
	sum := sha512.Sum384(script)
	return "sha384-" + base64.StdEncoding.EncodeToString(sum[:])
}

// read returns nil for a file that is missing or is not the script, such as one half written.
func read(path string) []byte {
	script, err := os.ReadFile(path)
	if err != nil || integrity(script) != Integrity {
		return nil
	}
	return script
}

func write(dir string, script []byte) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, File), script, 0o644)
}

func fetch(ctx context.Context) ([]byte, error) {
	dir, err := os.MkdirTemp("", "gophernb-echarts-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	npm := exec.CommandContext(ctx, "npm", "pack", "echarts@"+Version, "--silent", "--ignore-scripts",
		"--prefer-offline", "--no-update-notifier", "--fetch-retries=0", "--fetch-timeout=5000")
	npm.Dir = dir
	if err := npm.Run(); err != nil {
		return nil, fmt.Errorf("npm pack: %w", errors.Join(ctx.Err(), err))
	}
	archive, err := os.Open(filepath.Join(dir, "echarts-"+Version+".tgz"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	return extract(archive)
}

// extract takes the script out of the npm package.
func extract(archive io.Reader) ([]byte, error) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return nil, fmt.Errorf("looking for %s in the package: %w", File, err)
		}
		if header.Name != "package/dist/"+File {
			continue
		}
		script, err := io.ReadAll(files)
		if err != nil {
			return nil, err
		}
		if got := integrity(script); got != Integrity {
			return nil, fmt.Errorf("%s has the hash %s, not %s", File, got, Integrity)
		}
		return script, nil
	}
}
