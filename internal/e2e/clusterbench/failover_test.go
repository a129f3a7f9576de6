package clusterbench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

// samples are the times that the trials took.
type samples []time.Duration

func (s samples) report(b *testing.B, unit time.Duration, name string) {
	slices.Sort(s)
	b.ReportMetric(0, "ns/op") // which would count the setting up of each trial
	b.ReportMetric(float64(s[(len(s)-1)/2]+s[len(s)/2])/2/float64(unit), "median-"+name)
	b.ReportMetric(float64(s[len(s)-1])/float64(unit), "worst-"+name)
}

// settle waits until every member can vote and lead, and then for a random part
// of a renewal period, which a fault may strike anywhere in. It returns the leader.
func settle(c *testcluster.Cluster, random *rand.Rand) (*local.Member, uint64) {
	for _, m := range c.Members() {
		c.Until(m.Name, func(r status.Report) bool { return r.Ready })
	}
	report := c.Until("a", func(r status.Report) bool {
		return r.Leader != nil && !slices.ContainsFunc(r.Members, func(m status.Member) bool { return !m.Eligible })
	})
	time.Sleep(c.Spec.TTL/10 + time.Duration(random.Int64N(int64(c.Spec.TTL/10))))
	return c.Member(*report.Leader), *report.Token
}

// failOver times the replacement of leaders that are killed or frozen, and fails
// if two ever lead at once.
func failOver(b *testing.B, spec local.Spec, freeze bool) (successors []local.Event) {
	spec.Evidence = true
	c, random := testcluster.Start(b, spec), rand.New(rand.NewPCG(1, 1))
	fault := (*local.Member).Kill
	if freeze {
		fault = (*local.Member).Freeze
	}
	var took samples
	claims := 0
	for b.Loop() {
		leader, token := settle(c, random)
		began := time.Now()
		c.Must(fault(leader))
		successor := c.Elected(token)
		took, successors = append(took, successor.Time.Sub(began)), append(successors, successor)
		if !freeze {
			c.Must(leader.Start())
			continue
		}
		report, err := leader.WakeAndAsk(c.Context())
		if c.Must(err); report.IsLeader {
			claims++
		}
	}
	took.report(b, spec.TTL, "TTL")
	if freeze {
		b.ReportMetric(float64(claims), "claims-on-waking")
	}
	if err := local.CheckTenures(c.Tenures()); err != nil || claims > 0 {
		b.Errorf("%d woken leaders claimed to lead; the tenures: %v", claims, err)
	}
	return successors
}

func BenchmarkFailover(b *testing.B) {
	binary := testcluster.Build(b)
	for _, fault := range []string{"kill", "freeze"} {
		for _, ttl := range []time.Duration{300 * time.Millisecond, time.Second} {
			b.Run(fmt.Sprintf("fault=%s/ttl=%v", fault, ttl), func(b *testing.B) {
				failOver(b, local.Spec{Binary: binary, Size: 3, TTL: ttl}, fault == "freeze")
			})
		}
	}
}

func BenchmarkNominator(b *testing.B) {
	binary := testcluster.Build(b)
	for _, nominator := range config.Nominators {
		b.Run(nominator, func(b *testing.B) {
			spec := local.Spec{Binary: binary, Size: 5, TTL: 500 * time.Millisecond, Flags: []string{"--nominator", nominator}}
			successors := failOver(b, spec, false)
			fallbacks := slices.DeleteFunc(successors, func(e local.Event) bool { return e.ChosenBy == nominator })
			b.ReportMetric(float64(len(fallbacks)), "fallbacks")
		})
	}
}

func BenchmarkResignation(b *testing.B) {
	handOver(b, testcluster.Build(b), func(c *testcluster.Cluster, leader *local.Member) { c.Must(leader.Resign(c.Context(), "")) })
}

// handOver times a handover from the end of the old leader's work, and also from
// before a client connects to ask for it.
func handOver(b *testing.B, binary string, resign func(c *testcluster.Cluster, leader *local.Member)) {
	for _, disk := range []bool{false, true} {
		b.Run(fmt.Sprint("disk=", disk), func(b *testing.B) {
			c := testcluster.Start(b, local.Spec{Binary: binary, Size: 3, TTL: 300 * time.Millisecond, Disk: disk})
			random := rand.New(rand.NewPCG(1, 1))
			var handovers, requests samples
			for b.Loop() {
				leader, token := settle(c, random)
				asked := time.Now()
				resign(c, leader)
				deposed, err := c.Await(c.Context(), func(e local.Event) bool { return e.Message == "deposed" && e.Token == token })
				c.Must(err)
				elected := c.Elected(token).Time
				handovers, requests = append(handovers, elected.Sub(deposed.Time)), append(requests, elected.Sub(asked))
			}
			handovers.report(b, time.Millisecond, "ms")
			requests.report(b, time.Millisecond, "ms-with-client")
		})
	}
}

// BenchmarkStart times the first election, from before the first process starts.
func BenchmarkStart(b *testing.B) {
	spec := local.Spec{Binary: testcluster.Build(b), Size: 3, TTL: time.Second}
	var took samples
	upsets := 0
	for b.Loop() {
		c := testcluster.New(b, spec)
		c.Member("c").Flags = []string{"--priority", "1"} // the last to start
		began := time.Now()
		c.Must(c.StartAll())
		leader := c.Elected(0)
		if took = append(took, leader.Time.Sub(began)); leader.Member != "c" {
			upsets++
		}
		c.Must(c.Close())
	}
	took.report(b, spec.TTL, "TTL")
	b.ReportMetric(float64(upsets), "lower-priority-wins")
}
