package run

import (
	"fmt"

	"github.com/gophernb/gophernb/internal/phrase"
	"github.com/gophernb/gophernb/stdlib/plot/internal/words"
)

// Instant writes a time exactly. One near a small multiple of a large power of two is written as such: 3·2⁴⁰+2.
func Instant(t int64) string {
	if t <= 0 || t%100_000 == 0 {
		return phrase.Commas(t)
	}
	for exponent := 62; exponent >= 20; exponent-- {
		multiple := int64((uint64(t) + 1<<(exponent-1)) >> exponent)
		rest := t - multiple<<exponent
		if multiple == 0 || multiple >= 100 || rest >= 1000 || rest <= -1000 {
			continue
		}
		text := "2" + words.Raised(exponent)
		if multiple > 1 {
			text = fmt.Sprintf("%d·%s", multiple, text)
		}
		if rest > 0 {
			text += fmt.Sprint("+", rest)
		} else if rest < 0 {
			text += fmt.Sprint("−", -rest)
		}
		return text
	}
	return phrase.Commas(t)
}

// Elapsed returns to - from, which need not fit an int64. It is exact for close times, however large.
func Elapsed(from, to int64) float64 {
	if to < from {
		return -float64(uint64(from - to))
	}
	return float64(uint64(to - from))
}
