package list

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestListsThatBranchStayAsTheyWere(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	lists, twins := []List[int]{{}}, [][]int{nil}
	for i := range 500 {
		k := max(0, len(lists)-1-r.IntN(3))
		lists, twins = append(lists, lists[k].Plus(i)), append(twins, append(slices.Clone(twins[k]), i))
	}
	for k, l := range lists {
		if !slices.Equal(l.Items, twins[k]) {
			t.Fatalf("list %d is %v, not %v", k, l.Items, twins[k])
		}
	}
}

func TestAChainSharesMemory(t *testing.T) {
	l := List[int]{}.Plus(1).Plus(2).Plus(3)
	if longer := l.Plus(4); &longer.Items[0] != &l.Items[0] {
		t.Error("the items were copied")
	}
}
