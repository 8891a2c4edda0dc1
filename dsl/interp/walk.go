package interp

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gophernb/gophernb/dsl/ir"
)

// A block has the ops of an [ir.Block]: one for each instruction but a last Jump, If or Return.
type block struct {
	ops   []op
	edges []edge
	loop  *loop // that this block is the head of
}

// An edge has an op for each of its moves and, if it closes a loop, one more that ends the turn.
type edge struct {
	moves []move
	ops   []op
}

type move struct{ to, from ir.Reg }

// A loop gets a text of its own if it turns warm before its function does.
type loop struct {
	ir.Loop
	turns atomic.Int32 // up to Engine.Warm
	text  func() *text
}

func (p *program) makeBlocks() {
	p.blocks = make([]block, len(p.fn.Blocks))
	for head, l := range p.fn.Loops() {
		p.blocks[head].loop = &loop{Loop: l, text: sync.OnceValue(func() *text { return p.newText(head, l.Blocks) })}
	}
	for index, b := range p.fn.Blocks {
		ops := make([]op, 0, len(b.Instrs))
		for i := range b.Instrs {
			if in := &b.Instrs[i]; in.Op != ir.Jump && in.Op != ir.If && in.Op != ir.Return {
				ops = append(ops, op{in.Site, p.op(in)})
			}
		}
		p.blocks[index].ops = ops
		for _, e := range b.Edges {
			p.blocks[index].edges = append(p.blocks[index].edges, p.newEdge(index, e))
		}
	}
}

func (p *program) newEdge(from int, e ir.Edge) (result edge) {
	target := &p.fn.Blocks[e.To]
	phis, sources, site := target.Phis, slices.Clone(e.Sources), target.Instrs[0].Site
	add := func(to, from ir.Reg) {
		result.moves = append(result.moves, move{to, from})
		result.ops = append(result.ops, op{site, p.op(&ir.Instr{Op: ir.Move, Out: []ir.Reg{to}, Args: []ir.Reg{from}})})
	}
	for i, source := range sources {
		if slices.Contains(phis[:i], source) { // it is overwritten before its turn
			sources[i] = p.newReg(p.typeOf(source))
			add(sources[i], source)
		}
	}
	for i, phi := range phis {
		if phi != sources[i] {
			add(phi, sources[i])
		}
	}
	if e.To <= from {
		const most = 64
		work, body := 4, p.blocks[e.To].loop.Blocks
		for _, block := range body[:min(len(body), most)] {
			work += min(len(p.fn.Blocks[block].Instrs), 8)
		}
		result.ops = append(result.ops, op{site, nextTurn(e.To, min(work, most))})
	}
	return result
}

// walk runs the body op by op, and each loop that is warm by its text.
func (a *activation) walk() {
	p := a.program
	for index := 0; ; {
		if l := p.blocks[index].loop; l != nil && p.engine.isWarm(&l.turns) && l.text() != nil {
			a.runLoop(l.text())
		} else if next := a.walkBlock(index); next >= 0 {
			index = next
			continue
		}
		if !*a.stop || *a.exit < 0 {
			return
		}
		index, *a.stop = *a.exit, false
	}
}

// walkBlock returns the next block, or -1 if this one has returned or an op has set stop.
func (a *activation) walkBlock(index int) (next int) {
	b, source := &a.program.blocks[index], &a.Func.Blocks[index]
	a.runOps(b.ops)
	if *a.stop {
		return -1
	}
	way := 0
	switch last := &source.Instrs[len(source.Instrs)-1]; {
	case last.Op == ir.Return:
		*a.exit = index
		return -1
	case last.Op == ir.If && !*get[bool](a, last.Args[0]):
		way = 1
	}
	a.runOps(b.edges[way].ops)
	if *a.stop {
		return -1
	}
	return source.Edges[way].To
}
