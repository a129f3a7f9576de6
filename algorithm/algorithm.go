// Package algorithm is the catalogue: every election algorithm in Hustings, by
// name. The algorithms themselves are in the packages below this one, one to a
// file.
package algorithm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/algorithm/mesh"
	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/algorithm/wave"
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
		ring.Franklin(),
		ring.ItaiRodeh(),
		ring.TimeSlice(),
		ring.VariableSpeeds(),
		mesh.FloodMax(),
		mesh.FloodMaxOpt(),
		mesh.Tree(),
		mesh.Phase(),
		mesh.GHS(),
		wave.Extinction(wave.Echo()),
		wave.KKM(wave.Tarry()),
		clique.Bully(),
		clique.BullyDirect(),
		clique.NextInLine(),
		clique.CandidateOrdinary(),
		clique.Invitation(),
		clique.RingList(),
		clique.Raft(),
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

// Lookup returns the algorithm of that name, with its default options. Letter
// case and punctuation do not matter: "ChangRoberts" finds chang-roberts.
func Lookup(name string) (election.Algorithm, error) {
	wanted := letters(name)
	var near []string
	for _, a := range All() {
		have := letters(a.Name)
		if have == wanted {
			return a, nil
		}
		if len(wanted) >= 3 && (strings.Contains(have, wanted) || strings.HasPrefix(have, wanted[:3])) {
			near = append(near, a.Name)
		}
	}
	hint := ""
	if len(near) > 0 {
		hint = " (did you mean " + strings.Join(near, " or ") + "?)"
	}
	return election.Algorithm{}, fmt.Errorf("unknown algorithm %q%s: choose from %s", name, hint, strings.Join(Names(), ", "))
}

func letters(name string) string {
	return strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
}

// Suiting returns the algorithms that can run on a network, each with the default
// options for it. Fits reports whether the network is of a family.
func Suiting(fits func(election.Network) bool) []election.Algorithm {
	all := All()
	for i, a := range all {
		if configured, err := Configure(a.Name, Options{Fits: fits}); err == nil {
			all[i] = configured
		}
	}
	return slices.DeleteFunc(all, func(a election.Algorithm) bool { return !fits(a.Model.Network) })
}
