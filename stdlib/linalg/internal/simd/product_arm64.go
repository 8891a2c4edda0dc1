package simd

// vectorProduct gives NEON the tiles that are a whole cache line wide. The last columns are left to Go,
// which fuses each multiplication with its addition on this processor, and so rounds as NEON does.
func vectorProduct[T Float](mode Mode, sign T, c, a Block[T], b Panels[T]) {
	size, w := Size[T](), Width[T]()
	whole := c.Cols / w
	for i, rows := 0, TileRows; i < c.Rows; i += rows {
		if i+rows > c.Rows {
			rows = 1
		}
		for p := range whole {
			productNEON(size, rows, a.Cols, address(a.Row(i)), a.Stride*size, address(b.data[p*b.step:]), b.stride*size,
				address(c.Row(i)[p*w:]), c.Stride*size, float64(sign), int(mode))
		}
	}
	if rest := c.Cols % w; rest > 0 {
		b.cols, b.data = rest, b.data[whole*b.step:]
		portableProduct(mode, sign, c.Slice(0, c.Rows, whole*w, c.Cols), a, b)
	}
}

// productNEON sets a tile of c to a·b or, if keep is not 0, adds sign·a·b to it. The tile is a cache line wide,
// and has one row or TileRows rows. The size of an element and the strides are in bytes, and k must not be 0.
//
//go:noescape
func productNEON(size, rows, k int, a *byte, lda int, b *byte, ldb int, c *byte, ldc int, sign float64, keep int)

// spinNEON does 24 independent multiply-adds in each round, and touches no memory. There must be some rounds.
func spinNEON(rounds int)
