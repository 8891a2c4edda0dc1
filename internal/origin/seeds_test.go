package origin

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"
)

func TestSeedsDoNotDependOnTheirOrder(t *testing.T) {
	Seeded(99)
	TakeSeeds()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			all := []int{math.MinInt, -1, 1, 2, 3, 4, 7, 8, math.MaxInt}
			rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			for _, seed := range all {
				Seeded(seed)
			}
		})
	}
	group.Wait()
	if got := TakeSeeds(); len(got) != 5 || got[1:4].String() != "-1, 1 to 4, 7, 8" {
		t.Errorf("got %v", got)
	}
	for seed := range 1000 {
		Seeded(2 * seed)
	}
	if got := TakeSeeds(); len(got) > maxRuns+1 || got.String() != "more than 64 separate ones" {
		t.Errorf("got %d runs: %v", len(got), got)
	}
}
