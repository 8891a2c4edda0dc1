package sim

import (
	"errors"
	"fmt"
	"slices"
)

// A Filter narrows a fault or a delay to some messages. Where several are given, all must hold.
type Filter struct {
	holds     func(*letter) bool
	ids       []int    // that must be in the network
	receivers bool     // the ids are those of receivers; otherwise the sender is among them
	types     []string // that must exist
	nth       []int    // sorted
	err       error
}

// A letter is a message as it is sent.
type letter struct {
	from, to, time int
	typeName       string
	value          any
}

func filterOnNodes(name string, ids []int, holds func(*letter) bool) Filter {
	if len(ids) == 0 {
		return Filter{err: fmt.Errorf("sim.%s names no node", name)}
	}
	return Filter{holds: holds, ids: ids}
}

// From chooses the messages that these nodes send.
func From(ids ...int) Filter {
	ids = slices.Sorted(slices.Values(ids))
	return filterOnNodes("From", ids, func(l *letter) bool { return among(ids, l.from) })
}

// To chooses the messages for these nodes.
func To(ids ...int) Filter {
	ids = slices.Sorted(slices.Values(ids))
	f := filterOnNodes("To", ids, func(l *letter) bool { return among(ids, l.to) })
	f.receivers = true
	return f
}

func among(sorted []int, x int) bool {
	_, found := slices.BinarySearch(sorted, x)
	return found
}

// Between chooses the messages from a to b and from b to a.
func Between(a, b int) Filter {
	return filterOnNodes("Between", []int{a, b}, func(l *letter) bool {
		return (l.from == a && l.to == b) || (l.from == b && l.to == a)
	})
}

// OfType chooses messages by the names of their types, as [Result.Count] takes them.
func OfType(names ...string) Filter {
	if len(names) == 0 {
		return Filter{err: errors.New("sim.OfType names no type")}
	}
	names = slices.Clone(names)
	return Filter{types: names, holds: func(l *letter) bool {
		if slices.Contains(names, l.typeName) {
			return true
		}
		for _, name := range names {
			checkSpelling("OfType", name, l.typeName)
		}
		return false
	}}
}

// During chooses the messages sent at from or later, and before to.
func During(from, to int) Filter {
	span := Span{from, to}
	if err := span.check(); err != nil {
		return Filter{err: fmt.Errorf("sim.During: %w", err)}
	}
	return Filter{holds: func(l *letter) bool { return span.has(l.time) }}
}

// Where chooses messages by their content. The function must depend on nothing else, and change nothing.
func Where(holds func(msg any) bool) Filter {
	if holds == nil {
		return Filter{err: errors.New("sim.Where: the function is nil")}
	}
	return Filter{holds: func(l *letter) bool { return holds(l.value) }}
}

// Nth chooses among the messages that the other filters let through, by their order of sending. The first is 1.
func Nth(numbers ...int) Filter {
	if len(numbers) == 0 || slices.Min(numbers) < 1 {
		given := listed(len(numbers), func(i int) string { return fmt.Sprint(numbers[i]) })
		return Filter{err: fmt.Errorf("sim.Nth(%s): it needs numbers from 1", given)}
	}
	return Filter{nth: slices.Sorted(slices.Values(numbers))}
}

func (f Filter) check() error {
	if f.holds == nil && f.nth == nil && f.err == nil {
		return errors.New("a Filter is empty; make one with sim.From, sim.OfType or the like")
	}
	return f.err
}

// A rule does something to the messages that pass its filters. Each run has its own copy.
type rule struct {
	name    string // of the method that made it
	kind    Kind   // Dropped, Duplicated, Overtaken, or Sent for a delay
	chance  float64
	delay   Delay
	filters []Filter
	passed  int
}

// matches must be called once for each message, as it counts them.
func (r *rule) matches(l *letter) bool {
	for i := range r.filters {
		if holds := r.filters[i].holds; holds != nil && !holds(l) {
			return false
		}
	}
	r.passed++
	for i := range r.filters {
		if nth := r.filters[i].nth; nth != nil && !among(nth, r.passed) {
			return false
		}
	}
	return true
}

// A ruleIndex finds the rules that may match a message, so that each link can have a rule of its own.
type ruleIndex struct {
	general  []int
	from, to map[int][]int // by id
	found    []int
}

func newRuleIndex(rules []rule) ruleIndex {
	const few = 8 // up to which asking them all is quicker
	x := ruleIndex{from: map[int][]int{}, to: map[int][]int{}}
	for i, r := range rules {
		k := slices.IndexFunc(r.filters, func(f Filter) bool { return f.ids != nil })
		if k < 0 || len(rules) <= few {
			x.general = append(x.general, i)
			continue
		}
		byID := x.from
		if r.filters[k].receivers {
			byID = x.to
		}
		for _, id := range r.filters[k].ids {
			byID[id] = append(byID[id], i)
		}
	}
	return x
}

// candidates returns the rules' indexes in order, which are valid until its next call.
func (x *ruleIndex) candidates(l *letter) []int {
	if len(x.from)+len(x.to) == 0 {
		return x.general
	}
	x.found = append(append(append(x.found[:0], x.general...), x.from[l.from]...), x.to[l.to]...)
	slices.Sort(x.found)
	return slices.Compact(x.found)
}

// OfKind chooses messages by the kinds that they name themselves, such as "Raft.AppendEntries"; see [KindNamer].
func OfKind(kinds ...string) Filter {
	f := OfType(kinds...)
	f.types = nil
	return f
}
