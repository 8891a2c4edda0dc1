// Package vector partitions and sorts integers with AVX2 or AVX-512, from four to sixteen at a time.
package vector

//go:generate go run ./gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg vector

// An Integer is a type of key.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// These say which kernels are in use. Tests clear them one by one, to try each kernel that the processor can run.
var AVX2, AVX512 = supported()
