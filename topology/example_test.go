package topology_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/topology"
)

func Example() {
	graph, err := topology.Open("grid:3x4")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(graph.Nodes(), graph.Edges(), graph.Diameter())
	fmt.Println(graph.Suits(election.Tree))
	// Output:
	// 12 17 5
	// grid:3x4 is not a tree: it has a cycle, with 17 edges on 12 nodes
}

func ExampleRead() {
	graph, err := topology.Read("links.csv", strings.NewReader("From;To;Cost\nOslo;Bergen;4,5\nBergen;Oslo;6\n"))
	if err != nil {
		log.Fatal(err)
	}
	for edge := range graph.AllEdges() {
		fmt.Println(graph.Label(edge.From), graph.Label(edge.To), edge.Cost)
	}
	fmt.Println(graph.Notes())
	// Output:
	// Oslo Bergen 4.5
	// [merged 1 parallel edge, keeping the lightest]
}

func ExampleNew() {
	graph, err := topology.New(3, []topology.Edge{{From: 0, To: 1}, {From: 1, To: 2}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(graph.Link(1, 1))
	// Output: 2 0
}
