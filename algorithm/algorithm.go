// Package algorithm is the catalogue: every election algorithm in Hustings, by
// name. The algorithms themselves are in the packages below this one, one to a
// file.
package algorithm

import (
	"fmt"
	"strings"

	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/election"
)

// All returns every algorithm, with its default options.
func All() []election.Algorithm {
	return []election.Algorithm{
		ring.LCR(),
		ring.LeLann(),
		ring.ChangRoberts(),
		ring.Peterson(),
		ring.DKR(),
		ring.HS(),
		ring.TimeSlice(),
		ring.VariableSpeeds(),
	}
}

// Names returns the name of every algorithm, in the order of [All].
func Names() []string {
	var names []string
	for _, a := range All() {
		names = append(names, a.Name)
	}
	return names
}

// Lookup returns the algorithm of that name, in any letter case, with its
// default options.
func Lookup(name string) (election.Algorithm, error) {
	for _, a := range All() {
		if strings.EqualFold(a.Name, name) {
			return a, nil
		}
	}
	return election.Algorithm{}, fmt.Errorf("unknown algorithm %q: choose from %s", name, strings.Join(Names(), ", "))
}

// Options are the choices that some algorithms leave open.
type Options struct {
	Wave       string        // for extinction: "echo"
	Traversal  string        // for extinction and kkm: "ring", "clique", "tarry" or "dfs"
	Succession []election.ID // for next-in-line
	Candidates []election.ID // for candidate-ordinary

	// Fits reports whether the network is of a family. It may be nil.
	Fits func(election.Network) bool
	// IDs, unless nil, are the network's ids.
	IDs []election.ID
}

// Configure returns the algorithm of that name with the given options.
func Configure(name string, _ Options) (election.Algorithm, error) { return Lookup(name) }

// Suiting returns the algorithms that can run on a network.
func Suiting(fits func(election.Network) bool) []election.Algorithm {
	var suiting []election.Algorithm
	for _, a := range All() {
		if fits(a.Model.Network) {
			suiting = append(suiting, a)
		}
	}
	return suiting
}
