package ui

import (
	"fmt"
	"strings"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/topology"
)

// catalogue is all that the page may offer. The page itself knows no algorithm.
type catalogue struct {
	Algorithms      []entry   `json:"algorithms"`
	Families        []family  `json:"families"`
	Examples        []example `json:"examples"`
	Proofs          []example `json:"proofs"`
	FirstRun        string    `json:"first_run"`
	FirstComparison string    `json:"first_comparison"`
	Legend          string    `json:"legend"`
	MaxUpload       int       `json:"max_upload"`
	CheckLimits     string    `json:"check_limits"`
}

type entry struct {
	resolve.Algorithm
	Needs    []string `json:"needs"`
	Family   string   `json:"family"` // the one that shows it best
	LockStep bool     `json:"lock_step"`
	Notices  bool     `json:"notices"` // it can replace a leader
	Termed   bool     `json:"termed"`
	Takes    []string `json:"takes"` // which of diameter, succession and candidates
}

type family struct {
	Name   string           `json:"name"`
	Title  string           `json:"title"`
	Unit   string           `json:"unit"`  // of its size
	Size   string           `json:"size"`  // one that is good to watch
	Small  string           `json:"small"` // one that is quick to check
	Offers map[string]offer `json:"offers"`
}

// offer says how an algorithm can run on a network.
type offer struct {
	Undirected       bool     `json:"undirected,omitempty"`
	LargestComponent bool     `json:"largest_component,omitempty"`
	Traversals       []string `json:"traversals,omitempty"`
}

// example is a check whose verdict is worth seeing.
type example struct {
	Title string `json:"title"`
	Link  string `json:"link"` // the fragment of the page's address
}

var families = []family{
	{Name: "ring", Title: "One-way ring", Unit: "Nodes", Size: "8", Small: "3"},
	{Name: "biring", Title: "Two-way ring", Unit: "Nodes", Size: "8", Small: "3"},
	{Name: "complete", Title: "Complete graph", Unit: "Nodes", Size: "5", Small: "3"},
	{Name: "line", Title: "Line", Unit: "Nodes", Size: "5", Small: "3"},
	{Name: "star", Title: "Star", Unit: "Nodes", Size: "7", Small: "4"},
	{Name: "tree", Title: "Binary tree", Unit: "Nodes", Size: "11", Small: "4"},
	{Name: "grid", Title: "Grid", Unit: "Rows x columns", Size: "3x4", Small: "2x2"},
	{Name: "torus", Title: "Torus", Unit: "Rows x columns", Size: "3x4", Small: "3x3"},
	{Name: "hypercube", Title: "Hypercube", Unit: "Dimensions", Size: "3", Small: "2"},
	{Name: "random", Title: "Random graph", Unit: "Nodes", Size: "10", Small: "3"},
}

var examples = []example{
	{"Bully elects two leaders when a timeout lies", "view=check&algorithm=bully&topology=complete:3&late-timeouts=1"},
	{"LeLann elects two when tokens overtake", "view=check&algorithm=lelann&topology=ring:2&reorder=1"},
	{"Chang–Roberts elects nobody if a token is lost", "view=check&algorithm=chang-roberts&topology=ring:3&loss=1"},
	{"FloodMax disagrees when the diameter is too small", "view=check&algorithm=floodmax&topology=line:4&diameter=1"},
	{"GHS stalls when links reorder", "view=check&algorithm=ghs&topology=complete:3&reorder=1"},
}

var proofs = []example{
	{"Bully copes with a crash and a recovery", "view=check&algorithm=bully&topology=complete:3&crashes=1&recoveries=1"},
	{"Raft has one leader a term when timeouts lie", "view=check&algorithm=raft&topology=complete:3&late-timeouts=1"},
}

// Where the other two views open.
const (
	firstRun        = "view=watch&algorithm=ghs&topology=grid:3x4&ids=random&schedule=random&seed=1"
	firstComparison = "view=compare&algorithms=lcr,lelann,peterson,hs&sizes=4,8,16,32,64,128,256"
)

func newCatalogue() (*catalogue, error) {
	c := &catalogue{Examples: examples, Proofs: proofs, FirstRun: firstRun, FirstComparison: firstComparison, Legend: resolve.Legend, MaxUpload: maxUpload}
	c.CheckLimits = fmt.Sprintf("%.0f seconds and %d MiB", checkTime.Seconds(), checkMemory>>20)
	for _, a := range algorithm.All() {
		about := resolve.Of(a)
		s, err := resolve.Resolve(instance.Spec{Algorithm: a.Name})
		if err != nil {
			return nil, err
		}
		_, termed := a.New(s.Info(0, 1)).(election.Termed)
		c.Algorithms = append(c.Algorithms, entry{
			Algorithm: about, Needs: append([]string{}, about.Needs()...), Family: resolve.Family(a.Model.Network),
			LockStep: a.Model.Timing == election.LockStep, Notices: s.Notices(), Termed: termed, Takes: takes(a),
		})
	}
	for _, f := range families {
		graph, err := topology.Generate(f.Name + ":" + f.Size)
		if err != nil {
			return nil, err
		}
		f.Offers = offers(graph, false)
		c.Families = append(c.Families, f)
	}
	return c, nil
}

func takes(a election.Algorithm) []string {
	settings := []string{}
	if a.Model.Knows&election.KnowsDiameter != 0 {
		settings = append(settings, "diameter")
	}
	if _, err := algorithm.Configure(a.Name, algorithm.Options{Succession: []election.ID{1}}); err == nil {
		settings = append(settings, "succession")
	}
	if _, err := algorithm.Configure(a.Name, algorithm.Options{Candidates: []election.ID{1}}); err == nil {
		settings = append(settings, "candidates")
	}
	return settings
}

// offers returns the algorithms that can run on a graph, or if adapt is set on some part or form of it.
func offers(graph *topology.Graph, adapt bool) map[string]offer {
	found := map[string]offer{}
	add := func(options resolve.Adaptation) {
		adapted := options.Apply(graph)
		fits := func(network election.Network) bool { return adapted.Suits(network) == nil }
		for _, a := range algorithm.Suiting(fits) {
			if _, offered := found[a.Name]; offered || adapted.Nodes() < min(2, graph.Nodes()) {
				continue
			}
			o := offer{Undirected: options.Undirected, LargestComponent: options.LargestComponent}
			for name := range strings.FieldsSeq("ring clique tarry dfs") {
				if variant, err := algorithm.Configure(a.Name, algorithm.Options{Traversal: name}); err == nil && fits(variant.Model.Network) {
					o.Traversals = append(o.Traversals, name)
				}
			}
			found[a.Name] = o
		}
	}
	add(resolve.Adaptation{})
	if adapt {
		add(resolve.Adaptation{Undirected: true})
		add(resolve.Adaptation{Undirected: true, LargestComponent: true})
	}
	return found
}
