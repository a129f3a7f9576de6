package clique_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

func ExampleBully() {
	graph, _ := topology.Generate("complete:5")
	for _, faults := range [][]sim.Fault{
		{sim.Crash(5, 0)},
		{sim.Crash(5, 0), sim.Recover(5, 20)},
	} {
		result, err := sim.Run(context.Background(), sim.Config{Algorithm: clique.Bully(), Graph: graph, Faults: faults})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(faults, "leaves", result.Leader, "in charge")
	}
	// Output:
	// [crash 5@0] leaves 4 in charge
	// [crash 5@0 recover 5@20] leaves 5 in charge
}
