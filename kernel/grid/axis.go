package grid

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/internal/exit"
	"github.com/gophernb/gophernb/stdlib/param"
)

// maxPoints is the size of the largest grid.
const maxPoints = 100_000

// values returns the values of one axis of a grid.
func values(axis param.Setting) (all []string, err error) {
	switch text := strings.TrimSpace(axis.Value); {
	case strings.HasPrefix(text, "["):
		all, err = jsonValues(axis)
	case text != "":
		all, err = listedValues(axis)
	}
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, exit.Usagef("the grid has no values for %s", axis.Name)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(all)))) < len(all) {
		return nil, exit.Usagef("the grid has a value of %s twice", axis.Name)
	}
	return all, nil
}

func jsonValues(axis param.Setting) (all []string, err error) {
	var items []json.RawMessage
	if err := json.Unmarshal([]byte(axis.Value), &items); err != nil {
		return nil, exit.Usagef("the values of %s are not a JSON list: %v", axis.Name, err)
	}
	for _, item := range items {
		all = append(all, string(item))
	}
	return all, nil
}

// listedValues reads values, and ranges such as 1..20, with commas between.
func listedValues(axis param.Setting) (all []string, err error) {
	for item := range strings.SplitSeq(axis.Value, ",") {
		item = strings.TrimSpace(item)
		from, to, _ := strings.Cut(item, "..")
		first, err1 := strconv.Atoi(from)
		last, err2 := strconv.Atoi(to)
		switch {
		case err1 != nil || err2 != nil:
			all = append(all, item)
		case last < first:
			return nil, exit.Usagef("the range %s of %s is empty", item, axis.Name)
		case uint(last-first) >= maxPoints || len(all) > maxPoints:
			return nil, tooManyPoints()
		default:
			for i := range last - first + 1 {
				all = append(all, strconv.Itoa(first+i))
			}
		}
	}
	return all, nil
}

func tooManyPoints() error { return exit.Usagef("the grid has more than %d points", maxPoints) }

// A point has a value for each axis.
type point []param.Setting

// points returns every combination of values. The last axis changes fastest.
func points(axes []param.Setting) ([]point, error) {
	all := []point{nil}
	for _, axis := range axes {
		texts, err := values(axis)
		if err != nil {
			return nil, err
		}
		if len(texts) > maxPoints/len(all) {
			return nil, tooManyPoints()
		}
		var next []point
		for _, p := range all {
			for _, text := range texts {
				next = append(next, append(slices.Clip(p), param.Setting{Name: axis.Name, Value: text}))
			}
		}
		all = next
	}
	return all, nil
}

func (p point) String() string {
	var words []string
	for _, s := range p {
		words = append(words, fmt.Sprintf("%s=%s", s.Name, s.Value))
	}
	return strings.Join(words, " ")
}

// fill puts the point's values in place of {NAME} in a file's name. No value can lead to another folder.
func (p point) fill(pattern string) string {
	var pairs []string
	for _, s := range p {
		pairs = append(pairs, "{"+s.Name+"}", strings.Map(func(r rune) rune {
			if r < ' ' || strings.ContainsRune(`/\:*?"<>|`, r) {
				return '_'
			}
			return r
		}, strings.ReplaceAll(param.Unquote(s.Value), "..", "__")))
	}
	return strings.NewReplacer(pairs...).Replace(pattern)
}
