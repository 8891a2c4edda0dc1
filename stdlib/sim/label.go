package sim

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const (
	maxLabelRunes = 48
	maxLabelDepth = 3
	maxLabelItems = 8
)

// Label writes a value briefly, as in Probe(7, 2). A value with a String method writes itself.
// Unlike fmt, Label ends on cycles and prints no addresses, so that figures are the same in every process.
func Label(value any) string {
	var text string
	switch v := reflect.Indirect(reflect.ValueOf(value)); value.(type) {
	case fmt.Stringer, error, string:
		text = fmt.Sprint(value)
	default:
		text = brief(v, maxLabelDepth)
		if v.IsValid() && v.Type().PkgPath() != "" {
			if v.Kind() == reflect.Struct {
				text = text[1 : len(text)-1]
			}
			text = strings.TrimSuffix(v.Type().Name()+"("+text+")", "()")
		}
	}
	if short := fmt.Sprintf("%.*s", maxLabelRunes, text); short != text {
		return short + "…"
	}
	return text
}

func brief(v reflect.Value, depth int) string {
	if depth < 0 {
		return "…"
	}
	switch v.Kind() {
	case reflect.Invalid:
		return "nil"
	case reflect.Pointer, reflect.Interface:
		return brief(v.Elem(), depth-1)
	case reflect.Struct:
		return "{" + listed(v.NumField(), func(i int) string { return brief(v.Field(i), depth-1) }) + "}"
	case reflect.Slice, reflect.Array:
		return "[" + listed(v.Len(), func(i int) string { return brief(v.Index(i), depth-1) }) + "]"
	case reflect.Map:
		var entries []string
		for entry := v.MapRange(); entry.Next(); {
			entries = append(entries, brief(entry.Key(), depth-1)+":"+brief(entry.Value(), depth-1))
		}
		slices.Sort(entries)
		return "{" + listed(len(entries), func(i int) string { return entries[i] }) + "}"
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return v.Kind().String()
	}
	return fmt.Sprint(v)
}

func listed(n int, item func(int) string) string {
	var items []string
	for i := range min(n, maxLabelItems) {
		items = append(items, item(i))
	}
	if n > maxLabelItems {
		items = append(items, "…")
	}
	return strings.Join(items, ", ")
}
