package ui

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"

	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/topology"
)

// upload is a topology file, compressed as it is in the page's URL.
type upload struct {
	Name string `json:"name"` // gives the format, and is never opened
	Gzip []byte `json:"gzip"`
}

func (u upload) read(weight string) (*topology.Graph, error) {
	var text []byte
	unzipped, err := gzip.NewReader(bytes.NewReader(u.Gzip))
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(unzipped, maxUpload+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the copy of %s is damaged, perhaps because its link was cut short: %w", u.Name, err)
	case len(text) > maxUpload:
		return nil, fmt.Errorf("%s is past the lab's limit of %d MiB: use hustings sim --html", u.Name, maxUpload>>20)
	}
	return withinLimits(topology.Options{Weight: weight}.Read(u.Name, bytes.NewReader(text)))
}

// graph returns the request's network. A topology is only ever a generator's spec, never a path.
func (r request) graph() (*topology.Graph, error) {
	if r.File != nil {
		return r.File.read(r.Setup.Weight)
	}
	spec, err := resolve.DefaultTopology(r.Setup.Spec, resolve.DefaultNodes)
	if err != nil {
		return nil, err
	}
	if resolve.GeneratedNodes(spec) > maxNodes {
		return nil, tooLarge(spec)
	}
	return withinLimits(topology.Generate(spec))
}

func withinLimits(graph *topology.Graph, err error) (*topology.Graph, error) {
	if err == nil && (graph.Nodes() > maxNodes || graph.Edges() > maxEdges) {
		return nil, tooLarge(graph.Name())
	}
	return graph, err
}

func tooLarge(name string) error {
	return fmt.Errorf("%.60s is past the lab's limits of %d nodes and %d edges: use the command line", name, maxNodes, maxEdges)
}

// described is an uploaded network, and what can run on it.
type described struct {
	Nodes   int              `json:"nodes"`
	Edges   int              `json:"edges"`
	Notes   []string         `json:"notes,omitempty"`
	Weights []string         `json:"weights,omitempty"` // the attributes that could be the weight
	Offers  map[string]offer `json:"offers"`
}

// weighedUpload is a file and the name of its weights, which may be left out.
type weighedUpload struct {
	upload
	Weight string `json:"weight"`
}

func describeUpload(_ context.Context, file weighedUpload) (described, error) {
	graph, err := file.read(file.Weight)
	if err != nil {
		return described{}, err
	}
	found := offers(graph, true)
	if len(found) == 0 {
		return described{}, fmt.Errorf("no algorithm can run on %s: no two of its nodes are linked", file.Name)
	}
	return described{Nodes: graph.Nodes(), Edges: graph.Edges(), Notes: graph.Notes(), Weights: graph.NumericAttributes(), Offers: found}, nil
}
