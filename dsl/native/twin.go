package native

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/ir"
)

// A twin is a type of the plugin with the layout and calling convention of one of the session's.
// Whatever is one pointer is a ptr, and an interface is its two words. No twin's descriptor ever leaves the plugin.
type twins struct {
	byType map[reflect.Type]string
	byText map[string]string
	decls  strings.Builder
}

func (w *twins) of(t reflect.Type) string {
	switch {
	case ir.IsBasic(t):
		return t.Kind().String()
	case t.Kind() == reflect.Interface:
		return "words"
	case t.Kind() != reflect.Slice && t.Kind() != reflect.Array && t.Kind() != reflect.Struct:
		return "ptr"
	case w.byType[t] != "":
		return w.byType[t]
	}
	if t.Name() != "" && containsItself(t) {
		w.byType[t] = fmt.Sprint("named", len(w.byType))
		text := w.spell(t)
		fmt.Fprintf(&w.decls, "type %s %s\n", w.byType[t], text)
	} else {
		w.byType[t] = w.alias(w.spell(t))
	}
	return w.byType[t]
}

// alias returns a short name for a type, the same for the same text.
func (w *twins) alias(text string) string {
	if w.byText[text] == "" {
		w.byText[text] = fmt.Sprint("t", len(w.byText))
		fmt.Fprintf(&w.decls, "type %s = %s\n", w.byText[text], text)
	}
	return w.byText[text]
}

func (w *twins) spell(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "[]" + w.of(t.Elem())
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), w.of(t.Elem()))
	}
	var fields []string
	for i := range t.NumField() {
		fields = append(fields, fieldName(t, i)+" "+w.of(t.Field(i).Type))
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

func fieldName(t reflect.Type, i int) string {
	if t.Field(i).Name == "_" {
		return "_"
	}
	return fmt.Sprint("f", i)
}

// containsItself reports whether t is among its own fields and elements, at any depth.
func containsItself(t reflect.Type) bool {
	seen := map[reflect.Type]bool{}
	for work := []reflect.Type{t}; len(work) > 0; work = work[1:] {
		var parts []reflect.Type
		switch t := work[0]; {
		case t.Kind() == reflect.Array || t.Kind() == reflect.Slice:
			parts = append(parts, t.Elem())
		case t.Kind() == reflect.Struct:
			for f := range t.Fields() {
				parts = append(parts, f.Type)
			}
		}
		if slices.Contains(parts, t) {
			return true
		}
		for _, part := range parts {
			if !seen[part] {
				seen[part], work = true, append(work, part)
			}
		}
	}
	return false
}

func (w *twins) list(types []reflect.Type) []string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = w.of(t)
	}
	return names
}

func (w *twins) funcType(in, out []string) string {
	return w.alias(fmt.Sprintf("func(%s) (%s)", join(in), join(out)))
}

func join(list []string) string { return strings.Join(list, ", ") }

// numbered returns prefix0, prefix1, and so on.
func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}

// declare pairs names with types, as in a list of parameters.
func declare(names, types []string) []string {
	pairs := make([]string, len(names))
	for i := range pairs {
		pairs[i] = names[i] + " " + types[i]
	}
	return pairs
}
