// Package param holds the values that a run gives to a notebook's parameters. Cells read them with Param.
package param

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A Setting is a parameter and its value, as [Parse] reads it.
type Setting struct{ Name, Value string }

var state struct {
	sync.Mutex
	given map[string]string
	read  []Setting
}

// IsName reports whether a parameter may be called name.
func IsName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	})
}

// Set gives a value to a parameter, for later calls of [Read].
func Set(name, value string) {
	state.Lock()
	defer state.Unlock()
	if state.given == nil {
		state.given = map[string]string{}
	}
	state.given[name] = value
}

// Read stores the parameter's value, if it has been given one, in the variable that into points at.
func Read(name string, into any) error {
	v := reflect.ValueOf(into).Elem()
	if !IsName(name) {
		return fmt.Errorf("%q is no name for a parameter: use letters, digits, underscores, hyphens and dots", name)
	}
	state.Lock()
	text, given := state.given[name]
	state.Unlock()
	if given {
		parsed, err := Parse(v.Type(), text)
		if err != nil {
			return fmt.Errorf("the parameter %s: %w", name, err)
		}
		v.Set(parsed)
	}
	value, err := Format(v)
	if err != nil {
		return fmt.Errorf("the parameter %s: %w", name, err)
	}

	state.Lock()
	defer state.Unlock()
	if i := slices.IndexFunc(state.read, func(s Setting) bool { return s.Name == name }); i >= 0 {
		state.read[i].Value = value
	} else {
		state.read = append(state.read, Setting{name, value})
	}
	return nil
}

// InUse returns the parameters that have been read, in that order, with the values that they had.
func InUse() []Setting {
	state.Lock()
	defer state.Unlock()
	return slices.Clone(state.read)
}
