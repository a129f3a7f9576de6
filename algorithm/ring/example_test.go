package ring_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

// Ascending ids are the best case of LCR and the worst of Chang and Roberts.
func Example() {
	graph, _ := topology.Generate("ring:100")
	for _, a := range []election.Algorithm{ring.LCR(), ring.ChangRoberts(), ring.DKR()} {
		result, err := sim.Run(context.Background(), sim.Config{Algorithm: a, Graph: graph})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s elects %d in %d messages\n", a.Name, result.Leader, result.Messages.Election)
	}
	// Output:
	// lcr elects 100 in 199 messages
	// chang-roberts elects 1 in 5050 messages
	// dkr elects 1 in 300 messages
}
