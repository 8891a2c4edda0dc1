// Package hostingtest lets a test of the library play a part of the host, until the test ends.
package hostingtest

import (
	"testing"

	"github.com/gophernb/gophernb/internal/hosting"
)

// Install makes h the host.
func Install(t testing.TB, h hosting.Host) {
	previous := hosting.Current()
	t.Cleanup(func() { hosting.Install(previous) })
	hosting.Install(h)
}

// OnPoll makes interrupt.Check call poll.
func OnPoll(t testing.TB, poll func()) { Install(t, poller{hosting.Current(), poll}) }

// OnShow sends every output and mark to show.
func OnShow(t testing.TB, show func(hosting.Output)) { Install(t, screen{hosting.Current(), show}) }

type poller struct {
	hosting.Host
	poll func()
}

func (p poller) Poll() { p.poll() }

type screen struct {
	hosting.Host
	show func(hosting.Output)
}

func (s screen) Show(o hosting.Output) { s.show(o) }
