package payload

import (
	"fmt"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"
)

type parcel struct {
	Numbers []float64
	Names   map[string][]int8
	Pair    [2]*string
	Flag    bool
}

type envelope struct {
	contents any
	next     *envelope
	sent     time.Time
	empty    []string
}

var codec = NewCodec(map[string]reflect.Type{"p": reflect.TypeFor[parcel](), "e": reflect.TypeFor[*envelope]()})

func TestValuesSurviveTheWire(t *testing.T) {
	survives := func(p parcel, text string) bool {
		inner := &envelope{contents: text, sent: time.Unix(1e9, 5).UTC(), empty: []string{}}
		value := &envelope{contents: p, next: inner}
		return reflect.DeepEqual(codec.Decode(codec.Encode(value)), value)
	}
	if err := quick.Check(survives, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
	wrapped := fmt.Errorf("outer: %w", fmt.Errorf("inner"))
	if got := codec.Decode(codec.Encode(wrapped)).(error); got.Error() != wrapped.Error() {
		t.Errorf("the error has become %v", got)
	}
}

func TestWhatCannotGoOnTheWire(t *testing.T) {
	loop := &envelope{}
	loop.next = loop
	for want, value := range map[string]any{"refers to itself": loop, "never names": &envelope{contents: t}} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}()
			codec.Encode(value)
		}()
	}
}
