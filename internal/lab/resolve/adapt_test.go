package resolve_test

import (
	"strings"
	"testing"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/topology"
)

func TestRemedy(t *testing.T) {
	for _, test := range []struct {
		graph   string
		network election.Network
		flags   string
		found   bool
	}{
		{"digraph {c->a->b->c}", election.OneWayRing, "", true},
		{"graph {a}", election.Tree, "", true},
		{"graph {c--a--b--c}", election.Tree, "", false},
		{"digraph {a->b->c->a->c}", election.OneWayRing, "", false},
		{"digraph {a->b->c->a}", election.TwoWayRing, "--undirected", true},
		{"digraph {a->b->a->c}", election.AnyNetwork, "--undirected", true},
		{"digraph {a->b->a->c}", election.OneWayRing, "--largest-component", true},
		{"graph {a--b--c--a d--e--f--d}", election.TwoWayRing, "--largest-component", true},
		{"digraph {a->b c}", election.Tree, "--undirected --largest-component", true},
	} {
		graph, err := topology.Read("g.dot", strings.NewReader(test.graph))
		if err != nil {
			t.Fatal(err)
		}
		if remedy, found := resolve.Remedy(graph, test.network); remedy.String() != test.flags || found != test.found {
			t.Errorf("%s as %v: %q (%v), want %q (%v)", test.graph, test.network, remedy, found, test.flags, test.found)
		}
	}
}
