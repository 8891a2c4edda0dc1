package simd

// A Block is a matrix, or a part of one, stored by rows: element (i, j) is Data[i*Stride+j].
type Block[T Float] struct {
	Rows, Cols, Stride int
	Data               []T
}

// NewBlock returns a matrix of zeros.
func NewBlock[T Float](rows, cols int) Block[T] {
	return Block[T]{rows, cols, cols, Zeros[T](rows * cols)}
}

// RowOf returns x as a matrix with one row.
func RowOf[T Float](x []T) Block[T] { return Block[T]{1, len(x), len(x), x} }

// Row returns row i, which shares b's memory.
func (b Block[T]) Row(i int) []T { return b.Data[i*b.Stride:][:b.Cols] }

// Slice returns rows i up to k and columns j up to l, which share b's memory.
func (b Block[T]) Slice(i, k, j, l int) Block[T] {
	if i == k || j == l {
		return Block[T]{Rows: k - i, Cols: l - j}
	}
	return Block[T]{k - i, l - j, b.Stride, b.Data[i*b.Stride+j : (k-1)*b.Stride+l]}
}

// Transpose copies the transpose of from into b.
// It takes several rows at a time, to make use of each cache line that it writes.
func (b Block[T]) Transpose(from Block[T]) {
	const most = 64 // lines being written, which have to stay in the cache
	for j0 := 0; j0 < from.Cols; j0 += most {
		part, i := from.Slice(0, from.Rows, j0, min(j0+most, from.Cols)), 0
		for ; AVX2 && Size[T]() == 8 && part.Cols >= 4 && i+8 <= part.Rows; i += 8 {
			to, rows := b.Slice(j0, j0+part.Cols, i, i+8), part.Slice(i, i+8, 0, part.Cols)
			transpose(address(to.Data), 8*to.Stride, address(rows.Data), 8*rows.Stride, rows.Cols)
			if last := rows.Cols - 4; last%4 != 0 { // the last four columns, some of them again
				transpose(address(to.Row(last)), 8*to.Stride, address(rows.Data[last:]), 8*rows.Stride, 4)
			}
		}
		for ; i+4 <= part.Rows; i += 4 {
			r0, r1, r2, r3 := part.Row(i), part.Row(i+1), part.Row(i+2), part.Row(i+3)
			for j := range r0 {
				to := (*[4]T)(b.Data[(j0+j)*b.Stride+i:])
				to[0], to[1], to[2], to[3] = r0[j], r1[j], r2[j], r3[j]
			}
		}
		for ; i < part.Rows; i++ {
			for j, v := range part.Row(i) {
				b.Data[(j0+j)*b.Stride+i] = v
			}
		}
	}
}

// Panels is a matrix cut into panels of columns, each a cache line wide.
// Row k of panel p starts at data[p*step+k*stride].
type Panels[T Float] struct {
	rows, cols, stride, step int
	data                     []T
}

// InPlace returns the panels of b where they lie.
func InPlace[T Float](b Block[T]) Panels[T] {
	return Panels[T]{b.Rows, b.Cols, b.Stride, Width[T](), b.Slice(0, b.Rows, 0, b.Cols).Data}
}

// packed returns empty panels that lie one after the other in room.
// Each takes an odd number of cache lines, so that they do not compete for the same sets of a cache.
func packed[T Float](room []T, rows, cols int) Panels[T] {
	w := Width[T]()
	step := (rows | 1) * w
	return Panels[T]{rows, cols, w, step, room[:(cols+w-1)/w*step]}
}

// Pack copies b into room, in the order in which [Product] reads it.
func Pack[T Float](room []T, b Block[T]) Panels[T] {
	p, w := packed(room, b.Rows, b.Cols), Width[T]()
	done := 0 // columns
	if AVX2 {
		done = b.Cols / w * w
		pack(address(p.data), p.step*Size[T](), address(b.Data), b.Stride*Size[T](), b.Rows, b.Cols/w)
	}
	for k := range b.Rows {
		for j := done; j < b.Cols; j += w {
			copy(p.data[j/w*p.step+k*w:][:w], b.Row(k)[j:])
		}
	}
	return p
}

// PackTransposed is [Pack] for the transpose of b.
func PackTransposed[T Float](room []T, b Block[T]) Panels[T] {
	p, w := packed(room, b.Cols, b.Rows), Width[T]()
	for j := 0; j < b.Rows; j += w {
		Block[T]{b.Cols, w, w, p.data[j/w*p.step:]}.Transpose(b.Slice(j, min(j+w, b.Rows), 0, b.Cols))
	}
	return p
}
