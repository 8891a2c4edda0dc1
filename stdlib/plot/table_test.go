package plot

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gophernb/gophernb/internal/hosting/hostingtest"
	"github.com/gophernb/gophernb/stdlib/display"
)

func TestTable(t *testing.T) {
	table := NewTable("=name", "n", "mean")
	table.Add("<b>a, b", -8, 761.0/35).Add(" @SUM(1)", nil, 2e6).Add("-1+1", time.Second, float32(0.1))
	want := "'=name,n,mean\n\"<b>a, b\",-8,21.742857142857144\n' @SUM(1),,2000000\n'-1+1,1s,0.1\n"
	if got := table.CSV(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	want = "=name      n     mean\n<b>a, b   -8  21.7429\n @SUM(1)      2000000\n-1+1      1s      0.1"
	if got := table.String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if page := table.Display()[display.HTML]; !strings.Contains(page, ">&lt;b&gt;a, b</td>") {
		t.Errorf("the text is not escaped in %s", page)
	}
}

func TestLongTableShowsItsEnds(t *testing.T) {
	table := NewTable("i")
	for i := range 5000 {
		table.Add(i)
	}
	shown := strings.Split(table.String(), "\n")
	if len(shown) != 103 || shown[101] != "4999" || !strings.Contains(shown[102], "5,000 rows") {
		t.Errorf("got %q", shown)
	}
	if lines := strings.Count(table.CSV(), "\n"); lines != 5001 {
		t.Errorf("the CSV has %d lines", lines)
	}
}

func TestProgress(t *testing.T) {
	var sent []display.Output
	hostingtest.OnShow(t, func(o display.Output) { sent = append(sent, o) })
	work := func(units int) {
		p := NewProgress("runs", units)
		for range units {
			time.Sleep(time.Millisecond)
			p.Add(1)
		}
		p.Done()
	}
	synctest.Test(t, func(t *testing.T) {
		work(100)
		if len(sent) > 0 {
			t.Fatalf("a quick job showed %v", sent)
		}
		work(1000)
		if len(sent) != 9 {
			t.Fatalf("a second's work made %d reports", len(sent))
		}
		for i, o := range sent {
			if !o.Progress || o.Update != (i > 0) || o.ID != sent[0].ID || o.ID == "" {
				t.Errorf("report %d is %+v", i, o)
			}
		}
		first, last := sent[0].Bundle[display.Text], sent[8].Bundle[display.Text]
		if !strings.Contains(first, "300 of 1,000") || last != "" {
			t.Errorf("the reports run from %q to %q", first, last)
		}
	})
}
