//go:build !amd64

package simd

// With AVX2 false, nothing calls the functions below.
const absent = "simd: no assembly for this processor"

func dot64(x, y *byte, n int, mask *byte) float64                          { panic(absent) }
func dot32(x, y *byte, n int, mask *byte) float32                          { panic(absent) }
func dot4(y, a *float64, lda int, x *float64, n int, mask *byte)           { panic(absent) }
func sparse(y *float64, rows int, starts, cols *int32, values, x *float64) { panic(absent) }
func pack(to *byte, step int, from *byte, stride, rows, lines int)         { panic(absent) }
func swap(x, y, next *float64, lines int)                                  { panic(absent) }
func transpose(to *byte, toStride int, from *byte, fromStride, cols int)   { panic(absent) }
func magnitudes(x *float64, lines int) (sum, largest float64)              { panic(absent) }
func spinAVX2(rounds int)                                                  { panic(absent) }
func spinAVX512(rounds int)                                                { panic(absent) }
func read(x *float64, streams, lines int)                                  { panic(absent) }
