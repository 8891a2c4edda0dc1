package score

import (
	"errors"
	"fmt"

	"github.com/gophernb/gophernb/stdlib/display"
)

// A report is the result of Explore.
type report interface {
	display.Displayer
	Err() error
}

// Judge takes the arguments of Expect, and returns the failure that they describe or nil.
func Judge(condition any, message ...any) error {
	var failure error
	switch c := condition.(type) {
	case nil:
		return nil
	case error:
		failure = c
	case report:
		return Judge(c.Err(), message...)
	case bool:
		if c {
			return nil
		}
	default:
		const allowed = "a bool, an error or the report of Explore"
		return fmt.Errorf("the condition of Expect must be %s, and is a %T", allowed, condition)
	}
	text := fmt.Sprint(message...)
	if len(message) > 1 {
		if format, ok := message[0].(string); ok {
			text = fmt.Sprintf(format, message[1:]...)
		}
	}
	switch {
	case failure == nil && text == "":
		failure = errors.New("a condition that the test expects is false")
	case failure == nil:
		failure = errors.New(text)
	case text != "":
		failure = fmt.Errorf("%s: %w", text, failure)
	}
	return failure
}
