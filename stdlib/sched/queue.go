package sched

import "container/heap"

// An entry stands for a job in a queue.
type entry struct{ rank, requester int }

// A queue is a priority queue. In O(log n), take removes the entry of least rank. A tie goes to the lowest requester.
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

// The methods below are for container/heap. Use add and take, which avoid allocating an interface for each entry.

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(e any)   { *q = append(*q, e.(entry)) }

func (q queue) Less(i, j int) bool {
	if q[i].rank != q[j].rank {
		return q[i].rank < q[j].rank
	}
	return q[i].requester < q[j].requester
}

func (q *queue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
