//go:build !amd64 && !arm64

package simd

func vectorProduct[T Float](Mode, T, Block[T], Block[T], Panels[T]) { panic(absent) }
func spinNEON(rounds int)                                           { panic(absent) }
