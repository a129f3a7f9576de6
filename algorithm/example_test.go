package algorithm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

func ExampleConfigure() {
	graph, _ := topology.Generate("complete:5")
	a, err := algorithm.Configure("next-in-line", algorithm.Options{Succession: []election.ID{2, 4}})
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), sim.Config{Algorithm: a, Graph: graph, Faults: []sim.Fault{sim.Crash(2, 0)}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Leader, "leads")
	// Output: 4 leads
}
