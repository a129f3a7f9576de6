package check_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/check"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/topology"
)

// Lap goes round a one-way ring, collecting the largest id.
type Lap struct{ Owner, Largest election.ID }

type runner struct {
	election.NoTimers
	id election.ID
}

func (p *runner) Start(env election.Env) { env.Send(0, Lap{p.id, p.id}) }

func (p *runner) Receive(env election.Env, _ election.Port, message election.Message) {
	if lap := message.(Lap); lap.Owner == p.id {
		env.Decide(lap.Largest)
	} else {
		env.Send(0, Lap{lap.Owner, max(lap.Largest, p.id)})
	}
}

// In a test, fail if either err or result.Err() is not nil.
func Example() {
	laps := election.Algorithm{New: func(info election.Info) election.Process { return &runner{id: info.ID} }}
	graph, err := topology.Generate("ring:4")
	if err != nil {
		log.Fatal(err)
	}
	result, err := check.Run(context.Background(), check.Config{Algorithm: laps, Graph: graph, AllIDs: true, Reorder: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	// Output: holds
}

// Le Lann's algorithm needs its links to keep their order.
func ExampleViolation() {
	graph, err := topology.Generate("ring:2")
	if err != nil {
		log.Fatal(err)
	}
	result, err := check.Run(context.Background(), check.Config{Algorithm: ring.LeLann(), Graph: graph, Reorder: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Violation)
	// Output:
	// one-leader: 2 processes claim to lead: 1 and 2, with ids [1 2] and initiators [1 2]
	//   1. 1 starts; 1 sends Token(ID=1) to 2
	//   2. 2 starts; 2 sends Token(ID=2) to 1
	//   3. 1 receives Token(ID=2) from 2; 1 sends Token(ID=2) to 2
	//   4. 2 receives Token(ID=2) from 1; 2 claims to lead; 2 sends Announce(Leader=2) to 1
	//   5. 2 receives Token(ID=1) from 1; 2 sends Token(ID=1) to 1
	//   6. 1 receives Token(ID=1) from 2; 1 claims to lead; 1 sends Announce(Leader=1) to 2
}
