package simd

// A Mode says what becomes of a product.
type Mode int

const (
	Set Mode = iota
	Add
	Subtract
)

// TileRows is how many rows of c [Product] works on at once. Other numbers of rows are slower.
const TileRows = 6

// TileCols returns how many columns of c [Product] works on at once, at most. Other numbers of columns are slower.
func TileCols[T Float]() int {
	if AVX512 {
		return 4 * Width[T]()
	}
	return Width[T]()
}

// Product sets c to a·b, or adds or subtracts that. An element's value does not depend on where in c it lies.
func Product[T Float](mode Mode, c, a Block[T], b Panels[T]) {
	m, n, k := c.Rows, c.Cols, a.Cols
	if a.Rows != m || b.cols != n || b.rows != k {
		panic("simd: the shapes of a product do not match")
	}
	if m == 0 || n == 0 || k == 0 && mode != Set {
		return
	}
	_, _ = c.Data[(m-1)*c.Stride+n-1], a.Data[(m-1)*a.Stride+k-1]
	sign := T(1)
	if mode == Subtract {
		sign = -1
	}
	if AVX2 || NEON {
		vectorProduct(mode, sign, c, a, b)
	} else {
		portableProduct(mode, sign, c, a, b)
	}
}

// portableProduct keeps a tile of two rows and four columns in registers.
func portableProduct[T Float](mode Mode, sign T, c, a Block[T], b Panels[T]) {
	w := Width[T]()
	for i := 0; i < c.Rows; i += 2 {
		upper, lower := a.Row(i), a.Row(min(i+1, c.Rows-1))
		for j := 0; j < c.Cols; j += 4 {
			var tile [2][4]T
			panel, cols := b.data[j/w*b.step+j%w:], min(4, c.Cols-j)
			if cols == 4 {
				tile = wholeTile(upper, lower, panel, b.stride)
			} else {
				for k := range upper {
					for l, v := range panel[k*b.stride:][:cols] {
						tile[0][l] += upper[k] * v
						tile[1][l] += lower[k] * v
					}
				}
			}
			for r := range min(2, c.Rows-i) {
				to := c.Row(i + r)[j : j+cols]
				if mode == Set {
					clear(to)
				}
				for l := range to {
					to[l] += sign * tile[r][l]
				}
			}
		}
	}
}

func wholeTile[T Float](upper, lower, panel []T, stride int) [2][4]T {
	var u0, u1, u2, u3, l0, l1, l2, l3 T
	lower = lower[:len(upper)]
	for k, u := range upper {
		l, b := lower[k], panel[k*stride:k*stride+4:k*stride+4]
		u0, l0 = u0+u*b[0], l0+l*b[0]
		u1, l1 = u1+u*b[1], l1+l*b[1]
		u2, l2 = u2+u*b[2], l2+l*b[2]
		u3, l3 = u3+u*b[3], l3+l*b[3]
	}
	return [2][4]T{{u0, u1, u2, u3}, {l0, l1, l2, l3}}
}
