package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func swap() {
	function("swap", "func(x, y, next *float64, lines int)",
		"exchanges cache lines of x and y, and prefetches as many of next.")
	x, y, next := param("x"), param("y"), param("next")
	repeat("line", param("lines"), 1, func() {
		asm.PREFETCHT0(at(next, 0))
		for offset := 0; offset < line; offset += vector {
			u, v := asm.YMM(), asm.YMM()
			asm.VMOVUPS(at(x, offset), u)
			asm.VMOVUPS(at(y, offset), v)
			asm.VMOVUPS(v, at(x, offset))
			asm.VMOVUPS(u, at(y, offset))
		}
		for _, r := range []reg.Register{x, y, next} {
			asm.ADDQ(imm(line), r)
		}
	})
	done()
}

// pack prefetches the rows that come next, because a row of a block is too short for the processor to notice a stream.
func pack() {
	function("pack", "func(to *byte, step int, from *byte, stride, rows, lines int)",
		"copies the cache lines of some rows into panels, each of which starts step bytes after the last.")
	const rowsAhead = 4
	to, step, from, stride := param("to"), param("step"), param("from"), param("stride")
	ahead := times(stride, rowsAhead)
	repeat("row", param("rows"), 1, func() {
		panel, column := asm.GP64(), asm.GP64()
		asm.MOVQ(to, panel)
		asm.MOVQ(from, column)
		repeat("line", param("lines"), 1, func() {
			asm.PREFETCHT0(indexed(column, ahead, 1, line-1))
			for offset := 0; offset < line; offset += vector {
				v := asm.YMM()
				asm.VMOVUPS(at(column, offset), v)
				asm.VMOVUPS(v, at(panel, offset))
			}
			asm.ADDQ(imm(line), column)
			asm.ADDQ(step, panel)
		})
		asm.ADDQ(imm(line), to)
		asm.ADDQ(stride, from)
	})
	done()
}

// transpose works in squares of four by four, two at a time, and so writes whole cache lines.
func transpose() {
	function("transpose", "func(to *byte, toStride int, from *byte, fromStride, cols int)",
		"turns eight rows of float64s into eight columns, four rows of them at a time.")
	to, toStride, from, fromStride := param("to"), param("toStride"), param("from"), param("fromStride")
	repeat("square", param("cols"), 4, func() {
		columns, _ := rowsOf(to, toStride, 4)
		lower := asm.GP64()
		asm.LEAQ(indexed(from, fromStride, 4, 0), lower)
		for half, first := range []reg.Register{from, lower} {
			rows, _ := rowsOf(first, fromStride, 4)
			for pair := range 2 {
				even, odd, column := asm.YMM(), asm.YMM(), asm.YMM()
				for i, v := range []reg.VecVirtual{even, odd} {
					asm.VMOVUPS(rows[i].Offset(16*pair), v.AsX())
					asm.VINSERTF128(operand.U8(1), rows[i+2].Offset(16*pair), v, v)
				}
				asm.VUNPCKLPD(odd, even, column)
				asm.VMOVUPS(column, columns[2*pair].Offset(half*vector))
				asm.VUNPCKHPD(odd, even, column)
				asm.VMOVUPS(column, columns[2*pair+1].Offset(half*vector))
			}
		}
		asm.ADDQ(imm(vector), from)
		asm.LEAQ(indexed(to, toStride, 4, 0), to)
	})
	done()
}

func magnitudes() {
	function("magnitudes", "func(x *float64, lines int) (sum, largest float64)",
		"returns the sum and the largest of the magnitudes in some cache lines.")
	x, magnitude, rs := param("x"), asm.YMM(), avx2.zeros(4)
	asm.VPCMPEQD(magnitude, magnitude, magnitude)
	asm.VPSRLQ(operand.U8(1), magnitude, magnitude)
	repeat("line", param("lines"), 1, func() {
		for half := range 2 {
			v := asm.YMM()
			asm.VANDPD(at(x, half*vector), magnitude, v)
			asm.VADDPD(v, rs[half], rs[half])
			asm.VMAXPD(rs[2+half], v, rs[2+half])
		}
		asm.ADDQ(imm(line), x)
	})
	asm.VADDPD(rs[1], rs[0], rs[0])
	asm.Store(total(double, rs[0]), asm.Return("sum"))
	asm.VMAXPD(rs[3], rs[2], rs[2])
	asm.Store(total(precision{size: 8, add: asm.VMAXPD}, rs[2]), asm.Return("largest"))
	done()
}
