package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileRows rows of two vectors take 12 of AVX2's 16 registers, and of four vectors 24 of AVX-512's 32.
// That leaves enough for a row of b and elements of a.
const tileRows = 6

// A tiler writes the matrix product. It walks c in strips of rows, and each strip in tiles.
type tiler struct {
	family
	precision
	lda, ldb, ldc reg.Register
	panel, corner reg.Register // the current columns of b, and the current tile of c
	ahead         reg.Register // the offset of the row of a that this tile prefetches
}

func product(f family, p precision) {
	const matrices = "a *byte, lda int, b *byte, ldb, step int, c *byte, ldc int"
	function("product"+p.bits+f.name,
		"func(m, n, k int, "+matrices+", sign float"+p.bits+", keep int, mask *byte)",
		"sets c to a·b or, if keep is not 0, adds sign·a·b to it.\n"+
			"// Each cache line's width of b starts step bytes after the last.\n"+
			"// The mask selects the columns of the last, partial tile.")
	t := tiler{f, p, param("lda"), param("ldb"), param("ldc"), asm.GP64(), asm.GP64(), asm.GP64()}
	for rows := tileRows; rows > 0; rows-- {
		label := fmt.Sprint("rows", rows)
		asm.Label(label)
		asm.CMPQ(slot("m"), imm(rows))
		asm.JL(operand.LabelRef(label + "_end"))
		t.strip(label, rows)
		asm.SUBQ(imm(rows), slot("m"))
		if rows == tileRows {
			asm.ADDQ(times(t.lda, rows), slot("a"))
			asm.ADDQ(times(t.ldc, rows), slot("c"))
			asm.JMP(operand.LabelRef(label))
		}
		asm.Label(label + "_end")
	}
	done()
}

func times(stride reg.Register, n int) reg.Register {
	r := asm.GP64()
	asm.IMUL3Q(imm(n), stride, r)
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
	asm.MOVQ(slot("c"), t.corner)
	if rows == tileRows {
		asm.IMUL3Q(imm(rows-1), t.lda, t.ahead)
	}
	n := param("n")
	for _, lines := range t.widths {
		whole := tile{tiler: t, label: fmt.Sprint(label, "_lines", lines), rows: rows, lines: lines}
		repeat(whole.label, n, lines*line/t.size, func() {
			if rows == tileRows {
				whole.prefetch()
			}
			whole.store(whole.multiply())
			asm.ADDQ(times(param("step"), lines), t.panel)
			asm.ADDQ(imm(lines*line), t.corner)
		})
	}
	asm.JZ(operand.LabelRef(label + "_done"))
	edge := tile{tiler: t, label: label + "_edge", rows: rows, lines: 1, mask: t.loadMask()}
	edge.store(edge.multiply())
	asm.Label(label + "_done")
}

// loadMask returns a mask register for AVX-512. AVX2 has none, and gets the mask's address.
func (t tiler) loadMask() reg.Register {
	if t.bytes == vector {
		return param("mask")
	}
	lanes, mask := asm.ZMM(), asm.K()
	asm.VMOVUPS(at(param("mask"), 0), lanes)
	asm.VPMOVD2M(lanes, mask)
	return mask
}

// A tile is a part of c that stays in registers while k runs its whole course.
type tile struct {
	tiler
	label       string
	rows, lines int
	mask        reg.Register // selects the columns at the edge of the matrix, and is nil elsewhere
}

// vectors returns how many registers hold a row.
func (t tile) vectors() int { return t.lines * line / t.bytes }

// prefetch asks for the tile of c, which is needed last, and chooses a row of the next strip of a.
// That row is prefetched bit by bit as k runs: a burst of misses would hold up the loads of b.
func (t tile) prefetch() {
	rows, _ := rowsOf(t.corner, t.ldc, tileRows)
	for _, row := range rows {
		for i := range t.lines {
			asm.PREFETCHT0(row.Offset(i*line + line - 1))
		}
	}
	last := times(t.lda, 2*tileRows-1)
	asm.ADDQ(t.lda, t.ahead)
	asm.CMPQ(t.ahead, last)
	asm.CMOVQGT(last, t.ahead)
}

// move copies vector j of a row between memory and a register.
func (t tile) move(from, to operand.Op, j int) {
	switch {
	case t.mask == nil:
		asm.VMOVUPS(from, to)
	case t.bytes == vector:
		lanes := asm.YMM()
		asm.VMOVUPS(at(t.mask, j*vector), lanes)
		t.maskedMove(from, lanes, to)
	case operand.IsMem(from):
		asm.VMOVUPS_Z(from, t.mask, to)
	default:
		asm.VMOVUPS(from, t.mask, to)
	}
}

// multiply returns the registers that hold the tile of a·b, row after row.
func (t tile) multiply() []reg.VecVirtual {
	sums := t.zeros(t.rows * t.vectors())
	a, aBases := rowsOf(param("a"), t.lda, t.rows)
	first := asm.GP64()
	asm.MOVQ(t.panel, first)
	panels, bBases := []operand.Mem{at(first, 0)}, []reg.Register{first}
	if t.lines > 1 {
		panels, bBases = rowsOf(first, param("step"), t.lines)
	}
	steps := func(count int) func() {
		return func() {
			if t.rows == tileRows && count > 1 {
				asm.PREFETCHT1(indexed(aBases[0], t.ahead, 1, vector))
			}
			for s := range count {
				t.step(sums, a, s*t.size, panels)
				advance(bBases, t.ldb)
			}
			advance(aBases, imm(count*t.size))
		}
	}
	k := param("k")
	if t.mask == nil && (t.rows == tileRows || t.rows == 1) {
		repeat(t.label+"_four", k, 4, steps(4))
	}
	repeat(t.label+"_one", k, 1, steps(1))
	return sums
}

// step adds to the sums a column of a, which is at an offset in its rows, times a row of b.
func (t tile) step(sums []reg.VecVirtual, a []operand.Mem, offset int, panels []operand.Mem) {
	b := make([]reg.VecVirtual, t.vectors())
	for j := range b {
		b[j] = t.register()
		t.move(panels[j*t.bytes/line].Offset(j*t.bytes%line), b[j], j)
	}
	for i, row := range a {
		v := t.register()
		t.broadcast(row.Offset(offset), v)
		for j := range b {
			t.fma(b[j], v, sums[i*len(b)+j])
		}
	}
}

func advance(bases []reg.Register, by operand.Op) {
	for _, base := range bases {
		asm.ADDQ(by, base)
	}
}

func (t tile) store(sums []reg.VecVirtual) {
	c, _ := rowsOf(t.corner, t.ldc, t.rows)
	n, sign := t.vectors(), t.register()
	asm.CMPQ(slot("keep"), imm(0))
	asm.JE(operand.LabelRef(t.label + "_store"))
	t.broadcast(slot("sign"), sign)
	for i, sum := range sums {
		old := t.register()
		t.move(c[i/n].Offset(i%n*t.bytes), old, i%n)
		t.scale(old, sign, sum)
	}
	asm.Label(t.label + "_store")
	for i, sum := range sums {
		t.move(sum, c[i/n].Offset(i%n*t.bytes), i%n)
	}
}
