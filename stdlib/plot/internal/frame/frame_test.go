package frame

import (
	"testing"

	"github.com/gophernb/gophernb/stdlib/display"
)

func TestCaptureFindsTheFigureThatABundleShows(t *testing.T) {
	bundle, picture := Capture(func() display.Bundle {
		(&Figure{Width: 100}).Bundle()
		shown := (&Figure{Width: 200}).Bundle()
		(&Figure{Width: 300}).Bundle()
		shown[display.Text] = "changed"
		return shown
	})
	if picture == nil || picture.Width != 200 {
		t.Errorf("got the picture %+v", picture)
	}
	if _, picture := Capture(bundle.Display); picture != nil {
		t.Error("a picture has outlived its capture")
	}
}

func TestCompact(t *testing.T) {
	script := "// One.\n/**\n * Two.\n */\nconst a =\n  /** @type {string} */ (b);\n"
	if got, want := compact(script), "const a = (b); "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
