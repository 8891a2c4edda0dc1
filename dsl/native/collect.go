package native

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/dsl/ir"
)

// A collector gathers the functions of a unit.
type collector struct {
	*unit
	request *request
	size    int // in instructions
}

// collect returns the unit for a request. If nothing is missing that can be compiled now, it returns nil,
// and the failure of one of the functions if there is any.
func collect(r *request) (u *unit, problem error) {
	if !slices.ContainsFunc(r.funcs, isMissing) {
		for _, fn := range r.funcs {
			problem = cmp.Or(stateOf(fn).problem(), problem)
		}
		return nil, problem
	}
	u = &unit{index: map[*ir.Func]int{}, callees: map[*ir.Closure]int{}, quick: map[int]bool{}}
	u.parts = map[partKey]part{}
	c := collector{unit: u, request: r}
	visited := 0
	// The cell goes first, so that the text does not depend on which function happened to turn hot.
	for _, root := range slices.Concat(r.cell, r.funcs) {
		if isMissing(root) {
			c.add(root)
		}
		for ; visited < len(u.Funcs); visited++ {
			c.visit(visited)
		}
	}
	return u, nil
}

// isMissing reports whether fn lacks machine code that is wanted and may be built now.
func isMissing(fn *ir.Func) bool {
	code := fn.Compiled.Load()
	return stateOf(fn).problem() == nil && (code == nil || !isComplete(fn, code))
}

// add puts fn in the unit, unless it is there, and returns its index.
func (c *collector) add(fn *ir.Func) int {
	if index, ok := c.index[fn]; ok {
		return index
	}
	index, symbol := len(c.Funcs), stateOf(fn).symbol
	isLiteral := symbol == nil && fn.Name != "" // The code that makes a literal needs it whole.
	isWhole := !slices.Contains(c.request.cell, fn) && (isLiteral || isWantedWhole(fn))
	var loops []int
	if !fn.Library || slices.Contains(c.request.funcs, fn) || fn.Interpreted.Load() != nil {
		loops = enterable(fn)
	}
	c.index[fn] = index
	c.Funcs = append(c.Funcs, fn)
	c.symbols = append(c.symbols, symbol)
	c.callers = append(c.callers, nil)
	c.whole = append(c.whole, isWhole)
	c.loops = append(c.loops, loops)
	for range c.instrs(index) {
		c.size++
	}
	return index
}

// visit adds the functions that the one with the given index makes, calls or uses as values.
func (c *collector) visit(index int) {
	for in := range c.instrs(index) {
		switch {
		case in.Func != nil:
			literal := c.add(in.Func)
			c.callers[literal] = append(c.callers[literal], index)
		case in.Callee != nil:
			c.addCallee(index, in.Callee)
			for _, arg := range in.Args { // Inlining may make a direct call of a function that is passed on.
				if symbol := symbolIn(c.Funcs[index].Regs[arg]); symbol != nil {
					c.addCallee(index, symbol)
				}
			}
		}
	}
	if fn := c.Funcs[index]; c.hasAll(index) {
		for _, symbol := range slices.Concat(fn.Methods, funcConstants(fn)) {
			if body := symbol.Func.Load(); c.takes(body, false) {
				c.add(body)
			}
		}
	}
}

func (c *collector) addCallee(caller int, symbol *ir.Closure) {
	if body := symbol.Func.Load(); c.takes(body, true) {
		callee := c.add(body)
		c.callees[symbol] = callee
		c.callers[callee] = append(c.callers[callee], caller)
	}
}

// takes reports whether a function that the unit refers to belongs in it.
func (c *collector) takes(fn *ir.Func, isCalled bool) bool {
	if !isWantedWhole(fn) {
		return false
	}
	_, isPresent := c.index[fn]
	mayBeInlined := sizeOf(fn) <= smallFunc || sizeOf(fn) <= maxHigherOrder && isHigherOrder(fn)
	isWorthIt := fn.Compiled.Load() == nil || isCalled && mayBeInlined
	return isPresent || isWorthIt && c.size < maxUnit && stateOf(fn).problem() == nil
}

// isHigherOrder reports whether fn takes or returns a func value.
func isHigherOrder(fn *ir.Func) bool {
	types := slices.AppendSeq(slices.Collect(fn.Type.Ins()), fn.Type.Outs())
	return slices.ContainsFunc(types, func(t reflect.Type) bool { return t.Kind() == reflect.Func })
}
