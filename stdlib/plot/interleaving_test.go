package plot

import "testing"

func TestInterleavingText(t *testing.T) {
	const text = `<b a='"&`
	v := Interleaving{
		Lead:  text,
		Lanes: []Goroutine{{Name: "main"}, {Name: "worker", StartedBy: 1, EndsAfter: 2}},
		Steps: []Step{
			{Number: 1, Label: "starts worker", Place: "In[1]:2", Source: "go worker()"},
			{Number: 2, Lane: 1, Label: "sends", Held: []string{"mu"}},
			{Number: 12, Label: "receives", Follows: []int{2, 7}, IsMessage: true, Marked: true},
		},
	}
	wantTexts(t, v, text, "worker", "go worker()", "holds mu", "message", "has returned", "… 9 steps left out …")
	want := "3 steps of 2 goroutines\n" + text + `
   1  main    starts worker          In[1]:2  go worker()
   2  worker  sends [holds mu]
  …           (9 steps left out)
! 12  main    receives (after 2, 7)`
	if v.String() != want {
		t.Errorf("got\n%s\nwant\n%s", v, want)
	}
}

func TestBadInterleavings(t *testing.T) {
	lanes := make([]Goroutine, 1)
	for want, v := range map[string]Interleaving{
		"1 follows 2":         {Lanes: lanes, Steps: []Step{{Number: 2}, {Number: 1}}},
		"is on lane 1":        {Lanes: lanes, Steps: []Step{{Number: 1, Lane: 1}}},
		"may have 1000 steps": {Lanes: lanes, Steps: make([]Step, 1001)},
	} {
		wantPanic(t, want, func() { v.Display() })
	}
}
