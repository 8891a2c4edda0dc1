package standalone

import (
	"regexp"
	"slices"
	"strings"
)

// races turns the detector's log into reports that show only the cells' own lines, and each report once.
func (p *Program) races(log string) (races Races) {
	noise := regexp.MustCompile(` at 0x[0-9a-f]+| \((running|finished)\)`)
	numbers := regexp.MustCompile(`oroutine \d+`)
	frame := regexp.MustCompile(`(?m)^  (\S.*)\(\)\n +(.*:\d+)(?: \+0x[0-9a-f]+)?$`)
	seen := map[string]bool{}
	for _, report := range strings.Split(strings.ReplaceAll(log, "\r", ""), "WARNING: DATA RACE\n")[1:] {
		report, _, _ = strings.Cut(report, "==================")
		var lines []string
		for stack := range strings.SplitSeq(strings.TrimSpace(report), "\n\n") {
			heading, _, _ := strings.Cut(stack, "\n")
			calls := frame.FindAllStringSubmatch(stack, -1)
			frames := p.frames(calls)
			if len(frames) == 0 && strings.HasSuffix(heading, "created at:") {
				continue
			} else if len(frames) == 0 && len(calls) > 0 {
				frames = []string{"  " + calls[0][1]}
			}
			heading = strings.ReplaceAll(noise.ReplaceAllString(heading, ""), "main goroutine", "the cell")
			lines = slices.Concat(lines, []string{heading}, frames)
		}
		if key := numbers.ReplaceAllString(strings.Join(lines, "\n"), ""); !seen[key] {
			seen[key], races = true, append(races, lines)
		}
	}
	return races
}

// frames lists the calls that are in cells. Each is a match of its function and place.
func (p *Program) frames(calls [][]string) (lines []string) {
	last := ""
	for _, call := range calls {
		place := p.inCell(call[2])
		if place == "" || place == last { // the wrapper of a go statement repeats its line
			continue
		}
		last = place
		name, _, _ := strings.Cut(call[1][strings.Index(call[1], ".")+1:], ".func")
		name, _, _ = strings.Cut(name, ".gowrap")
		heading := "  " + place
		isStatement := strings.HasPrefix(name+".", bodyName+".") || strings.HasPrefix(name, bodyName+"-")
		if !isStatement {
			heading += ", in " + name
		}
		lines = append(lines, heading, "      "+p.lines[place])
	}
	return lines
}

// inCell returns the "cell:line" that a place ends in, or "". The compiler may have put a folder before it.
func (p *Program) inCell(place string) string {
	for ok := true; ok; _, place, ok = strings.Cut(place, "/") {
		if _, found := p.lines[place]; found {
			return place
		}
	}
	return ""
}
