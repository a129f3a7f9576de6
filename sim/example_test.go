package sim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

func ExampleRun() {
	graph, err := topology.Generate("ring:8")
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), sim.Config{Algorithm: ring.ChangRoberts(), Graph: graph})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Leader, "leads after", result.Messages.Election, "of at most", result.MessageBound, "messages")
	// Output: 1 leads after 36 of at most 36 messages
}

// Bully takes silence for death, so one cut link gives it two leaders.
func ExampleCut() {
	graph, err := topology.Generate("complete:3")
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), sim.Config{
		Algorithm: clique.Bully(),
		Graph:     graph,
		Faults:    []sim.Fault{sim.Cut(2, 3, 0)},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Leaders, result.OK())
	// Output: [2 3] false
}
