package simd

func vectorProduct[T Float](mode Mode, sign T, c, a Block[T], b Panels[T]) {
	kernel64, kernel32 := product64AVX2, product32AVX2
	if AVX512 {
		kernel64, kernel32 = product64AVX512, product32AVX512
	}
	size, edge := Size[T](), mask[T](c.Cols%Width[T]())
	if size == 8 {
		kernel64(c.Rows, c.Cols, a.Cols, address(a.Data), a.Stride*size, address(b.data), b.stride*size, b.step*size,
			address(c.Data), c.Stride*size, float64(sign), int(mode), edge)
	} else {
		kernel32(c.Rows, c.Cols, a.Cols, address(a.Data), a.Stride*size, address(b.data), b.stride*size, b.step*size,
			address(c.Data), c.Stride*size, float32(sign), int(mode), edge)
	}
}

func spinNEON(rounds int) { panic("simd: this processor has no NEON") }
