package consensus

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/stdlib/plot"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Logs draws the log of each server as the run has left it, with a colour for each term.
// An entry that the server has not applied is hollow. For an earlier time, use Logs(run.At(time)).
//
// It works for any server. The log is the longest slice in the server's stable storage, or else in its fields, whose
// elements hold a [Command]. An element's field named Term gives the colour. If there is no such slice, as when a
// server saves bytes, Logs draws the commands that the server has applied.
func Logs(run *sim.Result) plot.Grid {
	g := plot.Grid{Title: fmt.Sprintf("The logs at time %d", run.End()), ColumnLabel: "index"}
	applied := map[int][]Entry{}
	for _, e := range run.Records() {
		if r, ok := e.Value.(Applied); ok && r.Index == len(applied[e.Node])+1 {
			applied[e.Node] = append(applied[e.Node], Entry{Term: unknownTerm, Command: r.Command})
		}
	}
	terms, longest := map[int]bool{}, 1
	for _, id := range run.IDs() {
		m, ok := run.Node(id).(*member)
		if !ok {
			panic(fmt.Errorf("consensus: Logs: node %d was not made by Cluster.Serve", id))
		}
		if !m.cluster.IsServer(id) {
			continue
		}
		log := logOf(run.Saved(id), m.node, applied[id])
		for i, entry := range log {
			isApplied := i < len(applied[id]) && applied[id][i].Command == entry.Command
			g.Cells = append(g.Cells, plot.Cell{
				Row: len(g.Rows), Column: i, Kind: termName(entry.Term),
				Label: entry.Command.String(), Hollow: !isApplied,
			})
			terms[entry.Term] = true
		}
		longest = max(longest, len(log))
		state := run.State(id)
		if run.Crashed(id) {
			state = "crashed"
		}
		g.Rows, g.Remarks = append(g.Rows, fmt.Sprint("server ", id)), append(g.Remarks, state)
	}
	for i := range longest {
		g.Columns = append(g.Columns, strconv.Itoa(i+1))
	}
	for _, term := range slices.Sorted(maps.Keys(terms)) {
		g.Kinds = append(g.Kinds, termName(term))
	}
	g.Note = "A filled entry has been applied by that server, and a dashed one has not."
	return g
}

const unknownTerm = -1

func termName(term int) string {
	if term == unknownTerm {
		return "entry"
	}
	return fmt.Sprint("term ", term)
}

// logOf finds a server's log.
func logOf(storage map[any]any, node sim.Node, applied []Entry) []Entry {
	var stored, held logFinder
	byText := func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
	for _, key := range slices.SortedFunc(maps.Keys(storage), byText) {
		stored.search(reflect.ValueOf(storage[key]), 0)
	}
	held.search(reflect.ValueOf(node), 0)
	log := stored.log
	if len(log) == 0 {
		log = held.log
	}
	// Many servers begin with a blank, so that indexes count from 1.
	if len(log) > 0 && log[0] == (Entry{}) {
		log = log[1:]
	}
	if len(stored.log)+len(held.log) == 0 {
		return applied
	}
	return log
}

// A logFinder keeps the longest list of entries that it has met. One with terms goes before one without.
type logFinder struct{ log []Entry }

const deepestLog = 6

var commandType = reflect.TypeFor[Command]()

func (f *logFinder) search(v reflect.Value, depth int) {
	if depth > deepestLog {
		return
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		f.search(v.Elem(), depth+1)
	case reflect.Struct:
		if v.Type().PkgPath() == reflect.TypeFor[sim.Timer]().PkgPath() { // a process
			return
		}
		for i := range v.NumField() {
			f.search(v.Field(i), depth+1)
		}
	case reflect.Slice:
		var log []Entry
		isLog := false
		for i := range v.Len() {
			entry := Entry{Term: unknownTerm}
			isLog = readEntry(v.Index(i), &entry, 0) || isLog
			log = append(log, entry)
		}
		hasTerms := func(log []Entry) bool { return len(log) > 0 && log[0].Term != unknownTerm }
		if isLog && (hasTerms(log) && !hasTerms(f.log) || hasTerms(log) == hasTerms(f.log) && len(log) > len(f.log)) {
			f.log = log
		}
	}
}

// readEntry fills in the term and the command of an element, and reports whether it holds a command.
func readEntry(v reflect.Value, entry *Entry, depth int) (hasCommand bool) {
	switch {
	case depth > deepestLog:
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		return readEntry(v.Elem(), entry, depth+1)
	case v.Kind() != reflect.Struct:
	case v.Type() == commandType: // Its fields are read one by one, since it may be in a field that is not exported.
		number := func(name string) int { return int(v.FieldByName(name).Int()) }
		entry.Command = Command{
			int32(number("Client")), int32(number("Seq")), Op(number("Op")), int32(number("Key")), number("Value"),
		}
		return true
	default:
		for field, value := range v.Fields() {
			// A cell's unexported field may have a prefix.
			isTerm := strings.HasSuffix(strings.ToLower(field.Name), "term")
			if isTerm && (value.CanInt() || value.CanUint()) {
				entry.Term = int(value.Convert(reflect.TypeFor[int]()).Int())
			}
			hasCommand = readEntry(value, entry, depth+1) || hasCommand
		}
	}
	return hasCommand
}
