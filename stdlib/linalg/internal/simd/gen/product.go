package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileRows rows of two vectors take twelve registers, which leaves two for b and two for a.
const tileRows = 6

// A tiler writes the matrix product. It walks c in strips of rows, and each strip in tiles that are a cache line wide.
// A tile stays in registers while k runs its whole course.
type tiler struct {
	precision
	lda, ldb, ldc reg.Register
	panel, tile   reg.Register // the current columns of b, and the current tile of c
	ahead         reg.Register // the offset of the row of a that this tile prefetches
}

func product(p precision) {
	const matrices = "a *byte, lda int, b *byte, ldb, step int, c *byte, ldc int"
	function("product"+p.bits, "func(m, n, k int, "+matrices+", sign float"+p.bits+", keep int, mask *byte)",
		"sets c to a·b or, if keep is not 0, adds sign·a·b to it.\n"+
			"// Each cache line's width of b starts step bytes after the last.\n"+
			"// The mask selects the columns of the last, partial tile.")
	t := tiler{p, param("lda"), param("ldb"), param("ldc"), asm.GP64(), asm.GP64(), asm.GP64()}
	for rows := tileRows; rows > 0; rows-- {
		label := fmt.Sprint("rows", rows)
		asm.Label(label)
		asm.CMPQ(slot("m"), imm(rows))
		asm.JL(operand.LabelRef(label + "_end"))
		t.strip(label, rows)
		asm.SUBQ(imm(rows), slot("m"))
		if rows == tileRows {
			asm.ADDQ(t.down(t.lda, rows), slot("a"))
			asm.ADDQ(t.down(t.ldc, rows), slot("c"))
			asm.JMP(operand.LabelRef(label))
		}
		asm.Label(label + "_end")
	}
	done()
}

func (tiler) down(stride reg.Register, rows int) reg.Register {
	r := asm.GP64()
	asm.IMUL3Q(imm(rows), stride, r)
	return r
}

// rowsOf returns the addresses of n rows, and the registers that they count from.
func rowsOf(first, stride reg.Register, n int) (rows []operand.Mem, bases []reg.Register) {
	bases = []reg.Register{first}
	if n > 3 {
		fourth := asm.GP64()
		asm.LEAQ(indexed(first, stride, 2, 0), fourth)
		asm.ADDQ(stride, fourth)
		bases = append(bases, fourth)
	}
	for _, base := range bases {
		rows = append(rows, at(base, 0), indexed(base, stride, 1, 0), indexed(base, stride, 2, 0))
	}
	return rows[:n], bases
}

func (t tiler) strip(label string, rows int) {
	asm.MOVQ(slot("b"), t.panel)
	asm.MOVQ(slot("c"), t.tile)
	if rows == tileRows {
		asm.IMUL3Q(imm(rows-1), t.lda, t.ahead)
	}
	n := param("n")
	repeat(label+"_tile", n, 2*t.lanes(), func() {
		if rows == tileRows {
			t.prefetch()
		}
		t.store(label+"_whole", t.multiply(label+"_whole", rows, false), false)
		asm.ADDQ(slot("step"), t.panel)
		asm.ADDQ(imm(line), t.tile)
	})
	asm.JZ(operand.LabelRef(label + "_done"))
	t.store(label+"_edge", t.multiply(label+"_edge", rows, true), true)
	asm.Label(label + "_done")
}

// prefetch asks for the tile of c, which is needed last, and chooses a row of the next strip of a.
// That row is prefetched bit by bit as k runs: a burst of misses would hold up the loads of b.
func (t tiler) prefetch() {
	rows, _ := rowsOf(t.tile, t.ldc, tileRows)
	for _, row := range rows {
		asm.PREFETCHT0(row.Offset(line - 1))
	}
	last := t.down(t.lda, 2*tileRows-1)
	asm.ADDQ(t.lda, t.ahead)
	asm.CMPQ(t.ahead, last)
	asm.CMOVQGT(last, t.ahead)
}

// move copies one of the two vectors of a tile's row. At the edge of the matrix it goes through the mask.
func (t tiler) move(from, to operand.Op, half int, mask reg.Register) {
	if mask == nil {
		asm.VMOVUPS(from, to)
		return
	}
	lanes := asm.YMM()
	asm.VMOVUPS(at(mask, half*vector), lanes)
	t.maskedMove(from, lanes, to)
}

func maskIf(edge bool) reg.Register {
	if edge {
		return param("mask")
	}
	return nil
}

// multiply returns the registers that hold a tile of a·b, two for each row.
func (t tiler) multiply(label string, rows int, edge bool) []reg.VecVirtual {
	sums := zeros(2 * rows)
	a, bases := rowsOf(param("a"), t.lda, rows)
	b, k, mask := asm.GP64(), param("k"), maskIf(edge)
	asm.MOVQ(t.panel, b)
	steps := func(count int) func() {
		return func() {
			if rows == tileRows && count > 1 {
				asm.PREFETCHT1(indexed(bases[0], t.ahead, 1, vector))
			}
			for s := range count {
				left, right := asm.YMM(), asm.YMM()
				t.move(at(b, 0), left, 0, mask)
				t.move(at(b, vector), right, 1, mask)
				asm.ADDQ(t.ldb, b)
				for i, row := range a {
					v := asm.YMM()
					t.broadcast(row.Offset(s*t.size), v)
					t.fma(left, v, sums[2*i])
					t.fma(right, v, sums[2*i+1])
				}
			}
			for _, base := range bases {
				asm.ADDQ(imm(count*t.size), base)
			}
		}
	}
	if !edge && (rows == tileRows || rows == 1) {
		repeat(label+"_four", k, 4, steps(4))
	}
	repeat(label+"_one", k, 1, steps(1))
	return sums
}

func (t tiler) store(label string, sums []reg.VecVirtual, edge bool) {
	c, _ := rowsOf(t.tile, t.ldc, len(sums)/2)
	mask, sign := maskIf(edge), asm.YMM()
	asm.CMPQ(slot("keep"), imm(0))
	asm.JE(operand.LabelRef(label + "_store"))
	t.broadcast(slot("sign"), sign)
	for i, sum := range sums {
		old := asm.YMM()
		t.move(c[i/2].Offset(i%2*vector), old, i%2, mask)
		t.scale(old, sign, sum)
	}
	asm.Label(label + "_store")
	for i, sum := range sums {
		t.move(sum, c[i/2].Offset(i%2*vector), i%2, mask)
	}
}
