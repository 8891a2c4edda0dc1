package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// dot keeps eight sums, since two multiply-adds can start in a cycle and each takes four.
func dot(p precision) {
	function("dot"+p.bits, "func(x, y *byte, n int, mask *byte) float"+p.bits,
		"returns the dot product. The mask selects the lanes of the last, partial vector.")
	x, y, n := param("x"), param("y"), param("n")
	sums := avx2.zeros(8)
	step := func(vectors int) func() {
		return func() {
			for i, sum := range sums[:vectors] {
				v := asm.YMM()
				asm.VMOVUPS(at(x, i*vector), v)
				p.fma(at(y, i*vector), v, sum)
			}
			asm.ADDQ(imm(vectors*vector), x)
			asm.ADDQ(imm(vectors*vector), y)
		}
	}
	repeat("eight", n, 8*p.lanes(), step(8))
	repeat("one", n, p.lanes(), step(1))
	mask, u, v := asm.YMM(), asm.YMM(), asm.YMM()
	asm.VMOVUPS(at(param("mask"), 0), mask)
	p.maskedMove(at(x, 0), mask, u)
	p.maskedMove(at(y, 0), mask, v)
	p.fma(u, v, sums[1])
	for half := 4; half > 0; half /= 2 {
		for i := range half {
			p.add(sums[i+half], sums[i], sums[i])
		}
	}
	asm.Store(total(p, sums[0]), asm.ReturnIndex(0))
	done()
}

// dot4 reads four rows at once, which loads x a quarter as often and keeps four streams from memory going.
func dot4() {
	function("dot4", "func(y *float64, a *float64, lda int, x *float64, n int, mask *byte)",
		"sets y[0:4] to the dot products of x with four rows of a.")
	a, lda, x, n := param("a"), param("lda"), param("x"), param("n")
	a2 := asm.GP64()
	asm.LEAQ(indexed(a, lda, 2, 0), a2)
	rows := []operand.Mem{at(a, 0), indexed(a, lda, 1, 0), at(a2, 0), indexed(a2, lda, 1, 0)}
	sums := avx2.zeros(8)
	step := func(vectors int) func() {
		return func() {
			for j := range vectors {
				v := asm.YMM()
				asm.VMOVUPS(at(x, j*vector), v)
				for i, row := range rows {
					double.fma(row.Offset(j*vector), v, sums[4*j+i])
				}
			}
			for _, r := range []reg.Register{a, a2, x} {
				asm.ADDQ(imm(vectors*vector), r)
			}
		}
	}
	repeat("two", n, 8, step(2))
	repeat("one", n, 4, step(1))
	mask, u, v := asm.YMM(), asm.YMM(), asm.YMM()
	asm.VMOVUPS(at(param("mask"), 0), mask)
	double.maskedMove(at(x, 0), mask, v)
	y := param("y")
	for i, row := range rows {
		double.maskedMove(row, mask, u)
		double.fma(u, v, sums[4+i])
		double.add(sums[4+i], sums[i], sums[i])
		asm.VMOVSD(total(double, sums[i]), at(y, 8*i))
	}
	done()
}

// sparse fetches x with plain loads, since the gather instruction is slower on many processors.
func sparse() {
	function("sparse", "func(y *float64, rows int, starts, cols *int32, values, x *float64)",
		"multiplies rows of a CSR matrix by x.")
	y, rows, starts := param("y"), param("rows"), param("starts")
	cols, values, x := param("cols"), param("values"), param("x")
	p, last := asm.GP64(), asm.GP64()
	asm.MOVLQSX(at(starts, 0), p)
	xAt := func(i int) operand.Mem {
		col := asm.GP64()
		asm.MOVLQSX(indexed(cols, p, 4, 4*i), col)
		return indexed(x, col, 8, 0)
	}
	pair := func(i int) reg.Register {
		v := asm.XMM()
		asm.VMOVSD(xAt(i), v)
		asm.VMOVHPD(xAt(i+1), v, v)
		return v
	}
	// Rows are often short, so each instruction outside the inner loops counts.
	end, sum, other := asm.GP64(), asm.XMM(), asm.XMM()
	repeat("row", rows, 1, func() {
		asm.MOVLQSX(at(starts, 4), end)
		asm.VXORPS(sum, sum, sum)
		asm.LEAQ(at(end, -3), last)
		asm.CMPQ(p, last)
		asm.JGE(operand.LabelRef("rest"))
		asm.Label("four")
		asm.PREFETCHT0(indexed(values, p, 8, 32*line))
		asm.PREFETCHT0(indexed(cols, p, 4, 16*line))
		four := pair(0)
		asm.VMULPD(indexed(values, p, 8, 0), four, four)
		double.fma(indexed(values, p, 8, 16), pair(2), four)
		double.add(four, sum, sum)
		asm.ADDQ(imm(4), p)
		asm.CMPQ(p, last)
		asm.JL(operand.LabelRef("four"))
		asm.VUNPCKHPD(sum, sum, other)
		asm.VADDSD(other, sum, sum)
		asm.Label("rest")
		for range 3 {
			asm.CMPQ(p, end)
			asm.JE(operand.LabelRef("store"))
			asm.VMOVSD(xAt(0), other)
			asm.VFMADD231SD(indexed(values, p, 8, 0), other, sum)
			asm.INCQ(p)
		}
		asm.Label("store")
		asm.VMOVSD(sum, at(y, 0))
		asm.ADDQ(imm(8), y)
		asm.ADDQ(imm(4), starts)
	})
	done()
}

func spin(f family) {
	function("spin"+f.name, "func(rounds int)",
		"does twelve independent multiply-adds in each round, and touches no memory.")
	rs := f.zeros(14)
	repeat("round", param("rounds"), 1, func() {
		for _, sum := range rs[2:] {
			double.fma(rs[0], rs[1], sum)
		}
	})
	done()
}

func read() {
	function("read", "func(x *float64, streams, lines int)",
		"loads x, as that many streams side by side of that many cache lines each.")
	x, lines, stride := param("x"), param("lines"), param("lines")
	asm.SHLQ(operand.U8(6), stride)
	repeat("line", lines, 1, func() {
		p := asm.GP64()
		asm.MOVQ(x, p)
		repeat("stream", param("streams"), 1, func() {
			asm.VMOVUPS(at(p, 0), asm.YMM())
			asm.VMOVUPS(at(p, vector), asm.YMM())
			asm.ADDQ(stride, p)
		})
		asm.ADDQ(imm(line), x)
	})
	done()
}
