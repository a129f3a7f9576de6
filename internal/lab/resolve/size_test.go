package resolve_test

import (
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/topology"
)

func TestASizeIsKnownBeforeTheGraphIsBuilt(t *testing.T) {
	filled := strings.NewReplacer("[:SEED]", ":987654", "N", "7", "RxC", "3X5", "D", "4")
	for _, form := range topology.Generators() {
		spec := filled.Replace(form)
		graph, err := topology.Generate(spec)
		if err != nil {
			t.Fatal(err)
		}
		if got := resolve.GeneratedNodes(spec); got != float64(graph.Nodes()) {
			t.Errorf("%s: %v nodes, want %d", spec, got, graph.Nodes())
		}
	}
	if got := resolve.GeneratedNodes("backup:20261229"); got != 0 {
		t.Errorf("a file has %v nodes", got)
	}
}
