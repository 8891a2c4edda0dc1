package sim

import (
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/internal/hosting"
	"github.com/gophernb/gophernb/stdlib/internal/backstage"
)

func init() {
	backstage.Isolated = func(s, p any) bool { return s.(Scenario).isolated(p.(Protocol)) }
}

// callsBack tells whether a run calls a function that the scenario was given, such as an observer or a lie.
func (s Scenario) callsBack() bool {
	for _, r := range s.rules.Items {
		if slices.ContainsFunc(r.filters, func(f Filter) bool { return f.callsBack }) {
			return true
		}
	}
	lies := s.liars.Items != nil || slices.ContainsFunc(s.hazards.Items, func(h hazard) bool { return h.lie != nil })
	return lies || s.observations != nil || s.done != nil
}

// isolated is [backstage.Isolated]. It may make one node to find out.
func (s Scenario) isolated(p Protocol) bool {
	if p == nil || s.callsBack() {
		return false
	}
	if hosting.Current().IsIsolated(p) {
		return true
	}
	code := runtime.FuncForPC(reflect.ValueOf(p).Pointer())
	if code == nil || !inLibrary(code.Name()) {
		return false
	}
	// A protocol of the library may wrap someone else's.
	file, _ := code.FileLine(code.Entry())
	return !strings.HasSuffix(file, "_test.go") && builtinValue(reflect.ValueOf(p()), maxBuiltinDepth)
}

const maxBuiltinDepth = 12

func inLibrary(name string) bool {
	return strings.HasPrefix(name, strings.TrimSuffix(reflect.TypeFor[Ctx]().PkgPath(), "sim"))
}

// builtinValue tells whether v holds no function, and no value of a type from outside the library.
func builtinValue(v reflect.Value, depth int) bool {
	if !v.IsValid() {
		return true
	}
	if path := v.Type().PkgPath(); depth == 0 || path != "" && !inLibrary(path) {
		return false
	}
	var parts []reflect.Value
	switch v.Kind() {
	case reflect.Func:
		return v.IsNil()
	case reflect.Pointer, reflect.Interface:
		parts = append(parts, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, v.Field(i))
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, element := range v.Seq2() {
			parts = append(parts, element)
		}
	}
	return !slices.ContainsFunc(parts, func(part reflect.Value) bool { return !builtinValue(part, depth-1) })
}
