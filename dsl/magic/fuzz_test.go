package magic

import "testing"

func FuzzSplit(f *testing.F) {
	f.Add("x := 1\n!ls\n%time f(\n1)\n%% -n 1\n%main\n%%time\n%who", 9)
	set := Set{{Name: "%time", TakesGo: true}, {Name: "%%time", TakesGo: true}, {Name: "%who"}, {Name: Shell}}
	f.Fuzz(func(t *testing.T, text string, offset int) {
		end := 0
		for _, p := range set.Split(text) {
			if p.Start != end {
				t.Fatalf("a part starts at %d, and the one before ends at %d", p.Start, end)
			}
			end += len(p.Text)
		}
		if code, _ := set.Code(text, offset); end != len(text) || len(code) != len(text) {
			t.Errorf("of %d bytes, the parts have %d and the code %d", len(text), end, len(code))
		}
	})
}
