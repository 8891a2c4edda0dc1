package cache

import (
	"fmt"
	"math/bits"

	"github.com/gophernb/gophernb/stdlib/interrupt"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// A Region is a stretch of a machine's addresses, with no values. Every traced array has one.
type Region struct {
	machine   *Machine
	base      int
	tallies   int   // the index of the region's first tally in the machine's heat
	heatShift uint8 // turns the index of an element into that of its tally
	name      string
	n, size   int // the number of elements, and the bytes of each
	// A matrix has columns, and stride elements from one row to the next. Otherwise both are 0.
	columns, stride int
}

// A tally counts for a run of elements, so that a region has about maxTallies at most.
type tally struct{ accesses, misses int }

const maxTallies = 1 << 14

// Region reserves addresses for n elements of size bytes each. It starts at a multiple of 4,096.
func (m *Machine) Region(name string, n, size int) *Region {
	within(fmt.Sprintf("the size of %s's elements", name), size, 1, MB)
	if n < 0 {
		fail("%s has the length %d", name, n)
	}
	if most := MaxLines / len(m.cores) << m.shift; n > (most-m.end+pageSize)/size {
		fail("%s is too large: the arrays of this machine may take %d bytes in all", name, most)
	}
	r := &Region{machine: m, base: m.end, tallies: len(m.heat), name: name, n: n, size: size}
	r.heatShift = uint8(bits.Len(uint(max(0, n-1) / maxTallies)))
	m.heat = append(m.heat, make([]tally, n>>r.heatShift+1)...)
	m.end += (n*size + pageSize - 1) / pageSize * pageSize
	for _, caches := range m.caches {
		for _, c := range caches {
			c.cover(m.end >> m.shift)
		}
	}
	if len(m.cores) > 1 {
		m.copies = append(m.copies, make([]lineCopy, m.end>>m.shift*len(m.cores)-len(m.copies))...)
	}
	return r
}

// Len returns the number of elements.
func (r *Region) Len() int { return r.n }

// Read simulates reading element i: one access for each line that it touches.
func (r *Region) Read(i int) { r.touch(i, false) }

// Write simulates writing element i.
func (r *Region) Write(i int) { r.touch(i, true) }

func (r *Region) touch(i int, write bool) {
	r.check(i)
	shift := r.machine.shift & 63
	for address, end := r.base+i*r.size, r.base+(i+1)*r.size; address < end; {
		next := min(end, (address>>shift+1)<<shift)
		if r.enqueue(i, address) {
			r.drain(address, next-address, write)
		}
		address = next
	}
}

// enqueue notes an access to the part of element i that lies in one line. If it returns true, drain must follow.
// They are two functions so that this one is inlined.
func (r *Region) enqueue(i, address int) bool {
	m := r.machine
	n := m.queued
	q := &m.queue[n]
	q.line, q.tally = uint32(address>>(m.shift&63)), uint32(r.tallies+i>>(r.heatShift&63))
	m.queued = n + 1
	return (n+1)&m.batch == 0
}

func (r *Region) drain(address, size int, write bool) {
	if m := r.machine; len(m.cores) > 1 {
		m.serveShared(r, address, size, write)
	} else {
		m.serveQueue(len(m.queue))
	}
}

func (r *Region) check(i int) {
	if uint(i) >= uint(r.n) {
		r.outside(i)
	}
}

func (r *Region) outside(i int) { fail("%s[%d] is out of range: the length is %d", r.name, i, r.n) }

func (r *Region) elementName(address int) string {
	i := (address - r.base) / r.size
	if r.stride > 0 {
		return fmt.Sprintf("%s[%d, %d]", r.name, i/r.stride, i%r.stride)
	}
	return fmt.Sprintf("%s[%d]", r.name, i)
}

// Watch starts to record the accesses to the line in which element i begins. The machine needs several cores.
func (r *Region) Watch(i int) *History {
	r.check(i)
	return r.watch(i * r.size)
}

func (r *Region) heat() []tally {
	r.machine.flush()
	return r.machine.heat[r.tallies:][:r.n>>r.heatShift+1]
}

// Accesses returns the number of accesses to r, and how many of them missed L1.
func (r *Region) Accesses() (all, misses int) {
	for _, t := range r.heat() {
		all, misses = all+t.accesses, misses+t.misses
	}
	return all, misses
}

func (r *Region) String() string {
	all, misses := r.Accesses()
	return fmt.Sprintf("%s: %d elements, %d accesses, %d L1 misses", r.name, r.n, all, misses)
}

// AccessMap draws how often each element has been accessed.
func (r *Region) AccessMap() plot.Heat {
	return r.heatMap("Accesses to each element of ", func(t tally) int { return t.accesses })
}

// MissMap draws how often each element has missed L1.
func (r *Region) MissMap() plot.Heat {
	return r.heatMap("L1 misses at each element of ", func(t tally) int { return t.misses })
}

// heatMap draws a matrix in its own shape, and an array in rows of whole lines, the last filled up with zeros.
func (r *Region) heatMap(title string, count func(tally) int) plot.Heat {
	h := plot.Heat{Title: title + r.name, X: plot.Axis{Label: "column"}, Y: plot.Axis{Label: "row"}, FromZero: true}
	columns, stride := r.columns, r.stride
	if stride == 0 {
		stride = max(1, 1<<r.machine.shift/r.size)
		for stride*stride*4 < r.n {
			stride *= 2
		}
		columns = stride
		h.X.Label, h.Y.Label = fmt.Sprint("index mod ", stride), fmt.Sprint("index / ", stride)
	}
	heat, run := r.heat(), 1<<r.heatShift
	if run > 1 {
		h.Note = fmt.Sprintf("Counts are the means of runs of %d elements.", run)
	}
	for first := 0; first < r.n; first += stride {
		interrupt.Check()
		row := make([]float64, min(columns, r.n))
		for j := range row {
			if i := first + j; i < r.n {
				row[j] = float64(count(heat[i/run])) / float64(min(run, r.n-i/run*run))
			}
		}
		h.Values = append(h.Values, row)
	}
	return h
}
