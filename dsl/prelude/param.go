package prelude

import "github.com/gophernb/gophernb/stdlib/param"

// Param declares a parameter of the notebook, and returns its value: the one from "gophernb run -p NAME=VALUE"
// or %param, or else the default. A value that does not fit the default's type is an error.
//
//	n := Param("n", 8)                        // -p n=64
//	sizes := Param("sizes", []int{8, 16, 32}) // -p sizes=64,128
func Param[T any](name string, value T) T {
	if err := param.Read(name, &value); err != nil {
		panic(err)
	}
	return value
}
