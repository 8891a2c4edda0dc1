// Command gen writes the AVX2 and AVX-512 kernels of package vector.
//
// The kernels compare signed numbers. They take a word to flip each key with, which is the sign bit for unsigned keys.
package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A family is a set of vector instructions.
type family struct {
	name     string
	bytes    int // in a register
	unroll   int // vectors in a block of a partition, which needs registers for three blocks
	register func() reg.VecVirtual
	move     instruction
	xor      instruction
}

var (
	avx2 = family{
		name: "AVX2", bytes: 32, unroll: 4, register: asm.YMM,
		move: func(o ...operand.Op) { asm.VMOVDQU(o[0], o[1]) },
		xor:  func(o ...operand.Op) { asm.VPXOR(o[0], o[1], o[2]) },
	}
	avx512 = family{name: "AVX512", bytes: 64, unroll: 8, register: asm.ZMM, move: asm.VMOVDQU64, xor: asm.VPXORQ}
)

type instruction func(operands ...operand.Op)

// A key is a width of integer, with its instructions.
type key struct {
	bits                         string
	size                         int
	broadcast, greater, min, max instruction
	maskedMove, widen, permute   instruction // widen makes a lane of each byte, and permute picks from two registers
}

var (
	key32 = key{
		bits: "32", size: 4, broadcast: asm.VPBROADCASTD, greater: asm.VPCMPGTD, min: asm.VPMINSD, max: asm.VPMAXSD,
		maskedMove: asm.VMOVDQU32, widen: asm.VPMOVZXBD, permute: asm.VPERMT2D,
	}
	key64 = key{
		bits: "64", size: 8, broadcast: asm.VPBROADCASTQ, greater: asm.VPCMPGTQ, min: asm.VPMINSQ, max: asm.VPMAXSQ,
		maskedMove: asm.VMOVDQU64, widen: asm.VPMOVZXBQ, permute: asm.VPERMT2Q,
	}
)

// A kernel is written for one family and one width of key.
type kernel struct {
	family
	key
}

func main() {
	asm.ConstraintExpr("amd64,!purego")
	for _, k := range []key{key32, key64} {
		partition(kernel{avx2, k})
		partition(kernel{avx512, k})
		network(kernel{avx512, k})
	}
	rank()
	asm.Generate()
}

func (k kernel) lanes() int { return k.bytes / k.size }

func (k kernel) load(from operand.Op) reg.VecVirtual {
	v := k.register()
	k.move(from, v)
	return v
}

// everyLane returns a vector of copies of a number.
func (k kernel) everyLane(number reg.Register) reg.VecVirtual {
	v := k.register()
	asm.VMOVQ(number, v.AsX())
	k.broadcast(v.AsX(), v)
	return v
}

var constants = map[string]operand.Mem{}

// constant returns a vector with a small number in each lane.
func (k kernel) constant(lanes []byte) reg.VecVirtual {
	data, ok := constants[string(lanes)]
	if !ok {
		data = asm.ConstData(fmt.Sprint("lanes", len(constants)), operand.String(lanes))
		constants[string(lanes)] = data
	}
	v := k.register()
	k.widen(data, v)
	return v
}

func param(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func imm(n int) operand.Op { return operand.U32(n) }

// rank writes a kernel that holds sixteen keys in registers, and compares each other key with all of them at once.
func rank() {
	asm.TEXT("rank16", asm.NOSPLIT, "func(group, ranks *int64, keys []int64)")
	asm.Pragma("noescape")
	asm.Doc("rank16 counts, for each of the sixteen numbers at group, the keys that are below it.",
		"There must be some keys.")
	group, ranks := asm.Load(asm.Param("group"), asm.GP64()), asm.Load(asm.Param("ranks"), asm.GP64())
	key, n := asm.Load(asm.Param("keys").Base(), asm.GP64()), asm.Load(asm.Param("keys").Len(), asm.GP64())
	var held, counts [4]reg.VecVirtual
	for i := range held {
		held[i], counts[i] = asm.YMM(), asm.YMM()
		asm.VMOVDQU(at(group, i*avx2.bytes), held[i])
		asm.VPXOR(counts[i], counts[i], counts[i])
	}
	asm.Label("next")
	other := asm.YMM()
	asm.VPBROADCASTQ(at(key, 0), other)
	for i := range held {
		isBelow := asm.YMM() // -1 or 0
		asm.VPCMPGTQ(other, held[i], isBelow)
		asm.VPSUBQ(isBelow, counts[i], counts[i])
	}
	asm.ADDQ(operand.U8(8), key)
	asm.DECQ(n)
	asm.JNZ(operand.LabelRef("next"))
	for i := range counts {
		asm.VMOVDQU(counts[i], at(ranks, i*avx2.bytes))
	}
	asm.VZEROUPPER()
	asm.RET()
}
