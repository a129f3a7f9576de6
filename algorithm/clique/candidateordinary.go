package clique

import (
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// CandidateOrdinary is [BullyDirect] in which only some processes may lead. An
// initiator asks just these candidates, and grants to the highest that is alive,
// which may be itself. The rest are ordinary: they can call an election, but never
// win it. If every candidate is dead, nobody leads.
//
// With no candidates given, they are the ⌈N/2⌉ highest ids. An initiator that asks
// c of them causes at most 2c+1 messages.
//
// Murshed and Allen (2012).
func CandidateOrdinary(candidates ...election.ID) election.Algorithm {
	candidates = slices.Sorted(slices.Values(candidates))
	favoured := slices.Clone(candidates)
	slices.Reverse(favoured)
	among := func(ids []election.ID) []election.ID {
		if len(candidates) == 0 {
			return upperHalf(ids)
		}
		return without(candidates, without(candidates, ids))
	}
	return election.Algorithm{
		Name:   "candidate-ordinary",
		Idea:   "Only a fixed set of candidates may lead. An initiator asks which of them are alive, and tells the highest to lead.",
		Origin: "Murshed and Allen 2012",
		New: func(info election.Info) election.Process {
			p := newBullyDirect(info)
			if p.candidates, p.favoured = candidates, favoured; len(candidates) == 0 {
				p.floor = election.None
			}
			return &p
		},
		Messages: []election.Message{Election{}, OK{}, Grant{}, Victory{}},
		Model:    model(),
		Winner: election.Winner{Rule: "largest live candidate", Of: func(in election.Instance) election.ID {
			return formula.Largest(living(in, among(in.IDs)))
		}},
		MessageBound: election.Bound{Formula: "Σ(2c+1)", Of: func(in election.Instance) int64 {
			set := among(in.IDs)
			ordinary := int64(len(without(in.Initiators, set)))
			return ordinary*pollMessages(len(set)) + (formula.K(in)-ordinary)*pollMessages(len(set)-1)
		}},
		TimeBound: constant("5", 5), // T, Grant, Victory
	}
}

// upperHalf returns the ⌈N/2⌉ highest ids, in ascending order.
func upperHalf(ids []election.ID) []election.ID {
	return slices.Sorted(slices.Values(ids))[len(ids)/2:]
}
