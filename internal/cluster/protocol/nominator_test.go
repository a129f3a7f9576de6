package protocol_test

import (
	"fmt"
	"testing"

	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/protocol"
)

func classicNominators() []election.Algorithm {
	return []election.Algorithm{clique.Bully(), clique.BullyDirect(), clique.CandidateOrdinary(), clique.Invitation(), clique.RingList()}
}

// hostile decides at once, wrongly, and babbles at every port and beyond.
type hostile struct {
	info   election.Info
	choice election.ID
}

type babble struct{}

func (h *hostile) Start(env election.Env) {
	env.Decide(h.choice)
	h.Timeout(env, 0)
}

func (h *hostile) Timeout(env election.Env, _ election.Timer) {
	for port := -1; port <= h.info.Ports; port++ {
		env.Send(election.Port(port), babble{})
	}
	env.SetTimer(0, 10*h.info.MaxDelay)
}

func (*hostile) Receive(election.Env, election.Port, election.Message) {}

func hostileNominators() []election.Algorithm {
	naming := func(name string, choose func(election.Info) election.ID) election.Algorithm {
		return election.Algorithm{
			Name: name, Messages: []election.Message{babble{}},
			New: func(info election.Info) election.Process { return &hostile{info, choose(info)} },
		}
	}
	return []election.Algorithm{
		naming("names-the-dead", func(info election.Info) election.ID { return election.ID(info.N) }),
		naming("names-everyone", func(info election.Info) election.ID { return info.ID }),
		naming("names-nobody", func(election.Info) election.ID { return election.None }),
	}
}

func TestNominatorChoosesAfterACrash(t *testing.T) {
	for _, nominator := range classicNominators() {
		for _, size := range []int{3, 5} {
			t.Run(fmt.Sprint(nominator.Name, " of ", size), func(t *testing.T) {
				eachSeed(t, size, func(s scene) { s.failOverUnder(nominator, nominator.Name, ttl+ttl/50) })
			})
		}
	}
}

func TestFallbackChoosesWhenTheNominatorNamesTheDead(t *testing.T) {
	eachSeed(t, 3, func(s scene) { s.failOverUnder(hostileNominators()[0], election.NextInLine, ttl+ttl*3/20) })
}

func (s scene) failOverUnder(nominator election.Algorithm, wantChooser string, within protocol.Duration) {
	for _, h := range s.hosts {
		h.settings.Nominator = &nominator
	}
	s.settle()
	s.nominations = 0
	if s.run(ttl); s.nominations > 0 {
		s.t.Errorf("%d nominator messages under a steady leader", s.nominations)
	}
	s.hosts[a].crash()
	s.run(within)
	s.expect("a b")
	if got := s.last().ChosenBy; got != wantChooser || s.nominations == 0 {
		s.t.Errorf("b was chosen by %s after %d nominator messages, want %s", got, s.nominations, wantChooser)
	}
}

// echo answers every message twice, for ever.
type echo struct {
	election.NoTimers
	ports int
}

func (e *echo) Start(env election.Env) {
	for port := range election.Port(e.ports) {
		env.Send(port, babble{})
	}
}

func (*echo) Receive(env election.Env, from election.Port, message election.Message) {
	env.Send(from, message)
	env.Send(from, message)
}

func TestNominatorThatNeverGoesQuietIsStopped(t *testing.T) {
	echoing := election.Algorithm{
		Name: "echo", Messages: []election.Message{babble{}},
		New: func(info election.Info) election.Process { return &echo{ports: info.Ports} },
	}
	eachSeed(t, 3, func(s scene) {
		s.failOverUnder(echoing, election.NextInLine, ttl+ttl*3/20)
		if most := 2 * 64 * 3; s.nominations > most { // from two members, among three voters
			s.t.Errorf("%d nominator messages, want at most %d", s.nominations, most)
		}
	})
}

// BenchmarkNominators reports what each nominator costs after a crash, in the
// simulator, where the counts do not depend on the machine.
func BenchmarkNominators(bench *testing.B) {
	for _, nominator := range classicNominators() {
		bench.Run(nominator.Name, func(bench *testing.B) {
			var runs, messages uint64
			for bench.Loop() {
				runs++
				cluster := newCluster(runs, 5, 0)
				for _, h := range cluster.hosts {
					h.settings.Nominator = &nominator
				}
				cluster.runFor(3 * ttl)
				cluster.nominations = 0
				cluster.hosts[a].crash()
				cluster.runFor(2 * ttl)
				messages += uint64(cluster.nominations)
			}
			bench.ReportMetric(float64(messages)/float64(runs), "messages/failover")
		})
	}
}
