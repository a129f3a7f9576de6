package mesh_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hustings/hustings/algorithm/mesh"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

func ExampleGHS() {
	triangle, _ := topology.New(3, []topology.Edge{{From: 0, To: 1, Cost: 7}, {From: 1, To: 2, Cost: 2}, {From: 2, To: 0, Cost: 3}})
	result, err := sim.Run(context.Background(), sim.Config{Algorithm: mesh.GHS(), Graph: triangle})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Leader, "leads a tree that weighs", result.TreeWeight)
	// Output: 2 leads a tree that weighs 5
}
