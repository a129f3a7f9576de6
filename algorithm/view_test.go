package algorithm_test

import (
	"io"
	"slices"
	"testing"

	"github.com/hustings/hustings/algorithm/wave"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
)

// finalViews runs an election, drawing it at every step, and returns the last
// picture by position. It is empty if the processes have no views.
func finalViews(t *testing.T, c sim.Config) (views []election.View) {
	t.Helper()
	processes, build := map[election.ID]election.Process{}, c.Algorithm.New
	c.Algorithm.New = func(info election.Info) election.Process {
		processes[info.ID] = build(info)
		return processes[info.ID]
	}
	c.Trace = io.Discard
	elect(t, c)
	for _, id := range c.IDs {
		if viewer, ok := processes[id].(election.Viewer); ok {
			views = append(views, viewer.View())
		}
	}
	return views
}

func TestEveryPictureEndsWithOneGroup(t *testing.T) {
	for _, a := range variants() {
		for seed := range uint64(4) {
			c, _ := randomElection(t, a, seed)
			c.Faults = nil
			views := finalViews(t, c)
			for node, view := range views {
				stray := func(port election.Port) bool { return port < 0 || int(port) >= c.Graph.OutDegree(node) }
				if view.Group != views[0].Group || view.Role+view.Group == "" || slices.ContainsFunc(view.Tree, stray) {
					t.Fatalf("%s: position %d is drawn as %+v, and position 0 as %+v", describe(c), node, view, views[0])
				}
			}
		}
	}
}

// In a depth-first tree, every edge of the graph joins a node to an ancestor.
func TestDepthFirstLeavesADepthFirstTree(t *testing.T) {
	for seed := range uint64(20) {
		c, _ := randomElection(t, wave.Extinction(wave.Traverse(wave.DepthFirst())), seed)
		c.Initiators = c.IDs[:1]
		views := finalViews(t, c)
		descends := func(node, ancestor int) bool {
			for node != ancestor && len(views[node].Tree) > 0 {
				node, _ = c.Graph.Link(node, views[node].Tree[0])
			}
			return node == ancestor
		}
		for edge := range c.Graph.AllEdges() {
			if !descends(edge.From, edge.To) && !descends(edge.To, edge.From) {
				t.Fatalf("%s: edge %+v joins two branches", describe(c), edge)
			}
		}
	}
}
