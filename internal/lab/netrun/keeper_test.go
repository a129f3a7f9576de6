package netrun

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
)

// keepers is a network of them on one clock, on which each may be killed, frozen or cut off.
type keepers struct {
	setup    *instance.Setup
	running  map[election.ID]*keeper
	inboxes  map[election.ID][]arrival
	frozen   election.ID
	isolated election.ID
}

func (ks *keepers) start(id election.ID) {
	p, _ := locate(ks.setup, id)
	ks.inboxes[id] = nil
	ks.running[id] = newKeeper(ks.setup, p, 20, func(to election.ID, n note) {
		if id != ks.isolated && to != ks.isolated {
			ks.inboxes[to] = append(ks.inboxes[to], arrival{id, n})
		}
	})
}

func (ks *keepers) run(ticks int) {
	for range ticks {
		for _, id := range ks.setup.IDs {
			k := ks.running[id]
			if k == nil || id == ks.frozen {
				continue
			}
			for _, neighbour := range k.neighbours {
				k.link(neighbour, ks.running[neighbour] != nil)
			}
			inbox := ks.inboxes[id]
			ks.inboxes[id] = nil
			for _, a := range inbox {
				k.receive(a.from, a.note)
			}
			k.advance()
		}
	}
}

func (ks *keepers) outcome() (o instance.Outcome) {
	for _, id := range ks.setup.IDs {
		decision := election.None
		if k := ks.running[id]; k != nil {
			decision = k.decision
		}
		o.Decisions, o.Crashed = append(o.Decisions, decision), append(o.Crashed, ks.running[id] == nil)
	}
	return o
}

func TestKeepersAgreeOnceFaultsStop(t *testing.T) {
	for _, a := range algorithm.All() {
		if a.Model.Timing != election.BoundedDelay {
			continue
		}
		for seed := range uint64(20) {
			random := rand.New(rand.NewPCG(seed, 0))
			spec := instance.Spec{Algorithm: a.Name, Initiators: "all"}
			if !a.Model.AllInitiate && seed%2 == 0 {
				spec.Initiators = "2"
			}
			ks := keepers{setup: resolved(t, spec, 5), running: map[election.ID]*keeper{}, inboxes: map[election.ID][]arrival{}}
			for _, id := range ks.setup.IDs {
				ks.start(id)
			}
			for range 6 {
				ks.run(random.IntN(150))
				switch id := election.ID(5 - random.IntN(1+random.IntN(5))); {
				case ks.running[id] == nil:
					ks.start(id)
				case random.IntN(3) == 0:
					ks.frozen = id
				case random.IntN(2) == 0:
					ks.isolated = id
				case len(ks.running) > 3:
					delete(ks.running, id)
				}
			}
			ks.frozen, ks.isolated = election.None, election.None
			ks.run(800)
			settled := ks.outcome()
			ks.run(300)
			if violations := ks.setup.Judge(settled); violations != nil || !slices.Equal(settled.Decisions, ks.outcome().Decisions) {
				t.Errorf("%s, seed %d: %v; the decisions are %v, and later %v", a.Name, seed, violations, settled.Decisions, ks.outcome().Decisions)
			}
		}
	}
}
