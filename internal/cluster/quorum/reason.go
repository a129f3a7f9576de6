package quorum

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hustings/hustings/internal/cluster/protocol"
)

// mostNamed keeps a reason short in a large fleet.
const mostNamed = 8

func list(items []string) string {
	if len(items) > mostNamed+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:mostNamed], ", "), len(items)-mostNamed)
	}
	return strings.Join(items, ", ")
}

// whyNoLeader names the first obstacle to an election, in words that an
// operator can act on. Problems holds what is known to ail each member.
func (s *snapshot) whyNoLeader(problems map[string]string) string {
	var voters int
	var missing, waiting, holders, full, excuses []string
	for _, peer := range s.Peers {
		if peer.Voter {
			voters++
		}
		switch {
		case !peer.Heard:
			missing = append(missing, fmt.Sprintf("%s (%s)", peer.Name, problems[peer.Name]))
		case peer.WaitLeft > 0:
			waiting = append(waiting, peer.Name)
		case peer.Full && peer.Voter:
			full = append(full, peer.Name)
		case peer.Grantee != "" && !slices.Contains(holders, peer.Grantee):
			holders = append(holders, peer.Grantee)
		}
		excuses = append(excuses, fmt.Sprintf("%s (%s)", peer.Name, excuse(s.Description, peer)))
	}

	switch exclusive := s.config.Mode == ModeQuorum; {
	case voters == 0:
		return "no voter answers: " + s.seedProblems()
	case !s.Quorum && len(s.outdated) > 0:
		return fmt.Sprintf("%s must be upgraded or stopped: too few voters of this release are left to outvote the older one", list(s.outdated))
	case !s.Quorum && len(missing) > 0:
		return fmt.Sprintf("%d of %d voters unreachable: %s", len(missing), voters, list(missing))
	case !s.Quorum:
		return "the voters that can be reached are not a majority of every list"
	case s.FreeIn > 0 && !exclusive:
		return fmt.Sprintf("listening for a leader for another %v", rounded(s.FreeIn))
	case s.FreeIn > 0 && len(waiting) > 0 && len(holders) == 0:
		return fmt.Sprintf("%s just started and must wait out any earlier lease: a majority can vote in %v", list(waiting), rounded(s.FreeIn))
	case len(s.charter) == 0:
		return "the voters have yet to agree on a first list"
	case s.NextInLine == "" && len(full) > 0:
		return fmt.Sprintf("%s: no room for a further election, as a cluster carries at most %d", list(full), protocol.MaxElections)
	case s.NextInLine == "":
		return "no member can lead: " + list(excuses)
	case s.FreeIn > 0 && len(holders) > 0 && !slices.Contains(holders, s.NextInLine):
		return fmt.Sprintf("the lease granted to %s runs out in %v, and %s is next in line",
			strings.Join(holders, " and "), rounded(s.FreeIn), s.NextInLine)
	default:
		return s.NextInLine + " is next in line, and waits for a majority to grant it the lease"
	}
}

func (s *snapshot) seedProblems() string {
	var problems []string
	for _, link := range s.links {
		if link.Name == "" {
			problems = append(problems, fmt.Sprintf("%s (%s)", link.Address, link.Cause))
		}
	}
	if len(problems) == 0 {
		return "none has yet said who the voters are"
	}
	return list(problems)
}

// excuse says why a member is not chosen.
func excuse(view protocol.Description, peer protocol.PeerDescription) string {
	switch {
	case !peer.Heard:
		return "unreachable"
	case peer.Witness:
		return "a witness"
	case peer.Name == view.Leader.Name:
		return "it is the leader"
	case peer.Standing == protocol.Passive:
		return "not in this election"
	case peer.Standing == protocol.Unhealthy:
		return "unhealthy"
	case peer.Standing == protocol.CutOff:
		return "not heard by a majority"
	case peer.Standing == protocol.Idle:
		return "not campaigning"
	default:
		return "ready"
	}
}

func refuseHeir(view protocol.Description, heir string) error {
	why := "no member has that name"
	if i := slices.IndexFunc(view.Peers, func(p protocol.PeerDescription) bool { return p.Name == heir }); i >= 0 {
		why = excuse(view, view.Peers[i])
	}
	return fmt.Errorf("%s cannot take over: %s", heir, why)
}
