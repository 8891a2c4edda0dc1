package phrase

import "testing"

func TestCounts(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{Count(0, "node"), "0 nodes"},
		{Count(1, "node"), "1 node"},
		{Count(1000, "node"), "1,000 nodes"},
		{CountAs(2, "entry", "entries"), "2 entries"},
		{Commas(-123), "-123"},
		{Commas(int64(-1234567)), "-1,234,567"},
	} {
		if test.got != test.want {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}

func TestDidYouMean(t *testing.T) {
	candidates := []string{"Sprintf", "Println", "Printf", "Print", "x", "len"}
	for name, want := range map[string]string{
		"Prinln":  " (did you mean Println?)",
		"println": " (did you mean Println?)",
		"Printg":  " (did you mean Print?)",
		"X":       " (did you mean x?)",
		"lne":     " (did you mean len?)",
		"y":       "",
		"x":       "",
		"Scan":    "",
		"":        "",
	} {
		got := DidYouMean(name, candidates)
		if got != want {
			t.Errorf("DidYouMean(%q) = %q, want %q", name, got, want)
		}
	}
}
