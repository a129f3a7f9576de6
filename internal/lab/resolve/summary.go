package resolve

import "github.com/hustings/hustings/election"

// Legend explains the letters in the formulas of the catalogue's bounds.
const Legend = `Bounds leave out the messages that announce the winner. Time runs until the last
process knows it, with the longest delay as the unit; log is to base 2.
N processes, E edges, L one-way links, D diameter, k initiators, f dead processes.
m: the smallest id; in bully, how many ids there are from the lowest initiator up.
Σ sums over the initiators, each of which asks h higher ids, or c candidates.`

// Algorithm is what there is to say about one.
type Algorithm struct {
	Name        string   `json:"name"`
	Idea        string   `json:"idea"`
	Origin      string   `json:"origin"`
	Network     string   `json:"network"`
	Timing      string   `json:"timing"`
	Knows       []string `json:"knows"`
	AllInitiate bool     `json:"all_initiate"`
	FIFO        bool     `json:"fifo"`
	Revises     bool     `json:"revises"`
	Anonymous   bool     `json:"anonymous"`
	Draws       bool     `json:"draws"`
	Winner      string   `json:"winner"`
	Messages    string   `json:"message_bound"`
	Time        string   `json:"time_bound"`
}

// Of describes an algorithm.
func Of(a election.Algorithm) Algorithm {
	knows := []string{}
	for _, fact := range []struct {
		bit  election.Knowledge
		word string
	}{
		{election.KnowsSize, "N"},
		{election.KnowsDiameter, "D"},
		{election.KnowsWeights, "weights"},
		{election.KnowsMembers, "ids"},
	} {
		if a.Model.Knows&fact.bit != 0 {
			knows = append(knows, fact.word)
		}
	}
	return Algorithm{
		Name: a.Name, Idea: a.Idea, Origin: a.Origin,
		Network: a.Model.Network.String(), Timing: a.Model.Timing.String(), Knows: knows,
		AllInitiate: a.Model.AllInitiate, FIFO: !a.Model.AnyOrder, Revises: a.Model.Revises,
		Anonymous: a.Model.Anonymous, Draws: a.Model.Draws,
		Winner: a.Winner.Rule, Messages: a.MessageBound.Formula, Time: a.TimeBound.Formula,
	}
}

// Needs lists what the algorithm assumes, apart from its network.
func (a Algorithm) Needs() []string {
	var needs []string
	if a.Timing != election.Asynchronous.String() {
		needs = append(needs, a.Timing)
	}
	if a.AllInitiate {
		needs = append(needs, "all start")
	}
	needs = append(needs, a.Knows...)
	if a.Draws {
		needs = append(needs, "chance")
	}
	if a.FIFO && a.Timing != election.LockStep.String() { // where nothing can overtake
		needs = append(needs, "FIFO")
	}
	return needs
}
