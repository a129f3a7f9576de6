package hustings

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// Option sets one of a member's choices for an election.
type Option func(*choices)

type choices struct {
	driver.Settings
	driver.Rank
	problem error // the health to start with
}

// choose applies options over a member's defaults, and checks the result.
func choose(member driver.Member, options []Option) (choices, error) {
	c := choices{Settings: driver.Settings{Member: member}}
	for _, option := range options {
		option(&c)
	}
	if err := driver.CheckTTL("TTL", c.TTL); err != nil {
		return c, err
	}
	c.Grace = cmp.Or(c.Grace, timing.Grace(c.TTL))
	if most := timing.MostGrace(c.TTL); c.Grace < 0 || c.Grace > most {
		return c, fmt.Errorf("%w: a grace of %v does not fit a TTL of %v: it must be positive and at most %v", ErrConfig, c.Grace, c.TTL, most)
	}
	if c.PreemptIn < 0 {
		return c, fmt.Errorf("%w: the pre-emption delay %v is negative", ErrConfig, c.PreemptIn)
	}
	return c, driver.CheckAdvertise(c.Advertise)
}

// WithAdvertise says where this member serves, such as a URL. While it leads,
// every member gives that as [Leader.Address]. It is at most 512 bytes of UTF-8,
// with no control characters.
func WithAdvertise(address string) Option {
	return func(c *choices) { c.Advertise = address }
}

// WithPriority sets the member's rank. The higher priority is chosen, and among
// equals the name that sorts first, byte by byte. The default is 0.
func WithPriority(priority int) Option {
	return func(c *choices) { c.Priority = priority }
}

// WithHealth sets the health that the member starts with, as
// [Election.SetHealth] would. The default is healthy.
func WithHealth(problem error) Option {
	return func(c *choices) { c.problem = problem }
}

// WithTTL gives this election a lease other than [Config.TTL], of at most
// [Config.MaxTTL]. All of a cluster's elections are renewed at the pace of the
// shortest.
func WithTTL(ttl time.Duration) Option {
	return func(c *choices) { c.TTL = ttl }
}

// WithGrace sets how long before an unrenewed lease ends its work is told to
// stop. More grace leaves less time to ride out a stall of the network. The
// default is a quarter of the TTL, and the most is half.
func WithGrace(grace time.Duration) Option {
	return func(c *choices) { c.Grace = grace }
}

// WithPreemption makes this member, when it leads, hand over to one of higher
// priority that has been eligible for delay. By default a leader stays.
func WithPreemption(delay time.Duration) Option {
	return func(c *choices) { c.Preempt, c.PreemptIn = true, delay }
}

// WithNominator has a classic algorithm for complete graphs, such as
// clique.Bully(), pick each successor for the lease to ratify. Its mistakes can
// cost time but never safety: if it names nobody who can win, the next in line
// takes over. By default the next in line is chosen outright, which is fastest.
func WithNominator(algorithm election.Algorithm) Option {
	return func(c *choices) { c.Nominator = &algorithm }
}

// WithRenewalObserver has observe told how long each renewal took, for metrics.
// It must not block, or call the election.
func WithRenewalObserver(observe func(took time.Duration)) Option {
	return func(c *choices) { c.OnRenew = observe }
}
