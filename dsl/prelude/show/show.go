// Package show decides how a cell's values appear.
package show

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/gophernb/gophernb/stdlib/display"
	"github.com/gophernb/gophernb/stdlib/plot"
)

const (
	maxElements = 1000
	maxBytes    = 1 << 20
)

// Bundle returns the picture of a value that has one, and otherwise what fmt.Print prints, cut short if it is huge.
func Bundle(value any) display.Bundle {
	if b, ok := plot.Of(value); ok {
		return b
	}
	return display.Bundle{display.Text: text(value)}
}

// Result returns the bundle for the values of a cell's last expression, or nil if they are not worth showing.
// The empty struct that a channel gives as a signal is not.
func Result(values []any) display.Bundle {
	switch {
	case len(values) == 0, len(values) == 1 && reflect.TypeOf(values[0]) == reflect.TypeFor[struct{}]():
		return nil
	case len(values) == 1:
		return Bundle(values[0])
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = Bundle(v)[display.Text]
	}
	return display.Bundle{display.Text: strings.Join(texts, " ")}
}

func text(value any) string {
	var rest string
	if v := reflect.ValueOf(value); v.IsValid() && v.NumMethod() == 0 {
		switch k := v.Kind(); {
		case k == reflect.Slice && v.Len() > maxElements:
			value = v.Slice(0, maxElements).Interface()
			rest = fmt.Sprintf(" … the first %d of %d elements", maxElements, v.Len())
		case k == reflect.Map && v.Len() > 100*maxElements:
			return fmt.Sprintf("%s with %d entries", v.Type(), v.Len())
		}
	}
	if isEndless(reflect.ValueOf(value), 0) {
		return fmt.Sprintf("a %T that contains itself", value)
	}
	s := fmt.Sprint(value)
	if len(s) > maxBytes {
		s, rest = strings.ToValidUTF8(s[:maxBytes], ""), " … cut at 1 MB"
	}
	return s + rest
}

// isEndless reports whether fmt would follow the value down for ever. It follows no pointer but the first.
func isEndless(v reflect.Value, depth int) bool {
	if depth > 10_000 {
		return true
	}
	if v.IsValid() && v.CanInterface() && v.NumMethod() > 0 {
		switch v.Interface().(type) {
		case error, fmt.Stringer, fmt.Formatter:
			return false
		}
	}
	switch v.Kind() {
	case reflect.Interface:
		return isEndless(v.Elem(), depth+1)
	case reflect.Pointer:
		return depth == 0 && isEndless(v.Elem(), 1)
	case reflect.Struct:
		for _, field := range v.Fields() {
			if isEndless(field, depth+1) {
				return true
			}
		}
	case reflect.Map, reflect.Slice, reflect.Array:
		for _, element := range v.Seq2() {
			if element.Kind() <= reflect.Complex128 {
				return false
			}
			if isEndless(element, depth+1) {
				return true
			}
		}
	}
	return false
}
