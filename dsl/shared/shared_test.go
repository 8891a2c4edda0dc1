package shared

import (
	"reflect"
	"sync/atomic"
	"testing"
	"unsafe"
)

type tree struct {
	row   []int
	byKey map[string]*int
	held  any
	last  atomic.Pointer[int]
	self  *tree
}

func TestASetHoldsAllThatItsVariablesLeadTo(t *testing.T) {
	inMap, inAny, inAtomic, outside := new(1), new(2), new(3), new(4)
	root := tree{row: make([]int, 1, 4), byKey: map[string]*int{"a": inMap}, held: [2]*int{nil, inAny}}
	root.self = &root
	root.last.Store(inAtomic)
	var s Set
	s.Add("root", reflect.TypeFor[tree](), unsafe.Pointer(&root))
	for what, address := range map[string]unsafe.Pointer{
		"a field":                unsafe.Pointer(&root.held),
		"the spare capacity":     unsafe.Pointer(&root.row[:4][3]),
		"a map":                  reflect.ValueOf(root.byKey).UnsafePointer(),
		"a target in a map":      unsafe.Pointer(inMap),
		"one in an interface":    unsafe.Pointer(inAny),
		"one in an atomic value": unsafe.Pointer(inAtomic),
	} {
		if name, ok := s.Find(address, 1); name != "root" || !ok {
			t.Errorf("%s: got %q, %v", what, name, ok)
		}
	}
	if name, ok := s.Find(unsafe.Pointer(outside), 8); ok {
		t.Errorf("other memory belongs to %q", name)
	}
}

func TestImagesShowChangesOfSharedMemoryAlone(t *testing.T) {
	table, own := map[int]int{1: 1, 2: 2}, []int{0}
	var s Set
	s.Add("table", reflect.TypeOf(table), unsafe.Pointer(&table))
	operand := []any{table, own}
	images := s.Images(reflect.TypeOf(operand), unsafe.Pointer(&operand))
	own[0]++
	if len(images) != 1 || images[0].Variable != "table" || images[0].HasChanged() {
		t.Fatalf("got %v", images)
	}
	table[2]++
	if !images[0].HasChanged() {
		t.Error("the change of the map does not show")
	}
}

func TestSaveBringsBackWhatHasChanged(t *testing.T) {
	table := map[string][]int{"a": {1}}
	var s Set
	s.Add("table", reflect.TypeOf(table), unsafe.Pointer(&table))
	if _, hasChanged := s.Save()(); hasChanged {
		t.Error("nothing was written")
	}
	restore := s.Save()
	table["a"][0], table["b"] = 2, nil
	table = nil
	if name, _ := restore(); name != "table" || !reflect.DeepEqual(table, map[string][]int{"a": {1}}) {
		t.Errorf("got %q and %v", name, table)
	}
}
