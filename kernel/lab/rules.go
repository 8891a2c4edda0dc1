package lab

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gophernb/gophernb/dsl/confine"
	"github.com/gophernb/gophernb/dsl/host"
)

// The limits of a master that sets none.
const (
	defaultSteps   = 1_000_000
	defaultMemory  = 1024
	defaultSeconds = 60
)

// rules are what a master's comments "// lab: …" ask for.
type rules struct {
	confine.Rules
	memory  int // of the process, in MiB
	seconds int // for one test: the last resort against what takes long in few steps
	late    int // the percentage of the score that each day of lateness costs
}

func readRules(pages []page) (rules, error) {
	r := rules{confine.Rules{Steps: defaultSteps}, defaultMemory, defaultSeconds, 0}
	for i, p := range pages {
		for line := range strings.Lines(p.Source) {
			comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "//")
			rule, isRule := strings.CutPrefix(strings.TrimSpace(comment), "lab:")
			if !isComment || !isRule || !p.isCode() {
				continue
			}
			if err := r.add(strings.Fields(strings.ReplaceAll(rule, ",", " "))); err != nil {
				return r, fmt.Errorf("cell %d: %s: %w", i+1, strings.TrimSpace(line), err)
			}
		}
	}
	return r, nil
}

func (r *rules) add(words []string) (err error) {
	lists := map[string]*[]string{"allow": &r.Allowed, "forbid": &r.Forbidden}
	numbers := map[string]*int{"steps": &r.Steps, "memory": &r.memory, "seconds": &r.seconds, "late": &r.late}
	switch {
	case slices.Equal(words, []string{"no", "globals"}):
		r.NoGlobals = true
	case slices.Equal(words, []string{"unconfined"}):
		r.Open = true
	case len(words) > 1 && lists[words[0]] != nil:
		list := lists[words[0]]
		for _, word := range words[1:] {
			pattern, problem := namePattern(word)
			*list = append(*list, pattern)
			err = errors.Join(err, problem)
		}
	case len(words) == 2 && numbers[words[0]] != nil:
		n, problem := strconv.ParseInt(words[1], 0, 32)
		if problem != nil || n < 1 {
			return fmt.Errorf("%s is not a whole number from 1 to 2,147,483,647", words[1])
		}
		*numbers[words[0]] = int(n)
	default:
		return errors.New("the rules are: allow NAME…, forbid NAME…, no globals, unconfined, " +
			"steps N, memory MIB, seconds N, late PERCENT")
	}
	return err
}

// namePattern returns the pattern for a package or some of its names.
// A misspelt package would forbid nothing, so it is an error.
func namePattern(word string) (string, error) {
	pkg := word
	if dot := strings.LastIndex(word, "."); dot > strings.LastIndex(word, "/") {
		pkg = word[:dot]
	} else {
		word += ".*"
	}
	const ours = "github.com/gophernb/gophernb/"
	if !host.Has(pkg) && !host.Has(ours+"stdlib/"+pkg) && pkg != "prelude" && pkg != "unsafe" {
		const advice = "those of Go's own library go by their paths, as container/heap does"
		return "", fmt.Errorf("there is no package %s; %s", pkg, advice)
	}
	_, err := path.Match(word, "")
	return word, err
}
