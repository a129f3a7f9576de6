package hustings

import (
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lead"
)

// Option sets one of a member's choices for an election.
type Option func(*lead.Settings)

// WithPriority sets the member's rank. The higher priority is chosen, and among
// equals the name that sorts first, byte by byte. The default is 0.
func WithPriority(priority int) Option {
	return func(s *lead.Settings) { s.Priority = priority }
}

// WithHealth sets the health that the member starts with, as
// [Election.SetHealth] would. The default is healthy.
func WithHealth(problem error) Option {
	return func(s *lead.Settings) { s.Unhealthy = problem }
}

// WithTTL gives this election a lease other than [Config.TTL], of at most
// [Config.MaxTTL]. All of a cluster's elections are renewed at the pace of the
// shortest.
func WithTTL(ttl time.Duration) Option {
	return func(s *lead.Settings) { s.TTL = ttl }
}

// WithGrace sets how long before an unrenewed lease ends its work is told to
// stop. More grace leaves less time to ride out a stall of the network. The
// default is a quarter of the TTL, and the most is half.
func WithGrace(grace time.Duration) Option {
	return func(s *lead.Settings) { s.Grace = grace }
}

// WithPreemption makes this member, when it leads, hand over to one of higher
// priority that has been eligible for delay. By default a leader stays.
func WithPreemption(delay time.Duration) Option {
	return func(s *lead.Settings) { s.Preempt, s.PreemptIn = true, delay }
}

// WithNominator has a classic algorithm for complete graphs, such as
// clique.Bully(), pick each successor for the lease to ratify. Its mistakes can
// cost time but never safety: if it names nobody who can win, the next in line
// takes over. By default the next in line is chosen outright, which is fastest.
func WithNominator(algorithm election.Algorithm) Option {
	return func(s *lead.Settings) { s.Nominator = &algorithm }
}
