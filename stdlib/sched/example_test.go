package sched_test

import (
	"fmt"

	"github.com/gophernb/gophernb/stdlib/sched"
)

// Three requesters share a queue of three places. Requests may come in any order; the order of service is fixed.
func Example() {
	err := sched.Serve(3, [][]int{{5, 3}, {2, 8}, {4}}, func(e sched.Event) {
		if e.Service {
			fmt.Println(e)
		}
	})
	if err != nil {
		panic(err)
	}
	// Output:
	// service requester 1 joblength 2
	// service requester 2 joblength 4
	// service requester 0 joblength 5
	// service requester 0 joblength 3
	// service requester 1 joblength 8
}
