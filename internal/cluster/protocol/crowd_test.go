package protocol_test

import (
	"fmt"
	"testing"

	"github.com/hustings/hustings/internal/cluster/protocol"
)

// crowd is what it costs three witnesses to serve some members that join, all in one election.
type crowd struct {
	idle, items int // statuses in a TTL; items in those of a failover
	failover    protocol.Duration
}

func measureCrowd(tb testing.TB, members int) (cost crowd) {
	c := newCluster(1, 3, members)
	for _, h := range c.hosts[:3] {
		h.idle = true
	}
	c.runFor(2 * ttl)
	c.statuses = 0
	c.runFor(ttl)
	cost.idle, c.items = c.statuses, 0
	died := c.Now()
	c.history[0].host.crash()
	c.runFor(ttl + ttl/5)
	if c.violation != "" || len(c.history) != 2 {
		tb.Fatalf("%d members had %d tenures. %s", members, len(c.history), c.violation)
	}
	cost.items, cost.failover = c.items, c.history[1].began.Sub(died)
	return cost
}

func TestACrowdCostsInProportionAndFailsOverAsFast(t *testing.T) {
	few, some, many := measureCrowd(t, 3), measureCrowd(t, 50), measureCrowd(t, 500)
	if many.idle > 10*some.idle || many.items > 11*some.items || many.failover > few.failover+ttl/100 {
		t.Errorf("3 members cost %+v, 50 %+v and 500 %+v", few, some, many)
	}
}

// BenchmarkCrowd gives counts of simulated messages and time, which are the same on any machine.
func BenchmarkCrowd(b *testing.B) {
	for _, members := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint("members=", members), func(b *testing.B) {
			var cost crowd
			for b.Loop() {
				cost = measureCrowd(b, members)
			}
			b.ReportMetric(float64(cost.idle)/float64(members), "statuses/member/TTL")
			b.ReportMetric(float64(cost.items)/float64(members), "items/member/failover")
			b.ReportMetric(float64(cost.failover)/float64(ttl), "failover-TTL")
		})
	}
}
