package timeline

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/canvas"
	"github.com/gophernb/gophernb/stdlib/plot/internal/geom"
	"github.com/gophernb/gophernb/stdlib/plot/internal/run"
)

var (
	//go:embed timeline.js
	hoverScript string
	//go:embed stretch.js
	stretchScript string
)

// hover has what the reader can point at: the events, with the call and the return of an operation as one.
type hover struct {
	spots []spot
	index map[run.Moment]int // in spots
}

type spot struct {
	run.Event
	last run.Moment // the return, or else the event itself
}

func newHover(w *run.Run, events []run.Event) *hover {
	h := &hover{index: map[run.Moment]int{}}
	calls, returns := map[run.Moment]run.Moment{}, map[run.Moment]run.Moment{} // each by the other
	for _, op := range w.Operations {
		calls[op.To], returns[op.From] = op.From, op.To
	}
	for _, e := range events {
		call, isReturn := calls[e.Moment]
		if i, called := h.index[call]; isReturn && called {
			h.index[e.Moment] = i
			h.spots[i].Actions = slices.Concat(h.spots[i].Actions, e.Actions)
			continue
		}
		last, isCall := returns[e.Moment]
		if !isCall {
			last = e.Moment
		}
		h.index[e.Moment] = len(h.spots)
		h.spots = append(h.spots, spot{e, last})
	}
	return h
}

// between tells the script which spots an element leads from and to. It writes -1 for a moment that is no event.
func (h *hover) between(from, to run.Moment) canvas.Option {
	number := func(m run.Moment) int {
		if i, ok := h.index[m]; ok {
			return i
		}
		return -1
	}
	return canvas.Data("e", fmt.Sprint(number(from), number(to)))
}

func (h *hover) message(m run.Message) canvas.Option {
	if !m.Arrives() {
		m.To.Lane = run.Elsewhere
	}
	return h.between(m.From, m.To)
}

func (h *hover) operation(op run.Operation) canvas.Option {
	if _, called := h.index[op.From]; called {
		return h.between(op.From, op.From)
	}
	return h.between(op.To, op.To)
}

// addScript makes the figure interactive. The causal order comes from the whole run, not from what is drawn.
func (d *diagram) addScript(whole *run.Run) {
	if len(d.hover.spots) == 0 {
		return
	}
	moments := make([]run.Moment, len(d.hover.spots))
	for i, s := range d.hover.spots {
		moments[i] = s.Moment
	}
	causes, complete := whole.Order(d.Run, moments)

	rows := make([][]any, len(moments)) // The script's type Row describes these.
	for i, s := range d.hover.spots {
		heading := fmt.Sprintf("%s at %s %s", d.LaneName(s.Lane), d.Clock(), phrase.Commas(s.Time))
		if s.last != s.Moment && s.last.Time <= d.End {
			heading += " to " + phrase.Commas(s.last.Time)
		}
		p := d.at(s.Moment).Rounded()
		rows[i] = []any{p.X, p.Y, geom.Tenth(d.x(s.last) - d.x(s.Moment)), s.Lane, heading, s.Actions, causes[i]}
	}
	noun := "event"
	if len(d.Operations) > 0 {
		noun = "operation"
	}
	var parts [][]any
	for _, s := range d.axis.stretches {
		parts = append(parts, []any{s.from, s.to, geom.Tenth(s.x)})
	}
	d.f.Script, d.f.Zoom = hoverScript+stretchScript, true
	d.f.Data = map[string]any{
		"events": rows, "complete": complete, "noun": noun,
		"left": geom.Tenth(d.axis.left() - 12), "right": geom.Tenth(d.right),
		"axis": map[string]any{"parts": parts, "unit": float32(d.axis.unit), "top": d.top, "y": d.bottom()},
	}
}
