package run

import (
	"math"
	"testing"
)

func TestInstant(t *testing.T) {
	for at, want := range map[int64]string{
		0: "0", -1234: "-1,234", 1_000_000_000: "1,000,000,000", 1234567891: "1,234,567,891", 1 << 40: "2⁴⁰",
		3<<40 + 2: "3·2⁴⁰+2", 1<<62 - 1: "2⁶²−1", math.MaxInt64: "2·2⁶²−1", 1<<40 + 224: "2⁴⁰+224",
	} {
		if got := Instant(at); got != want {
			t.Errorf("Instant(%d) = %s, want %s", at, got, want)
		}
	}
}
