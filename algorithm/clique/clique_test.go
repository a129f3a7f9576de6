package clique_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/election"
)

// strictEnv fails a test if a process uses a port or an id that does not exist.
type strictEnv struct {
	t    *testing.T
	seed uint64
	info election.Info
}

func (e strictEnv) Send(port election.Port, m election.Message) {
	if port < 0 || int(port) >= e.info.Ports {
		e.t.Fatalf("seed %d: sent %#v on port %d of %d", e.seed, m, port, e.info.Ports)
	}
}

func (e strictEnv) Decide(leader election.ID) {
	if leader != election.None && !slices.Contains(e.info.Members, leader) {
		e.t.Fatalf("seed %d: decided on %d, who is not among %v", e.seed, leader, e.info.Members)
	}
}

func (strictEnv) SetTimer(election.Timer, election.Duration) {}
func (strictEnv) StopTimer(election.Timer)                   {}
func (strictEnv) Now() election.Time                         { return 0 }
func (strictEnv) Halt()                                      {}

func TestAnyEventInAnyOrderIsHarmless(t *testing.T) {
	for _, a := range []election.Algorithm{
		clique.Bully(), clique.BullyDirect(), clique.Invitation(), clique.RingList(),
		clique.NextInLine(), clique.NextInLine(9, 2, 0, 2, -1), clique.CandidateOrdinary(), clique.CandidateOrdinary(9, 2, 2),
	} {
		t.Run(a.Name, func(t *testing.T) {
			for seed := range uint64(1000) {
				random := rand.New(rand.NewPCG(seed, 0))
				members := []election.ID{3, 1, 5, 2, 4}[:1+random.IntN(5)]
				position := random.IntN(len(members))
				info := election.Info{
					ID: members[position], Initiator: random.IntN(4) > 0, Members: members, Position: position,
					Ports: len(members) - 1, InPorts: len(members) - 1, MaxDelay: 1,
				}
				process, env := a.New(info), strictEnv{t, seed, info}
				process.Start(env)
				for range 30 {
					if info.Ports == 0 || random.IntN(4) == 0 {
						process.Timeout(env, 0)
					} else {
						process.Receive(env, election.Port(random.IntN(info.Ports)), randomMessage(random))
					}
				}
			}
		})
	}
}

func randomMessage(random *rand.Rand) election.Message {
	id := func() election.ID { return election.ID(random.IntN(9) - 1) }
	list := []election.ID{id(), id(), id()}[:random.IntN(4)]
	messages := []election.Message{
		clique.Election{}, clique.OK{}, clique.OK{Leading: true}, clique.Victory{}, clique.Grant{}, clique.Probe{},
		clique.Invite{}, clique.Refer{Leader: id()}, clique.Join{Members: list}, clique.Ready{},
		clique.List{Visited: list}, clique.Result{Leader: id(), Visited: list}, clique.Ack{}, nil,
	}
	return messages[random.IntN(len(messages))]
}
