package algorithm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/algorithm/wave"
	"github.com/hustings/hustings/election"
)

// Options are the choices that some algorithms leave open. The zero value means
// the defaults.
type Options struct {
	Wave       string        // for extinction: "echo"
	Traversal  string        // for kkm, or for extinction in place of a wave: "ring", "clique", "tarry" or "dfs"
	Succession []election.ID // for next-in-line: who leads, best first
	Candidates []election.ID // for candidate-ordinary: who may lead

	// Fits reports whether the network is of a family, so that the default wave or
	// traversal can suit it. If it is nil, they are echo and tarry.
	Fits func(election.Network) bool
	// IDs are the network's ids. If they are given, a list may name no others.
	IDs []election.ID
}

// Configure returns the algorithm of that name with the given options. It refuses
// an option that the algorithm does not take.
func Configure(name string, o Options) (election.Algorithm, error) {
	a, err := Lookup(name)
	if err == nil {
		err = o.check(a.Name)
	}
	if err != nil {
		return election.Algorithm{}, err
	}
	switch a.Name {
	case "extinction", "kkm":
		return o.construct(a.Name)
	case election.NextInLine:
		return clique.NextInLine(o.Succession...), nil
	case "candidate-ordinary":
		return clique.CandidateOrdinary(o.Candidates...), nil
	}
	return a, nil
}

func (o Options) check(name string) error {
	for _, option := range []struct {
		given  bool
		what   string
		takers []string
	}{
		{o.Wave != "", "wave", []string{"extinction"}},
		{o.Traversal != "", "traversal", []string{"extinction", "kkm"}},
		{len(o.Succession) > 0, "succession list", []string{election.NextInLine}},
		{len(o.Candidates) > 0, "candidates", []string{"candidate-ordinary"}},
	} {
		if option.given && !slices.Contains(option.takers, name) {
			return fmt.Errorf("%s takes no %s: that is for %s", name, option.what, strings.Join(option.takers, " and "))
		}
	}
	switch {
	case o.Wave != "" && o.Traversal != "":
		return errors.New("extinction runs over a wave or a traversal: give only one")
	case o.Wave != "" && !strings.EqualFold(o.Wave, "echo"):
		return fmt.Errorf("unknown wave %q: choose echo, or a traversal instead", o.Wave)
	}
	return errors.Join(o.checkList("succession list", o.Succession), o.checkList("list of candidates", o.Candidates))
}

func (o Options) checkList(what string, list []election.ID) error {
	if len(list) == 0 {
		return nil
	}
	known := slices.Sorted(slices.Values(o.IDs))
	seen := make(map[election.ID]bool, len(list))
	for _, id := range list {
		if _, found := slices.BinarySearch(known, id); id <= 0 || len(known) > 0 && !found {
			return fmt.Errorf("the %s names %d, which is no process's id", what, id)
		}
		if seen[id] {
			return fmt.Errorf("the %s names %d twice", what, id)
		}
		seen[id] = true
	}
	return nil
}

// construct builds extinction or kkm.
func (o Options) construct(name string) (election.Algorithm, error) {
	if name == "extinction" && o.Traversal == "" && (o.Wave != "" || !o.onlyRing()) {
		return wave.Extinction(wave.Echo()), nil
	}
	traversal, err := o.traversal()
	switch {
	case err != nil:
		return election.Algorithm{}, err
	case name == "extinction":
		return wave.Extinction(wave.Traverse(traversal)), nil
	}
	return wave.KKM(traversal), nil
}

func (o Options) traversal() (wave.Traversal, error) {
	switch {
	case o.Traversal != "":
	case o.onlyRing():
		return wave.Ring(), nil
	case o.Fits != nil && o.Fits(election.Complete):
		return wave.Clique(), nil
	default:
		return wave.Tarry(), nil
	}
	var names []string
	for _, t := range []wave.Traversal{wave.Ring(), wave.Clique(), wave.Tarry(), wave.DepthFirst()} {
		if strings.EqualFold(t.Name, o.Traversal) {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return wave.Traversal{}, fmt.Errorf("unknown traversal %q: choose from %s", o.Traversal, strings.Join(names, ", "))
}

// onlyRing reports whether the ring traversal is the only way round the network.
func (o Options) onlyRing() bool {
	return o.Fits != nil && o.Fits(election.OneWayRing) && !o.Fits(election.Undirected)
}
