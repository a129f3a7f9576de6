package drivertest_test

import (
	"log/slog"
	"path"
	"slices"
	"testing"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/hustingstest"
)

func TestQuorumConforms(t *testing.T) {
	drivertest.RunVirtual(t, func(tb testing.TB) drivertest.Bed {
		if slices.Contains([]string{"AllHearTheLeadersAddress", "AMemberThatJoinsAgainHearsOfTheLeader"}, path.Base(tb.Name())) {
			tb.Skip("the embedded quorum cannot do this yet")
		}
		cluster := hustingstest.New(hustingstest.Config{Names: []string{"a", "b", "c", "d", "e"}, TTL: drivertest.TTL})
		tb.Cleanup(cluster.Close)
		return quorumBed{cluster}
	})
}

type quorumBed struct{ cluster *hustingstest.Cluster }

func (b quorumBed) Start(name string, _ *slog.Logger) *hustings.Node { return b.cluster.Node(name) }
func (b quorumBed) Cut(name string)                                  { b.cluster.Partition(name) }
func (b quorumBed) Heal(string)                                      { b.cluster.Heal() }
