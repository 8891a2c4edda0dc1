package gpu

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gophernb/gophernb/stdlib/gpu/internal/cl"
)

// A param is a parameter of a kernel, with its type in Go's terms.
type param struct {
	cl.Param
	element scalar
	width   int // elements in a vector type: 4 for float4, and for float3
}

func (p param) String() string {
	prefix := map[cl.Space]string{cl.Global: "global ", cl.Local: "local ", cl.Constant: "constant "}[p.Space]
	if p.Const && p.Space == cl.Global {
		prefix += "const "
	}
	if element, ok := strings.CutSuffix(p.Type, "*"); ok {
		return prefix + element + " *" + p.Name
	}
	return prefix + p.Type + " " + p.Name
}

func paramsOf(k cl.Kernel, source string) ([]param, error) {
	params := make([]param, len(k.Params))
	for i, p := range k.Params {
		name := resolve(strings.TrimSpace(strings.TrimSuffix(p.Type, "*")), source)
		base := strings.TrimRight(name, "0123456789")
		width, _ := strconv.Atoi(cmp.Or(name[len(base):], "1"))
		if width == 3 {
			width = 4
		}
		params[i] = param{Param: p, width: width}
		s := slices.IndexFunc(scalars[:], func(s scalar) bool { return s.name == base })
		if s < 0 || p.Space == cl.Private && width > 1 {
			const hint = "take numbers, and pointers to numbers or to vectors such as float4"
			return nil, fmt.Errorf("%s has the parameter %v, which Go cannot pass: %s", k.Name, params[i], hint)
		}
		params[i].element = scalars[s]
	}
	return params, nil
}

// resolve returns the short name of a type, such as uint. A driver may give a long name, or a typedef from the source.
func resolve(name, source string) string {
	for range 8 {
		typedef := regexp.MustCompile(`(?m)^\s*typedef\s+([\w ]+?)\s+` + regexp.QuoteMeta(name) + `\s*;`)
		match := typedef.FindAllStringSubmatch(source, 2)
		if len(match) != 1 { // With two typedefs, the preprocessor has chosen one, and we cannot tell which.
			break
		}
		name = match[0][1]
	}
	name = strings.NewReplacer("unsigned ", "u", "signed ", "", "long int", "long", "short int", "short").Replace(name)
	if name == "unsigned" {
		return "uint"
	}
	return name
}

// encode returns the bytes of arg as a number of type s. A float is rounded; an integer must fit exactly.
func (s scalar) encode(arg any) ([]byte, error) {
	v := reflect.ValueOf(arg)
	if _, ok := scalarOf(v.Kind()); !ok {
		return nil, fmt.Errorf("it is %s, not a number", describe(arg))
	}
	result := reflect.New(s.Type).Elem()
	result.Set(v.Convert(s.Type))
	wanted, got := asFloat(v), asFloat(result)
	overflows := math.IsInf(got, 0) && !math.IsInf(wanted, 0)
	inexact := got != wanted || !result.Convert(v.Type()).Equal(v)
	if s.isFloat() && overflows || !s.isFloat() && inexact {
		return nil, fmt.Errorf("OpenCL's %s cannot hold %v", s.name, arg)
	}
	return unsafe.Slice((*byte)(result.Addr().UnsafePointer()), s.size()), nil
}

func asFloat(v reflect.Value) float64 { return v.Convert(reflect.TypeFor[float64]()).Float() }
