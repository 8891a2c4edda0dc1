package main

import (
	"math/bits"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// ahead is how many bytes ahead of each end a partition prefetches.
const ahead = 4096

// A partitioner writes a partition in place. The kernel sets aside the first and the last block, which leaves room at
// both ends. Then it reads block after block from the end with less room, so that nothing unread is overwritten.
// It places each block only after it has read the next, so that the choice of an end need not wait for comparisons.
type partitioner struct {
	kernel
	pivot, flip reg.VecVirtual
	orders      reg.Register
	reversal    reg.VecVirtual // the order that reverses sixteen lanes
	left, right reg.Register   // the room begins at left and ends at right
	first, last reg.Register   // the unread blocks at the ends
}

func partition(k kernel) {
	name := "partition" + k.bits + k.name
	asm.TEXT(name, asm.NOSPLIT, "func(keys *byte, size int, pivot, flip uint64, orders *[256][8]uint32) int")
	asm.Pragma("noescape")
	asm.Doc(name+" moves to the front the keys for which key^flip < pivot, as signed numbers,",
		"and returns their size in bytes.")
	p := partitioner{
		kernel: k, pivot: k.everyLane(param("pivot")), flip: k.everyLane(param("flip")), orders: param("orders"),
		left: param("keys"), right: param("size"), first: asm.GP64(), last: asm.GP64(),
	}
	if k.lanes() == 16 {
		p.reversal = k.constant([]byte{15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0})
	}
	block := k.unroll * k.bytes
	asm.ADDQ(p.left, p.right)
	asm.LEAQ(at(p.left, block), p.first)
	asm.LEAQ(at(p.right, -2*block), p.last)
	head, held := p.loadBlock(at(p.left, 0)), p.loadBlock(at(p.right, -block))
	p.oddKeys()
	p.oddVectors()
	p.blocks(held)
	for _, v := range slices.Concat(head, held) {
		p.place(v, nil)
	}
	asm.SUBQ(param("keys"), p.left)
	asm.Store(p.left, asm.ReturnIndex(0))
	asm.VZEROUPPER()
	asm.RET()
}

func (p partitioner) loadBlock(from operand.Mem) (vectors []reg.VecVirtual) {
	for i := range p.unroll {
		vectors = append(vectors, p.load(from.Offset(i*p.bytes)))
	}
	return vectors
}

// oddKeys places the keys that do not fill a vector. It reads them as the last lanes of one.
func (p partitioner) oddKeys() {
	size, count, valid := param("size"), asm.GP64(), asm.GP64()
	asm.ANDQ(imm(p.bytes-1), size)
	asm.ADDQ(size, p.first)
	asm.MOVQ(size, count)
	asm.SHRQ(operand.U8(bits.TrailingZeros(uint(p.unit()))), count)
	all := 1<<(p.bytes/p.unit()) - 1
	asm.MOVQ(imm(all), valid)
	asm.SHRXQ(count, valid, valid)
	asm.XORQ(imm(all), valid)
	p.place(p.load(at(p.first, -p.bytes)), valid)
	asm.ADDQ(imm(p.bytes), p.right) // place has made room for a whole vector
	asm.SUBQ(size, p.right)
}

// oddVectors places the vectors that do not fill a block.
func (p partitioner) oddVectors() {
	size := param("size")
	asm.ANDQ(imm((p.unroll-1)*p.bytes), size)
	asm.JZ(operand.LabelRef("block"))
	asm.Label("vector")
	p.place(p.load(at(p.first, 0)), nil)
	asm.ADDQ(imm(p.bytes), p.first)
	asm.SUBQ(imm(p.bytes), size)
	asm.JNZ(operand.LabelRef("vector"))
}

// blocks reads all the other blocks. It leaves the last of them in held, which has a block to begin with.
func (p partitioner) blocks(held []reg.VecVirtual) {
	block := p.unroll * p.bytes
	asm.Label("block")
	asm.CMPQ(p.first, p.last)
	asm.JHI(operand.LabelRef("done"))
	room, from, nextFirst, nextLast := asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64()
	asm.MOVQ(p.first, room)
	asm.SUBQ(p.left, room)
	asm.MOVQ(p.last, from)
	asm.LEAQ(at(p.first, block), nextFirst)
	asm.LEAQ(at(p.last, -block), nextLast)
	onward, backward := asm.GP64(), asm.GP64()
	asm.MOVQ(imm(ahead), onward)
	asm.MOVQ(operand.I32(-ahead), backward)
	asm.CMPQ(room, imm(block))
	asm.CMOVQGT(backward, onward)
	asm.CMOVQLE(p.first, from) // a branch here could not be predicted
	asm.CMOVQLE(nextFirst, p.first)
	asm.CMOVQGT(nextLast, p.last)
	next := p.loadBlock(at(from, 0))
	for i, v := range held {
		if i*p.bytes%64 == 0 {
			asm.PREFETCHT0(operand.Mem{Base: from, Index: onward, Scale: 1, Disp: i * p.bytes})
		}
		p.place(v, nil)
		p.move(next[i], v)
	}
	asm.JMP(operand.LabelRef("block"))
	asm.Label("done")
}

// unit returns how many bytes a bit of a comparison's mask stands for.
func (p partitioner) unit() int {
	if p.bytes == avx2.bytes {
		return 4
	}
	return p.size
}

// place orders a vector with its small keys first and its large keys last, and stores it at both ends.
// Each end keeps only its own keys. If valid is not nil, only the last lanes count, which it selects.
func (p partitioner) place(v reg.VecVirtual, valid reg.GPVirtual) {
	small, isSmall, flipped := asm.GP64(), asm.K(), p.register()
	p.xor(p.flip, v, flipped)
	if p.bytes == avx2.bytes {
		p.greater(flipped, p.pivot, flipped)
		asm.VMOVMSKPS(flipped, small.As32())
	} else {
		p.greater(flipped, p.pivot, isSmall)
		asm.KMOVW(isSmall, small.As32())
	}
	if valid != nil {
		asm.ANDQ(valid, small)
	}
	if p.lanes() == 16 {
		v = p.orderByCompression(v, isSmall, valid)
	} else {
		v = p.orderByTable(v, small)
	}
	asm.POPCNTL(small.As32(), small.As32())
	p.move(v, at(p.left, 0))
	p.move(v, at(p.right, -p.bytes))
	asm.LEAQ(operand.Mem{Base: p.left, Index: small, Scale: uint8(p.unit())}, p.left)
	asm.LEAQ(operand.Mem{Base: p.right, Index: small, Scale: uint8(p.unit()), Disp: -p.bytes}, p.right)
}

// orderByTable returns the lanes of v that a mask of eight bits selects, followed by the others.
func (p partitioner) orderByTable(v reg.VecVirtual, small reg.GPVirtual) reg.VecVirtual {
	asm.SHLL(operand.U8(5), small.As32())
	order, entry := p.register(), operand.Mem{Base: p.orders, Index: small, Scale: 1}
	if p.bytes == avx2.bytes {
		asm.VMOVDQU(entry, order)
		asm.VPERMD(v, order, order)
	} else {
		asm.VPMOVZXDQ(entry, order)
		asm.VPERMQ(v, order, order)
	}
	return order
}

// orderByCompression is orderByTable for sixteen lanes, whose table would not fit in the cache.
func (p partitioner) orderByCompression(v reg.VecVirtual, isSmall reg.Register, valid reg.GPVirtual) reg.VecVirtual {
	isLarge, ordered := asm.K(), p.register()
	asm.KNOTW(isSmall, isLarge)
	if valid != nil {
		isValid := asm.K()
		asm.KMOVW(valid.As32(), isValid)
		asm.KANDW(isValid, isSmall, isSmall)
		asm.KANDW(isValid, isLarge, isLarge)
	}
	asm.VPCOMPRESSD_Z(v, isLarge, ordered)
	asm.VPERMD(ordered, p.reversal, ordered)
	asm.VPCOMPRESSD(v, isSmall, ordered)
	return ordered
}
