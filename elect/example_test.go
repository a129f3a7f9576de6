package elect_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"sync"

	"github.com/hustings/hustings/elect"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/topology"
)

// Ballot is the only message of an algorithm in which everybody tells everybody.
type Ballot struct{ ID election.ID }

type voter struct {
	election.NoTimers
	best    election.ID
	unheard int
}

func (v *voter) Start(env election.Env) {
	for port := range election.Port(v.unheard) {
		env.Send(port, Ballot{v.best})
	}
}

func (v *voter) Receive(env election.Env, _ election.Port, message election.Message) {
	v.best = max(v.best, message.(Ballot).ID)
	if v.unheard--; v.unheard == 0 {
		env.Decide(v.best)
	}
}

var showOfHands = election.Algorithm{
	Name:     "show-of-hands",
	New:      func(info election.Info) election.Process { return &voter{best: info.ID, unheard: info.Ports} },
	Messages: []election.Message{Ballot{}},
	Model:    election.Model{Network: election.Complete},
}

// Each node would be a program on a host of its own. Here they share one.
func ExampleRun() {
	graph, err := topology.Generate("complete:3")
	if err != nil {
		log.Fatal(err)
	}
	listeners, peers := map[election.ID]net.Listener{}, map[election.ID]string{}
	for id := election.ID(1); id <= 3; id++ {
		if listeners[id], err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			log.Fatal(err)
		}
		peers[id] = listeners[id].Addr().String()
	}

	var nodes sync.WaitGroup
	for id, listener := range listeners {
		nodes.Go(func() {
			result, err := elect.Run(context.Background(), elect.Config{
				Algorithm: showOfHands, Graph: graph, ID: id, Peers: peers, Listener: listener,
			})
			if err != nil {
				log.Fatal(err)
			}
			fmt.Printf("%d follows %d\n", id, result.Leader)
		})
	}
	nodes.Wait()
	// Unordered output:
	// 1 follows 3
	// 2 follows 3
	// 3 follows 3
}
