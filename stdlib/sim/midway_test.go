package sim

import (
	"fmt"
	"testing"
)

// A diligent node sends, saves, sends and decides when it first starts, and goes on writing to its disk.
type diligent struct{}

func (diligent) Start(c *Ctx) {
	if c.ID() != 1 || c.Restarts() > 0 {
		return
	}
	written := c.Disk("written", func() any { return new(int) }).(*int)
	for _, action := range []func(){
		func() { c.Send(2, 0) }, func() { c.Save("saved", true) }, func() { c.Send(3, 0) }, func() { c.Decide(1) },
	} {
		*written++
		action()
	}
	c.After(1, 0)
}

func (diligent) Receive(c *Ctx, _ int, _ any) { c.SetState("called") }

func TestCrashAfter(t *testing.T) {
	for actions, want := range map[int]string{
		1: "1 1 <nil> <nil>", 2: "1 2 true <nil>", 3: "2 3 true <nil>", 4: "2 4 true 1", 9: "2 4 true 1",
	} {
		run := Complete(3).CrashAfter(1, 0, actions).Restart(1, 5).Run(func() Node { return diligent{} })
		early, saved := run.At(4), run.Saved(1)
		got := fmt.Sprint(run.Messages, *saved["written"].(*int), saved["saved"], early.Decision(1))
		if got != want || !early.Crashed(1) || run.Crashed(1) || early.State(1) != "" {
			t.Errorf("after %d actions: got %s, want %s: %v", actions, got, want, run)
		}
	}
}
