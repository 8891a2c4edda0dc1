package ir

import "slices"

// A Loop is a block that some edge leads back to.
type Loop struct {
	Head int
	// Blocks are those of the loop in order, Head first. They are nil for a loop that a goto enters in the middle.
	Blocks []int
	// Exits are the blocks outside that edges of the loop lead to.
	Exits []int
}

// Dominators returns for each block the last block that every path to it passes.
func (b *Body) Dominators() []int {
	idom := slices.Repeat([]int{-1}, len(b.Blocks))
	idom[0] = 0
	for changed := true; changed; {
		changed = false
		for from, block := range b.Blocks {
			for _, e := range block.Edges {
				x, y := from, idom[e.To]
				for y >= 0 && x != y {
					if x > y {
						x = idom[x]
					} else {
						y = idom[y]
					}
				}
				if x != idom[e.To] {
					idom[e.To], changed = x, true
				}
			}
		}
	}
	return idom
}

// Loops returns the function's loops, by their heads.
func (b *Body) Loops() map[int]Loop {
	preds := make([][]int, len(b.Blocks))
	for from, block := range b.Blocks {
		for _, e := range block.Edges {
			preds[e.To] = append(preds[e.To], from)
		}
	}
	loops := map[int]Loop{}
	for head := range b.Blocks {
		leadsForward := func(from int) bool { return from < head }
		if latches := slices.DeleteFunc(slices.Clone(preds[head]), leadsForward); len(latches) > 0 {
			loops[head] = b.loop(head, latches, preds)
		}
	}
	return loops
}

// loop walks backwards from the blocks that jump to head.
func (b *Body) loop(head int, work []int, preds [][]int) Loop {
	loop := Loop{Head: head, Blocks: []int{head}}
	inside := map[int]bool{head: true}
	for ; len(work) > 0; work = work[1:] {
		block := work[0]
		if block < head { // A goto enters the loop in the middle.
			return Loop{Head: head}
		}
		if !inside[block] {
			inside[block] = true
			loop.Blocks = append(loop.Blocks, block)
			work = append(work, preds[block]...)
		}
	}
	slices.Sort(loop.Blocks)
	for _, block := range loop.Blocks {
		for _, e := range b.Blocks[block].Edges {
			if !inside[e.To] && !slices.Contains(loop.Exits, e.To) {
				loop.Exits = append(loop.Exits, e.To)
			}
		}
	}
	return loop
}
