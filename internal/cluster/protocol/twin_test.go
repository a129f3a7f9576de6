package protocol_test

import (
	"slices"
	"testing"

	"github.com/hustings/hustings/internal/cluster/protocol"
)

// withTwin makes the fourth host a second a. The first reaches only b and the
// second only c, so each would have a majority, and no link sees both.
func withTwin(s scene) {
	for _, h := range s.hosts {
		h.config.Voters = voters("abc")
	}
	s.hosts[d].config.Name = "a"
	s.hosts[c].routes = map[string]int{"a": d}
	s.sever(a, c)
	s.sever(a, d)
	s.sever(b, d)
}

func TestLaterProcessUnderOneNameIsShunned(t *testing.T) {
	eachSeed(t, 4, func(s scene) {
		withTwin(s)
		s.run(1)
		s.hosts[d].crash()
		s.settle()
		s.hosts[d].restart()
		s.hosts[c].restart()
		s.run(10 * ttl)
		s.expect("a")
		if h := s.hosts[c]; !slices.Equal(h.member.Twins(h.now()), []protocol.Twin{{Name: "a", Witness: "b"}}) {
			s.t.Errorf("c knows of the twins %v", h.member.Twins(h.now()))
		}
	})
}

func TestProcessesStartedTogetherUnderOneNameAreBothShunned(t *testing.T) {
	eachSeed(t, 4, func(s scene) {
		withTwin(s)
		s.run(10 * ttl)
		s.expect("b")
	})
}

// b hears nobody, so it never learns that a has missed its news.
func TestAnOutdatedWitnessShunsNobody(t *testing.T) {
	eachSeed(t, 4, func(s scene) {
		s.settle()
		s.isolate(b)
		s.hosts[c].restart()
		s.hosts[d].restart()
		s.run(4 * ttl)
		s.Heal(b, a)
		s.run(4 * ttl)
		if len(s.leaders()) != 1 {
			s.t.Errorf("nobody leads, and a shuns %v", s.hosts[a].member.Twins(s.hosts[a].now()))
		}
	})
}
