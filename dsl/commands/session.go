package commands

import (
	"context"
	"strings"

	"github.com/gophernb/gophernb/dsl/cellerr"
	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/param"
)

const resetHelp = `Forgets all declarations, imports and variables.
The goroutines that cells have started are ended.`

func (r *script) reset(c call) (display.Bundle, *cellerr.Error) {
	r.Reset()
	r.Commit(c.as(c.Name))
	return nil, nil
}

const requireHelp = `Downloads a module, so that cells can import its packages at that version.
The go.mod around the notebook, if there is one, does not change.`

// require leaves the session unlocked while it downloads. That is safe, because completion does not use the loader.
func (r *script) require(c call) (display.Bundle, *cellerr.Error) {
	return nil, r.wait(func(ctx context.Context) *cellerr.Error {
		if err := r.Modules().Require(ctx, c.Args); err != nil {
			return c.fail(cellerr.Magic, "%v", err)
		}
		r.Commit(c.as(c.Name + " " + c.Args))
		return nil
	})
}

// Restore repeats a magic that was committed. It reports false if the text is Go.
func Restore(s Session, text string) bool {
	switch name, args, _ := strings.Cut(text, " "); name {
	case "%reset":
		s.Reset()
	case "%param":
		name, value, _ := splitSetting(args)
		param.Set(name, value)
	case "%require":
		_ = s.Modules().Require(context.Background(), args) // If this fails, so do the imports, with the reason.
	default:
		return false
	}
	return true
}
