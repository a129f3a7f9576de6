package drivertest_test

import (
	"log/slog"
	"testing"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/hustingstest"
)

func TestQuorumConforms(t *testing.T) {
	drivertest.RunVirtual(t, func(tb testing.TB) drivertest.Bed {
		return &quorumBed{tb: tb}
	})
}

type quorumBed struct {
	tb      testing.TB
	cluster *hustingstest.Cluster
}

// Start starts all the voters at its first call, on that member's log.
func (b *quorumBed) Start(name string, log *slog.Logger) *hustings.Node {
	if b.cluster == nil {
		b.cluster = hustingstest.New(hustingstest.Config{Names: []string{"a", "b", "c", "d", "e"}, TTL: drivertest.TTL, Logger: log})
		b.tb.Cleanup(b.cluster.Close)
	}
	return b.cluster.Node(name)
}

func (b *quorumBed) Cut(name string) { b.cluster.Partition(name) }
func (b *quorumBed) Heal(string)     { b.cluster.Heal() }
