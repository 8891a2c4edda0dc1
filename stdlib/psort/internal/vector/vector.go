// Package vector partitions and sorts integers with AVX2, four or eight at a time.
package vector

//go:generate go run ./gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg vector

// An Integer is a type of key.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Few is the most keys that [Sort] takes.
const Few = 64

// Enabled says whether the processor can run the kernels. Tests clear it to take the portable path.
var Enabled = supported
