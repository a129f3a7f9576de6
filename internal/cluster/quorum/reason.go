package quorum

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hustings/hustings/internal/cluster/protocol"
)

// whyNoLeader names the first obstacle to an election, in words that an
// operator can act on. Problems holds what is known to ail each member.
func whyNoLeader(view protocol.Description, problems map[string]string, quorum bool) string {
	var voters int
	var missing, waiting, holders, tooShort, excuses []string
	for _, peer := range view.Peers {
		if peer.Voter {
			voters++
		}
		switch {
		case !peer.Heard:
			missing = append(missing, fmt.Sprintf("%s (%s)", peer.Name, problems[peer.Name]))
		case peer.Waiting:
			waiting = append(waiting, peer.Name)
		case peer.TooShort:
			tooShort = append(tooShort, peer.Name)
		case peer.GrantLeft > 0 && peer.Grant.Member != "" && !slices.Contains(holders, peer.Grant.Member):
			holders = append(holders, peer.Grant.Member)
		}
		excuses = append(excuses, fmt.Sprintf("%s (%s)", peer.Name, excuse(peer)))
	}

	switch {
	case quorum && voters-len(missing) < view.Majority:
		return fmt.Sprintf("%d of %d voters unreachable: %s", len(missing), voters, strings.Join(missing, ", "))
	case view.FreeIn > 0 && !quorum:
		return fmt.Sprintf("listening for a leader for another %v", rounded(view.FreeIn))
	case view.FreeIn > 0 && len(waiting) > 0 && len(holders) == 0:
		return fmt.Sprintf("%s started without stored state and must wait out any earlier lease: a majority can vote in %v",
			strings.Join(waiting, ", "), rounded(view.FreeIn))
	case view.NextInLine == "" && quorum && len(tooShort) > 0:
		return "this member's TTL is above the maximum TTL of " + strings.Join(tooShort, ", ")
	case view.NextInLine == "":
		return "no member can lead: " + strings.Join(excuses, ", ")
	case view.FreeIn > 0 && !slices.Contains(holders, view.NextInLine):
		return fmt.Sprintf("the lease granted to %s runs out in %v, and %s is next in line",
			strings.Join(holders, " and "), rounded(view.FreeIn), view.NextInLine)
	default:
		return view.NextInLine + " is next in line, and waits for a majority to grant it the lease"
	}
}

// excuse says why a member is not chosen.
func excuse(peer protocol.PeerDescription) string {
	switch {
	case !peer.Heard:
		return "unreachable"
	case peer.Witness:
		return "a witness"
	case peer.Leads != 0:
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

func whyNotHeir(view protocol.Description, heir string) string {
	for _, peer := range view.Peers {
		if peer.Name == heir {
			return excuse(peer)
		}
	}
	return "no member has that name"
}
