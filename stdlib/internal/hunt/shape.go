package hunt

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/gophernb/gophernb/stdlib/sim"
)

// States hardly ever repeat, since terms and counters grow. So the search compares their shapes. The shape of a field
// is how its values compare across the nodes. For example, logs with the terms [1 1], [1] and [1 2] have the same shape
// as logs with the terms [4], [4 7] and [4 4].

// A sight is a shape that a run has shown after some of its episodes.
type sight struct {
	shape    uint64
	episodes int
	time     int
}

// A reading is one number in a node. The field is a hash of the path to it, without any index.
type reading struct {
	field       uint64
	node, place int
	value       int
}

const (
	deepestField = 8
	lastElements = 4
)

type reader struct {
	node     int
	readings []reading
	values   []int
}

var simPath = reflect.TypeFor[sim.Timer]().PkgPath()

func (r *reader) read(v reflect.Value, field uint64, depth int) {
	add := func(value int) { r.readings = append(r.readings, reading{field, r.node, len(r.readings), value}) }
	if depth > deepestField {
		return
	}
	switch v.Kind() {
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		add(int(v.Int()))
	case reflect.Uint, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		add(int(v.Uint()))
	case reflect.Bool:
		if v.Bool() {
			add(1)
		} else {
			add(0)
		}
	case reflect.String:
		add(hashText(v.String()))
	case reflect.Pointer, reflect.Interface:
		r.read(v.Elem(), field, depth+1)
	case reflect.Map:
		add(v.Len())
	case reflect.Slice, reflect.Array:
		if v.Type().Elem().Kind() == reflect.Uint8 { // Of encoded data, only the length means anything.
			add(v.Len())
			return
		}
		for i := max(0, v.Len()-lastElements); i < v.Len(); i++ {
			r.read(v.Index(i), field, depth+1)
		}
	case reflect.Struct:
		if v.Type().PkgPath() == simPath { // a timer or a process
			return
		}
		for i := range v.NumField() {
			r.read(v.Field(i), mix(int(field), i), depth+1)
		}
	}
}

// look appends the shapes that the nodes have now. Of a node with stable storage it reads only that.
func (n *nemesis) look(sights []sight, episodes, now int) []sight {
	r := &n.reader
	r.readings = r.readings[:0]
	for i, id := range n.Plan.IDs {
		if n.Plan.Spared[i] && slices.Contains(n.Plan.Spared, false) {
			continue
		}
		r.node = i
		node, storage := n.cast(id)
		if len(storage) == 0 {
			r.read(reflect.ValueOf(node), 0, 0)
		}
		for key, value := range storage {
			if name, ok := key.(string); ok { // Other keys may share a field, and would come in no set order.
				r.read(reflect.ValueOf(value), mix(hashText(name), 1), 0)
			}
		}
	}
	slices.SortFunc(r.readings, func(a, b reading) int {
		return cmp.Or(cmp.Compare(a.field, b.field), cmp.Compare(a.place, b.place))
	})
	for rest := r.readings; len(rest) > 0; {
		count := 1
		for count < len(rest) && rest[count].field == rest[0].field {
			count++
		}
		sights = append(sights, sight{r.shapeOf(rest[:count]), episodes, now})
		rest = rest[count:]
	}
	return sights
}

// shapeOf replaces the values of one field by their ranks. It adds the nodes up, so it does not matter which is which.
func (r *reader) shapeOf(readings []reading) uint64 {
	r.values = append(r.values[:0], 0)
	for _, x := range readings {
		r.values = append(r.values, x.value)
	}
	slices.Sort(r.values)
	r.values = slices.Compact(r.values)
	var sum, own uint64
	for i, x := range readings {
		rank, _ := slices.BinarySearch(r.values, x.value)
		own = mix(int(own), rank)
		if i+1 == len(readings) || readings[i+1].node != x.node {
			sum, own = sum+own, 0
		}
	}
	return mix(int(readings[0].field), int(sum))
}
