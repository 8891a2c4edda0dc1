package sched

import "container/heap"

// An entry stands for a job in a queue.
type entry struct{ rank, requester int }

// A queue gives up its entry of least rank, and of those the lowest requester's, in O(log n).
type queue []entry

func (q *queue) add(e entry) {
	*q = append(*q, e)
	heap.Fix(q, len(*q)-1)
}

func (q *queue) take() entry {
	first := (*q)[0]
	heap.Pop(q)
	return first
}

// These are for container/heap. Entries come and go through add and take, which do not box them.

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(e any)   { *q = append(*q, e.(entry)) }

func (q queue) Less(i, j int) bool {
	return q[i].rank < q[j].rank || q[i].rank == q[j].rank && q[i].requester < q[j].requester
}

func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
