package goroutines

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gophernb/gophernb/internal/story"
	"github.com/gophernb/gophernb/stdlib/plot"
)

// mainLane is that of the function under test. The clock's comes before it.
const mainLane = 1

// A run has the steps of a story that are worth a row. Here a step's number is its index plus one.
type run struct {
	lanes []plot.Goroutine
	steps []plot.Step
	// numbers has, by that number, the one to show, which also counts the steps that the story lacks.
	numbers []int
}

func newRun(s *story.Story) *run {
	r := &run{lanes: make([]plot.Goroutine, len(s.Lanes)), numbers: []int{0}}
	for i, lane := range s.Lanes {
		r.lanes[i].Name = lane.Name
	}
	arrows := arrowsIn(s)
	isJoined := make([]bool, len(s.Steps))
	for to, causes := range arrows {
		for _, from := range causes {
			isJoined[from], isJoined[to] = true, true
		}
	}
	numbers := make([]int, len(s.Steps)) // of the last row up to each step
	leftOut := 0
	for i, step := range s.Steps {
		lane := &r.lanes[step.Lane]
		leftOut += step.LeftOut
		if hasRow(step, isJoined[i]) {
			row := rowFor(step, len(arrows[i]) > 0)
			row.Number = len(r.steps) + 1
			for _, from := range arrows[i] {
				row.Follows = append(row.Follows, numbers[from])
			}
			r.steps, r.numbers = append(r.steps, row), append(r.numbers, row.Number+leftOut)
		}
		numbers[i] = len(r.steps)
		if step.Kind == story.Begins && len(step.Follows) > 0 {
			lane.StartedBy = numbers[step.Follows[0]]
		} else if step.Kind == story.Returns {
			lane.EndsAfter = numbers[i]
		}
	}
	return r
}

// arrowsIn returns, for each step, those from which it has a message or by which it is woken.
func arrowsIn(s *story.Story) [][]int {
	arrows := make([][]int, len(s.Steps))
	waitsSince := map[int]int{} // by lane
	for i, step := range s.Steps {
		since, hasWaited := waitsSince[step.Lane]
		for _, from := range step.Follows {
			if step.Kind == story.Receives || hasWaited && from > since {
				arrows[i] = append(arrows[i], from)
			}
		}
		delete(waitsSince, step.Lane)
		if step.Waits {
			waitsSince[step.Lane] = i
		}
	}
	return arrows
}

func hasRow(step story.Step, hasArrow bool) bool {
	switch {
	case step.IsFault || step.Waits || hasArrow:
		return true
	case step.Kind == story.Returns:
		return step.Lane == mainLane || len(step.Held) > 0
	}
	return step.Kind != story.Begins && step.Kind != story.Internal
}

func rowFor(step story.Step, isWoken bool) plot.Step {
	row := plot.Step{
		Lane: step.Lane, Label: step.Text, Source: step.Place.Text, Held: step.Held,
		IsMessage: step.Kind == story.Receives, Waits: step.Waits, Marked: step.IsFault,
	}
	if step.Place.Line > 0 {
		row.Place = fmt.Sprintf("%s:%d", filepath.Base(step.Place.Cell), step.Place.Line)
	}
	if step.Text == "" {
		row.Label = "wakes another inside a call"
		if isWoken {
			row.Label = "goes on inside the call"
		}
	}
	return row
}

// shownStep returns step i with the numbers to show.
func (r *run) shownStep(i int) plot.Step {
	step := r.steps[i]
	step.Number, step.Follows = r.numbers[step.Number], nil
	for _, number := range r.steps[i].Follows {
		step.Follows = append(step.Follows, r.numbers[number])
	}
	return step
}

// previous returns the index of the last step of a lane before step i, or -1.
func (r *run) previous(lane, i int) int {
	for j, s := range slices.Backward(r.steps[:i]) {
		if s.Lane == lane {
			return j
		}
	}
	return -1
}
