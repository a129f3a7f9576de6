package wave_test

import (
	"testing"

	"github.com/hustings/hustings/algorithm/wave"
	"github.com/hustings/hustings/election"
)

func TestOnlyDepthFirstTurnsTheTokenRound(t *testing.T) {
	const parent = 1
	arrivals := []election.Port{parent, 3, 0, 2}
	for _, test := range []struct {
		traversal wave.Traversal
		want      []election.Port
	}{
		{wave.DepthFirst(), []election.Port{0, 3, 2, parent}},
		{wave.Tarry(), []election.Port{0, 2, 3, parent}},
	} {
		router := test.traversal.New(election.Info{Ports: 4})
		for range 2 { // joining again forgets the first traversal
			router.Join(parent)
			for i, from := range arrivals {
				if got := router.Next(from); got != test.want[i] {
					t.Fatalf("%s: visit %d leaves by port %d, want %d", test.traversal.Name, i, got, test.want[i])
				}
			}
		}
	}
}
