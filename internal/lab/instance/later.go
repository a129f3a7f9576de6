package instance

import (
	"slices"

	"github.com/hustings/hustings/election"
)

// NoticeAfter is how long a follower takes to notice that its leader has crashed,
// when a message takes at most maxDelay.
func NoticeAfter(maxDelay election.Duration) election.Duration { return 2*maxDelay + 1 }

// Notices reports whether the algorithm can replace a leader. It builds a process to find out.
func (s *Setup) Notices() bool {
	_, notices := s.Algorithm.New(s.Info(0, 1)).(election.Noticer)
	return notices
}

// Reborn returns the process with which a node recovers, given the one that
// crashed, which is nil if none was built.
func (s *Setup) Reborn(node int, maxDelay election.Duration, crashed election.Process) election.Process {
	if durable, ok := crashed.(election.Durable); ok {
		return durable.AfterCrash()
	}
	info := s.Info(node, maxDelay)
	info.Initiator = true // nobody will tell it what it missed, so it asks
	return s.Algorithm.New(info)
}

// Adrift returns the live nodes that would wait for ever if all stayed as it is,
// because a crash has cut an election short. They have no leader, or theirs does
// not claim to lead, or they are rival leaders and no initiator is left to merge them.
// Those that follow a crashed leader are not among them.
func (s *Setup) Adrift(o Outcome) (nodes []int) {
	abandoned := len(s.Leaders(o)) > 1 && !slices.ContainsFunc(s.Initiators, func(id election.ID) bool {
		node, _ := s.Position(id)
		return o.live(node)
	})
	for node, choice := range o.Decisions {
		leader, known := s.Position(choice)
		switch {
		case !o.live(node):
		case choice == election.None, known && o.live(leader) && o.Decisions[leader] != choice, known && leader == node && abandoned:
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// CrashNote says why a run with a crash may fail under an algorithm that is no
// [election.Noticer]. It is empty if the algorithm promises to cope.
func (s *Setup) CrashNote(disturbed bool) string {
	switch a := s.Algorithm; {
	case a.Model.Timing != election.BoundedDelay:
		return a.Name + " tolerates no crash: it assumes that every process stays up, and has no timeout with which to notice one that does not."
	case disturbed:
		return a.Name + " tolerates only crashes before the election: it has no Notice method with which to hold another."
	}
	return ""
}
