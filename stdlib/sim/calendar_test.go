package sim

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCalendarAgainstSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, horizon := range []int{1, 7, 64, 255, 1 << 20} {
		q := newCalendar(horizon)
		var want [][2]int // time and number
		now, added := 0, 0
		for range 600 {
			for range r.IntN([]int{3, 80}[r.IntN(2)]) {
				at := now + r.IntN([]int{2, horizon + 1, 3 * horizon, 10_000}[r.IntN(4)])
				added++
				q.add(now, at).from = added
				i, _ := slices.BinarySearchFunc(want, at+1, func(x [2]int, at int) int { return x[0] - at })
				want = slices.Insert(want, i, [2]int{at, added})
			}
			if r.IntN(100) == 0 {
				gone := map[int]bool{}
				q.purge(func(x *entry) bool { gone[x.from] = x.from%2 == 0; return gone[x.from] })
				want = slices.DeleteFunc(want, func(x [2]int) bool { return gone[x[1]] })
			}
			for range r.IntN(30) {
				if len(want) == 0 {
					break
				}
				now = q.next(now)
				if now != want[0][0] {
					t.Fatalf("horizon %d: next is %d, want %v", horizon, now, want[0])
				}
				for batch := q.take(now); len(batch) > 0; batch = q.take(now) {
					for _, x := range batch {
						if want[0] != [2]int{now, x.from} {
							t.Fatalf("horizon %d: got %d at %d, want %v", horizon, x.from, now, want[0])
						}
						want = want[1:]
					}
				}
			}
			if q.len != len(want) {
				t.Fatalf("horizon %d: %d entries, want %d", horizon, q.len, len(want))
			}
		}
	}
}
