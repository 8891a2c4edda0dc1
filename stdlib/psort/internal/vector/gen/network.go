package main

import (
	"fmt"
	"math/bits"
	"slices"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mostRows is how many registers the largest network sorts. That is as many keys as are too few for a partition.
const mostRows = 16

// A sorter writes a sorting network (Batcher, 1968) whose wires are the lanes of some registers, its rows.
// It compares only whole rows, lane by lane. Before it compares wires that share a row, it moves them apart.
//
// A wire's number is its place in the sorted order. Some bits of that number choose the row, and the others the lane.
type sorter struct {
	kernel
	rows    []row
	rowBits int // the bits of a wire's number that choose its row
}

type row struct {
	keys  reg.VecVirtual
	wires []int // of each lane
}

// network writes a kernel that chooses the smallest network that holds the keys.
func network(k kernel) {
	name := "network" + k.bits + k.name
	asm.TEXT(name, asm.NOSPLIT, "func(keys *byte, n int, flip uint64)")
	asm.Pragma("noescape")
	asm.Doc(fmt.Sprintf("%s sorts up to %d keys by key^flip, as signed numbers.", name, mostRows*k.lanes()))
	keys, n, flip := param("keys"), param("n"), k.everyLane(param("flip"))
	count := k.everyLane(n)
	for rows := 2; rows <= mostRows; rows *= 2 {
		larger := fmt.Sprint("over", rows)
		if rows < mostRows {
			asm.CMPQ(n, imm(rows*k.lanes()))
			asm.JG(operand.LabelRef(larger))
		}
		s := sorter{kernel: k, rowBits: rows - 1}
		s.read(keys, count, flip)
		s.sortColumns(0, rows)
		s.mergeColumns()
		s.write(keys, count, flip)
		asm.VZEROUPPER()
		asm.RET()
		if rows < mostRows {
			asm.Label(larger)
		}
	}
}

// read fills the rows, and pads them with the greatest key. The keys are in no order, so any wire can take any key.
func (s *sorter) read(keys, n reg.Register, flip reg.VecVirtual) {
	greatest := asm.GP64()
	asm.MOVQ(operand.U64(1<<(8*s.size-1)-1), greatest)
	padding := s.everyLane(greatest)
	s.xor(flip, padding, padding)
	rows := s.rowBits + 1
	for i := range rows {
		var r row
		if s.isFull(i) {
			r.keys = s.load(at(keys, i*s.bytes))
		} else {
			r.keys = s.load(padding)
			s.maskedMove(at(keys, i*s.bytes), s.present(i, n), r.keys)
		}
		s.xor(flip, r.keys, r.keys)
		for lane := range s.lanes() {
			r.wires = append(r.wires, lane*rows+i)
		}
		s.rows = append(s.rows, r)
	}
}

func (s *sorter) write(keys, n reg.Register, flip reg.VecVirtual) {
	for i := range s.rows {
		v := s.rowOf(i * s.lanes()).keys
		s.xor(flip, v, v)
		if s.isFull(i) {
			s.move(v, at(keys, i*s.bytes))
		} else {
			s.maskedMove(v, s.present(i, n), at(keys, i*s.bytes))
		}
	}
}

// isFull reports whether the keys surely fill vector i, because a network of half the size was too small for them.
func (s *sorter) isFull(i int) bool {
	rows := 1 << bits.OnesCount(uint(s.rowBits))
	return rows > 2 && i < rows/2
}

// present returns a mask of the lanes of vector i that hold a key. Each lane of n has the number of keys.
func (s *sorter) present(i int, n reg.Register) reg.Register {
	indexes := make([]byte, s.lanes())
	for lane := range indexes {
		indexes[lane] = byte(i*s.lanes() + lane)
	}
	mask := asm.K()
	s.greater(s.constant(indexes), n, mask)
	return mask
}

// rowOf returns the row that has a wire in its first lane.
func (s *sorter) rowOf(wire int) *row {
	return &s.rows[slices.IndexFunc(s.rows, func(r row) bool { return r.wires[0] == wire })]
}

// pairs returns the rows whose wires differ in one bit, with the lower wires first.
func (s *sorter) pairs(bit int) (pairs [][2]*row) {
	for i, r := range s.rows {
		if r.wires[0]&bit == 0 {
			pairs = append(pairs, [2]*row{&s.rows[i], s.rowOf(r.wires[0] | bit)})
		}
	}
	return pairs
}

// compare leaves the lesser key of each lane in low, and the greater in high.
func (s *sorter) compare(low, high *row) {
	lesser := s.register()
	s.min(low.keys, high.keys, lesser)
	s.max(low.keys, high.keys, high.keys)
	low.keys = lesser
}

// sortColumns sorts each lane of n rows, by odd-even merge sort.
func (s *sorter) sortColumns(first, n int) {
	if n > 1 {
		s.sortColumns(first, n/2)
		s.sortColumns(first+n/2, n/2)
		s.mergeOddEven(first, n, 1)
	}
}

func (s *sorter) mergeOddEven(first, n, stride int) {
	if 2*stride == n {
		s.compare(&s.rows[first], &s.rows[first+stride])
		return
	}
	s.mergeOddEven(first, n, 2*stride)
	s.mergeOddEven(first+stride, n, 2*stride)
	for i := first + stride; i+stride < first+n; i += 2 * stride {
		s.compare(&s.rows[i], &s.rows[i+stride])
	}
}

// mergeColumns merges the sorted columns in pairs, by bitonic merges, and ends with consecutive wires in each row.
func (s *sorter) mergeColumns() {
	wires := len(s.rows) * s.lanes()
	var needed []int // the bits that must choose the row, one after the other
	for run := len(s.rows); run < wires; run *= 2 {
		for bit := run; bit > 0; bit /= 2 {
			needed = append(needed, bit)
		}
	}
	stages := len(needed)
	for bit := s.lanes(); bit < wires; bit *= 2 {
		needed = append(needed, bit)
	}
	for i, bit := range needed {
		if s.rowBits&bit == 0 {
			startsMerge := !slices.Contains(needed[:i], bit)
			s.separate(bit, s.neededLast(needed[min(i, stages):]), startsMerge)
		}
		if i < stages {
			for _, pair := range s.pairs(bit) {
				s.compare(pair[0], pair[1])
			}
		}
	}
}

// neededLast returns the bit, of those that choose the row, that the stages to come can do without for longest.
func (s *sorter) neededLast(needed []int) int {
	left := s.rowBits
	for _, bit := range needed {
		if left != bit {
			left &^= bit
		}
	}
	return left & -left
}

// separate moves keys between rows, so that one bit chooses the row in place of another.
// At the start of a merge it also reverses the upper of each two sorted runs, which makes them one bitonic run.
func (s *sorter) separate(bit, other int, reverse bool) {
	var orders [2]reg.VecVirtual // the same for every pair of rows
	for _, pair := range s.pairs(other) {
		wires := slices.Concat(pair[0].wires, pair[1].wires)
		for i, wire := range wires {
			if reverse && wire&bit != 0 {
				wires[i] = wire ^ (bit - 1)
			}
		}
		sources := [2]reg.VecVirtual{s.load(pair[0].keys), pair[0].keys}
		second := pair[1].keys
		for side, r := range pair {
			onOtherSide := func(wire int) bool { return wire&bit != side*bit }
			r.wires = slices.DeleteFunc(slices.Sorted(slices.Values(wires)), onOtherSide)
			if orders[side] == nil {
				orders[side] = s.constant(places(r.wires, wires))
			}
			r.keys = sources[side]
			s.permute(second, orders[side], r.keys)
		}
	}
	s.rowBits ^= bit | other
}

// places returns where each wanted wire is among some wires.
func places(wanted, wires []int) (found []byte) {
	for _, wire := range wanted {
		found = append(found, byte(slices.Index(wires, wire)))
	}
	return found
}
