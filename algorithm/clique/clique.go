// Package clique holds the election algorithms for a complete graph whose
// processes may have crashed. Everyone knows every id, and a message takes at most
// Δ ticks, so a process that has not answered within T = 2Δ+1 is taken for dead.
// If that is ever wrong, several may lead.
//
// Each process is an [election.Noticer]: when it notices that its leader is silent,
// it opens the next [Round]. Once the faults stop, all the living follow the winner
// among them. The costs are those of one election with no fault in its course, and
// count messages to the dead. Whatever arrives, late, twice or naming a stranger,
// no process panics or decides on an id that is not a member's.
//
// In the costs, N is the number of processes and k the number of initiators. They
// leave out acknowledgements, and the messages that announce the winner.
package clique

import (
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// Round numbers the elections from 0, so that a message of an earlier one cannot
// end a later one. A process that recovers is in round 0 until it hears of another.
type Round int

// silence is the only timer: it runs for T while an answer is awaited. As T is
// at most 3Δ, it counts as 3 in the bounds on time.
const silence election.Timer = 0

func model() election.Model {
	return election.Model{Network: election.Complete, Timing: election.BoundedDelay, Knows: election.KnowsMembers}
}

// roster is what every process knows.
type roster struct {
	id       election.ID
	members  []election.ID
	position int
	timeout  election.Duration
}

func newRoster(info election.Info) roster {
	return roster{id: info.ID, members: info.Members, position: info.Position, timeout: 2*info.MaxDelay + 1}
}

func (r *roster) ports() election.Port { return election.Port(len(r.members) - 1) }

func (r *roster) peer(port election.Port) election.ID {
	return (&election.Info{Members: r.members, Position: r.position}).Peer(port)
}

func (r *roster) portTo(id election.ID) election.Port {
	return (&election.Info{Members: r.members, Position: r.position}).PortTo(id)
}

// await waits T for an answer.
func (r *roster) await(env election.Env) { env.SetTimer(silence, r.timeout) }

// living returns those of ids that have not crashed, in the same order.
func living(in election.Instance, ids []election.ID) []election.ID {
	return without(ids, in.Dead)
}

func without(ids, unwanted []election.ID) []election.ID {
	sorted := slices.Sorted(slices.Values(unwanted))
	return slices.DeleteFunc(slices.Clone(ids), func(id election.ID) bool {
		_, found := slices.BinarySearch(sorted, id)
		return found
	})
}

func largestLive() election.Winner {
	return election.Winner{Rule: "largest live id", Of: func(in election.Instance) election.ID {
		return formula.Largest(living(in, in.IDs))
	}}
}

// constant is a bound that is the same for every election.
func constant(formula string, limit int64) election.Bound {
	return election.Bound{Formula: formula, Of: func(election.Instance) int64 { return limit }}
}
