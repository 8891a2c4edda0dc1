package consensus

import (
	"errors"
	"fmt"

	"github.com/gophernb/gophernb/stdlib/check"
	"github.com/gophernb/gophernb/stdlib/sim"
)

// Linearizable is the property, for [check.Explore], that every history of the clients is linearizable.
func Linearizable() check.Option {
	return check.History("linearizability", func(records []sim.Event) error {
		err := historyOf(records, func(int) bool { return false }).Check()
		if errors.Is(err, ErrNoProgress) {
			return nil
		}
		return err
	}, Called{}, Returned{})
}

// OneLog is the property, for [check.Explore], that the servers act as if they had one log. No two ever apply different
// commands at one index, each command that is applied has been requested, and no two lead one term.
func OneLog() check.Option { return check.Always("one log", oneLog) }

func oneLog(s *check.State) error {
	type entry struct {
		node    int
		command Command
	}
	requested, leaders, log := map[Command]bool{{}: true}, map[int]int{}, map[int]entry{}
	ids := s.IDs()
	for i := range ids {
		id := ids[len(ids)-1-i] // The clients come last.
		for _, record := range s.Records(id) {
			switch r := record.(type) {
			case Called:
				requested[r.Command] = true
			case Leading:
				if other, isTaken := leaders[r.Term]; isTaken && other != id {
					return fmt.Errorf("nodes %d and %d have both led term %d", id, other, r.Term)
				}
				leaders[r.Term] = id
			case Applied:
				if !requested[r.Command] {
					return fmt.Errorf("node %d has applied %v, which no client has requested", id, r.Command)
				}
				if other, isTaken := log[r.Index]; isTaken && other.command != r.Command {
					own, earlier := tellApart(r.Command, other.command)
					return fmt.Errorf("node %d has applied %v at index %d, where node %d has applied %v",
						id, own, r.Index, other.node, earlier)
				}
				log[r.Index] = entry{id, r.Command}
			}
		}
	}
	return nil
}
