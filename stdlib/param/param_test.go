package param

import (
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

type shape struct{ Rows, Columns int }

func TestValuesAreReadAndWrittenBack(t *testing.T) {
	for text, want := range map[string]any{
		"64": 64, " -1_000 ": -1000, "1e6": 1_000_000, "0x40": uint8(64), "010": 10, `"7"`: 7, "64.0": 64,
		"-9223372036854775808": int64(math.MinInt64), "18446744073709551615": uint64(math.MaxUint64),
		"2": 2.0, "0.1": float32(0.1), "inf": math.Inf(1), "True": true, "1m30s": 90 * time.Second,
		" a, <b> ": " a, <b> ", `"a\nb"`: "a\nb", `"open`: `"open`, `"\"a\""`: `"a"`,
		"8, 1e2": []int{8, 100}, "[[1],[2,3]]": [][]int{{1}, {2, 3}}, "": []int(nil),
		`["a,b","1"]`: []string{"a,b", "1"},
		"1s,2ms":      []time.Duration{time.Second, 2 * time.Millisecond}, `{"a":1}`: map[string]int{"a": 1},
		`{"Rows":2}`: shape{Rows: 2}, "10.0.0.1": netip.MustParseAddr("10.0.0.1"),
	} {
		for range 2 {
			got, err := Parse(reflect.TypeOf(want), text)
			if err != nil || !reflect.DeepEqual(got.Interface(), want) {
				t.Fatalf("%s: got %#v, %v; want %#v", text, got, err, want)
			}
			text, err = Format(got)
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestBadValues(t *testing.T) {
	for text, like := range map[string]any{
		"": 0, "1.5": 0, "abc": 0, "--1": 0, "1/1": 0, "1e999999999": 0,
		"128": int8(0), "-1": uint(0), "1e40": float32(0), "0,5": 0.0,
		"yes": false, "5": time.Second, "1,,2": []int{}, "[1": []int{}, `{"Row":1}`: shape{}, `{} {}`: shape{},
	} {
		got, err := Parse(reflect.TypeOf(like), text)
		if err == nil || !strings.Contains(err.Error(), "is not a valid") {
			t.Errorf("%q as a %T gave %v, %v", text, like, got, err)
		}
	}
}

func TestRead(t *testing.T) {
	Set("given", "3")
	given, other := 1, "text"
	if Read("given", &given) != nil || Read("other", &other) != nil || given != 3 || other != "text" {
		t.Errorf("got %v and %v", given, other)
	}
	if Read("a b", &given) == nil || Read("f", new(func())) == nil {
		t.Error("a bad name or type was taken")
	}
	if got := InUse(); !slices.Equal(got, []Setting{{"given", "3"}, {"other", `"text"`}}) {
		t.Errorf("in use: %v", got)
	}
}
