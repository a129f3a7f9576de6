package election_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

// Hello tells a neighbour who the sender is.
type Hello struct{ From election.ID }

// greeter elects on a complete graph: everyone tells everyone, and the largest wins.
type greeter struct {
	election.NoTimers
	info    election.Info
	largest election.ID
	heard   int
}

func (g *greeter) Start(env election.Env) {
	for port := range election.Port(g.info.Ports) {
		env.Send(port, Hello{g.info.ID})
	}
}

func (g *greeter) Receive(env election.Env, _ election.Port, message election.Message) {
	if hello, ok := message.(Hello); ok {
		g.largest = max(g.largest, hello.From)
		if g.heard++; g.heard == g.info.Ports {
			env.Decide(g.largest)
		}
	}
}

func Example() {
	greetings := election.Algorithm{
		New:   func(info election.Info) election.Process { return &greeter{info: info, largest: info.ID} },
		Model: election.Model{Network: election.Complete, AllInitiate: true},
	}
	graph, err := topology.Generate("complete:4")
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), sim.Config{Algorithm: greetings, Graph: graph})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Leader, "leads after", result.Messages.Total, "messages; violations:", result.Err())
	// Output: 4 leads after 12 messages; violations: <nil>
}
