package main

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gophernb/gophernb/dsl/effects"
	"github.com/gophernb/gophernb/internal/phrase"
)

// words are how statements and the generated table spell effects and traits.
var words = map[string]effects.Set{
	"None":             0,
	"Waits":            effects.Waits,
	"Unordered":        effects.Unordered,
	"Console":          effects.Console,
	"Shared":           effects.Shared,
	"Clock":            effects.Clock,
	"Random":           effects.Random,
	"Machine":          effects.Machine,
	"Reflects":         effects.Reflects,
	"System":           effects.System,
	"OnlyReads":        effects.OnlyReads,
	"ForSubmissions":   effects.ForSubmissions,
	"Inexact":          effects.Inexact,
	"LeavesSimulation": effects.LeavesSimulation,
	"Observable":       effects.Observable,
	"Scheduled":        effects.Scheduled,
	"LinkedSort":       effects.LinkedSort,
	"Varies":           effects.Varies,
}

// A statement gives a set to the names that one pattern of statements.txt matches.
type statement struct {
	path, name string // patterns for path.Match
	set        effects.Set
	adds       bool
	line       int
	used       bool
}

type statements []statement

func parseStatements(text string) (all statements, err error) {
	var head statement
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if list, rest, ok := strings.Cut(line, ":"); ok {
			head = statement{}
			list, head.adds = strings.CutPrefix(list, "+")
			for word := range strings.FieldsSeq(list) {
				set, ok := words[word]
				if !ok {
					advice := phrase.DidYouMean(word, slices.Collect(maps.Keys(words)))
					return nil, fmt.Errorf("statements.txt:%d: %s is not an effect or a trait%s", i+1, word, advice)
				}
				head.set |= set
			}
			line = rest
		}
		for pattern := range strings.FieldsSeq(line) {
			folder, last := path.Split(pattern)
			last, name, _ := strings.Cut(last, ".")
			all = append(all, statement{path: folder + last, name: name, set: head.set, adds: head.adds, line: i + 1})
		}
	}
	return all, nil
}

// lookUp returns what the statements say of a name, and whether they state its effects or only add traits.
func (all statements) lookUp(fullName string) (set effects.Set, stated bool) {
	pkg, name := effects.Split(fullName)
	if isOurs(pkg) {
		pkg = path.Base(pkg)
	}
	for i := range all {
		s := &all[i]
		if !matches(s.path, pkg) || !matches(s.name, name) {
			continue
		}
		s.used = true
		if !s.adds {
			set &^= effects.Any
			stated = true
		}
		set |= s.set
	}
	return set, stated
}

func matches(pattern, text string) bool { return must(path.Match(pattern, text)) }

// unused reports the patterns that have matched no name, which are misspelt or out of date.
func (all statements) unused() (err error) {
	for _, s := range all {
		if !s.used {
			err = errors.Join(err, fmt.Errorf("statements.txt:%d: no name matches %s.%s", s.line, s.path, s.name))
		}
	}
	return err
}

// spell writes a set as a Go expression of package effects.
func spell(set effects.Set) string {
	var members []string
	for _, word := range slices.Sorted(maps.Keys(words)) {
		if set.Has(words[word]) {
			members = append(members, word)
		}
	}
	if len(members) == 0 {
		return "0"
	}
	return strings.Join(members, " | ")
}
