// Command gen writes the AVX2 and AVX-512 kernels of package simd, with avo.
//
// The kernels take bare addresses, and strides in bytes. Their callers check the bounds.
// They name no global data, which would cost a register when the package is linked dynamically.
package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vector = 32 // bytes in an AVX2 register
	line   = 64 // bytes in a cache line
)

// A family is a set of vector instructions. The kernels that arithmetic limits come in each family.
// Those that memory limits use AVX2 alone.
type family struct {
	name     string
	bytes    int // in a register
	register func() reg.VecVirtual
	widths   []int // of the product's tiles, in cache lines, from the widest down to one
}

var (
	avx2   = family{"AVX2", vector, asm.YMM, []int{1}}
	avx512 = family{"AVX512", line, asm.ZMM, []int{4, 1}}
)

// A precision is a floating-point type with its instructions.
type precision struct {
	bits            string
	size            int
	broadcast       func(from, to operand.Op)
	maskedMove      func(from, mask, to operand.Op)
	add, fma, scale func(...operand.Op) // fma(a, b, c) is c += a·b, and scale(a, b, c) is c = c·b + a
}

var (
	double = precision{
		bits: "64", size: 8, broadcast: func(from, to operand.Op) { asm.VBROADCASTSD(from, to) },
		maskedMove: asm.VMASKMOVPD, add: asm.VADDPD, fma: asm.VFMADD231PD, scale: asm.VFMADD213PD,
	}
	single = precision{
		bits: "32", size: 4, broadcast: func(from, to operand.Op) { asm.VBROADCASTSS(from, to) },
		maskedMove: asm.VMASKMOVPS, add: asm.VADDPS, fma: asm.VFMADD231PS, scale: asm.VFMADD213PS,
	}
)

func (p precision) lanes() int { return vector / p.size }

func main() {
	asm.ConstraintExpr("amd64")
	for _, f := range []family{avx2, avx512} {
		product(f, double)
		product(f, single)
		spin(f)
	}
	dot(double)
	dot(single)
	dot4()
	sparse()
	swap()
	pack()
	transpose()
	magnitudes()
	read()
	asm.Generate()
}

func function(name, signature, doc string) {
	asm.TEXT(name, asm.NOSPLIT, signature)
	asm.Doc(name + " " + doc)
	asm.Pragma("noescape")
}

func done() {
	asm.VZEROUPPER()
	asm.RET()
}

func param(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

// slot returns the place of a parameter, which serves as a variable when registers run short.
func slot(name string) operand.Mem {
	b, err := asm.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return b.Addr
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, scale, offset int) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: uint8(scale), Disp: offset}
}

func imm(n int) operand.Op { return operand.U32(n) }

func (f family) zeros(n int) []reg.VecVirtual {
	rs := make([]reg.VecVirtual, n)
	for i := range rs {
		rs[i] = f.register()
		asm.VXORPS(rs[i], rs[i], rs[i])
	}
	return rs
}

// repeat emits: for ; count >= step; count -= step { body }.
func repeat(label string, count reg.Register, step int, body func()) {
	asm.SUBQ(imm(step), count)
	asm.JL(operand.LabelRef(label + "_end"))
	asm.Label(label)
	body()
	asm.SUBQ(imm(step), count)
	asm.JGE(operand.LabelRef(label))
	asm.Label(label + "_end")
	asm.ADDQ(imm(step), count)
}

// total adds up the lanes of v, and returns the register whose first lane has the sum.
func total(p precision, v reg.VecVirtual) reg.Register {
	high, sum := asm.XMM(), v.AsX()
	asm.VEXTRACTF128(operand.U8(1), v, high)
	p.add(high, sum, sum)
	asm.VUNPCKHPD(sum, sum, high)
	p.add(high, sum, sum)
	if p.size == 4 {
		asm.VMOVSHDUP(sum, high)
		p.add(high, sum, sum)
	}
	return sum
}
