// Command gen writes the AVX2 kernels of package vector.
package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vector = 32              // bytes
	unroll = 8               // vectors in a block
	block  = unroll * vector // as in vector.go
)

type instruction func(operands ...operand.Op)

func main() {
	asm.ConstraintExpr("amd64,!purego")
	partition("partition32", asm.VPBROADCASTD, asm.VPCMPGTD)
	partition("partition64", asm.VPBROADCASTQ, asm.VPCMPGTQ)
	rank()
	asm.Generate()
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

// partition writes a kernel. It sets aside the first and the last block, which leaves room at both ends.
// Then it reads block after block from the end with less room, so that nothing unread is ever overwritten.
func partition(name string, broadcast, greater instruction) {
	asm.TEXT(name, asm.NOSPLIT, "func(keys *byte, size int, pivot, flip uint64, orders *[256][8]uint32) int")
	asm.Pragma("noescape")
	asm.Doc(name+" moves to the front the keys for which key^flip < pivot, as signed numbers,",
		"and returns their size in bytes.")
	param := func(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }
	everyLane := func(name string) reg.VecVirtual {
		v := asm.YMM()
		asm.VMOVQ(param(name), v.AsX())
		broadcast(v.AsX(), v)
		return v
	}
	pivot, flip, orders := everyLane("pivot"), everyLane("flip"), param("orders")
	left, right := param("keys"), param("size") // the room begins at left and ends at right
	asm.ADDQ(left, right)

	// place orders a vector with its small keys first, and stores it at both ends. Each end keeps only its own keys.
	place := func(v reg.VecVirtual) {
		work, mask := asm.YMM(), asm.GP64()
		asm.VPXOR(flip, v, work)
		greater(work, pivot, work)
		asm.VMOVMSKPS(work, mask.As32())
		asm.SHLL(operand.U8(5), mask.As32())
		asm.VMOVDQU(operand.Mem{Base: orders, Index: mask, Scale: 1}, work)
		asm.VPERMD(v, work, v)
		asm.POPCNTL(mask.As32(), mask.As32())
		asm.VMOVDQU(v, at(left, 0))
		asm.VMOVDQU(v, at(right, -vector))
		asm.LEAQ(operand.Mem{Base: left, Index: mask, Scale: 4}, left)
		asm.LEAQ(operand.Mem{Base: right, Index: mask, Scale: 4, Disp: -vector}, right)
	}
	load := func(from operand.Mem) reg.VecVirtual {
		v := asm.YMM()
		asm.VMOVDQU(from, v)
		return v
	}

	aside := asm.AllocLocal(2 * block)
	for i := 0; i < block; i += vector {
		asm.VMOVDQU(load(at(left, i)), aside.Offset(i))
		asm.VMOVDQU(load(at(right, i-block)), aside.Offset(block+i))
	}
	first, last := asm.GP64(), asm.GP64() // the unread blocks at the ends
	asm.LEAQ(at(left, block), first)
	asm.LEAQ(at(right, -2*block), last)

	asm.Label("next")
	asm.CMPQ(first, last)
	asm.JHI(operand.LabelRef("done"))
	room, from, nextFirst, nextLast := asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64()
	asm.MOVQ(first, room)
	asm.SUBQ(left, room)
	asm.MOVQ(last, from)
	asm.LEAQ(at(first, block), nextFirst)
	asm.LEAQ(at(last, -block), nextLast)
	asm.CMPQ(room, operand.U32(block))
	asm.CMOVQLE(first, from) // a branch here could not be predicted
	asm.CMOVQLE(nextFirst, first)
	asm.CMOVQGT(nextLast, last)
	var vectors []reg.VecVirtual
	for i := 0; i < block; i += vector {
		vectors = append(vectors, load(at(from, i)))
	}
	for i := 0; i < block; i += 64 {
		asm.PREFETCHT0(at(first, 4*block+i))
		asm.PREFETCHT0(at(last, -4*block+i))
	}
	for _, v := range vectors {
		place(v)
	}
	asm.JMP(operand.LabelRef("next"))

	asm.Label("done")
	for i := 0; i < 2*block; i += vector {
		place(load(aside.Offset(i)))
	}
	asm.SUBQ(param("keys"), left)
	asm.Store(left, asm.ReturnIndex(0))
	asm.VZEROUPPER()
	asm.RET()
}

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
		asm.VMOVDQU(at(group, i*vector), held[i])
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
		asm.VMOVDQU(counts[i], at(ranks, i*vector))
	}
	asm.VZEROUPPER()
	asm.RET()
}
