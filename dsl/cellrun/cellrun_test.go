package cellrun

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestTextFindsItsRunHoweverItIsCut(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stream"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	write := func(r *Run, text string) {
		if n, err := r.Write(file, []byte(text)); n != len(text) || err != nil {
			t.Fatal(n, err)
		}
	}
	end := Begin(0xfe)
	first := Latest()
	write(first, "running ")
	end()
	defer Begin(2)()
	write(first, "late\xfe")
	write(nil, "orphan\xfe\x00 ")
	release := first.Claim(file)
	_, _ = file.WriteString(" claimed")
	release()
	write(Latest(), "second\xfe")
	stream, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}

	want := map[int]string{0: "running orphan\xfe\x00 second\xfe", 0xfe: "late\xfe claimed"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		got := map[int]string{}
		s := Splitter{Emit: func(id int, text []byte) { got[id] += string(text) }}
		for rest := stream; len(rest) > 0; {
			n := min(random.IntN(30), len(rest))
			s.Split(rest[:n])
			rest = rest[n:]
		}
		s.Flush()
		if !maps.Equal(got, want) {
			t.Fatalf("got %#v", got)
		}
	}
}
