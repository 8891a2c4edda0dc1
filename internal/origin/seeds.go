package origin

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
)

// Seeds is a set of seeds: its runs of consecutive numbers, each from its first to its last, in ascending order.
type Seeds [][2]int

// maxRuns bounds the memory for seeds. A set with more runs than this is only known to be large.
const maxRuns = 64

var seeds atomic.Pointer[Seeds]

// Seeded records that random numbers follow from this seed. It is cheap.
func Seeded(seed int) {
	Note(Seed)
	for {
		old := seeds.Load()
		if old == nil || old.covers(seed) || seeds.CompareAndSwap(old, new(old.With(Seeds{{seed, seed}}))) {
			return
		}
	}
}

// TakeSeeds returns the seeds since its last call. None are kept before its first.
func TakeSeeds() Seeds {
	if old := seeds.Swap(new(Seeds)); old != nil {
		return *old
	}
	return nil
}

func (s Seeds) covers(seed int) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i][1] >= seed })
	return len(s) > maxRuns || i < len(s) && s[i][0] <= seed
}

// With returns the union of two sets.
func (s Seeds) With(other Seeds) (union Seeds) {
	if len(s) > maxRuns {
		return s
	}
	all := slices.Concat(s, other)
	slices.SortFunc(all, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	for _, run := range all {
		if last := len(union) - 1; last >= 0 && (run[0] <= union[last][1] || run[0]-1 == union[last][1]) {
			union[last][1] = max(union[last][1], run[1])
		} else {
			union = append(union, run)
		}
	}
	return union
}

func (s Seeds) String() string {
	if len(s) > maxRuns {
		return fmt.Sprintf("more than %d separate ones", maxRuns)
	}
	var runs []string
	for _, run := range s {
		switch run[1] {
		case run[0]:
			runs = append(runs, fmt.Sprint(run[0]))
		case run[0] + 1:
			runs = append(runs, fmt.Sprintf("%d, %d", run[0], run[1]))
		default:
			runs = append(runs, fmt.Sprintf("%d to %d", run[0], run[1]))
		}
	}
	return strings.Join(runs, ", ")
}
