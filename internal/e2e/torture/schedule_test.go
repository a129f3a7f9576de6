//go:build linux && netns

package torture

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// A round is a storm of faults and then a calm, in which just one majority is
// mended and a leader must come. Mending all would hide a member that is half
// connected and keeps the rest from electing.
type round struct {
	storm  []blow
	last   time.Duration // from the last blow to the calm
	order  []int         // in which members are mended, until they are a majority
	finish bool          // the operator then mends the rest, and finishes its change
}

// A blow is one planned fault. The seed fixes all of it but who leads by then.
type blow struct {
	kind        *kind
	after, hold time.Duration
	order       []int // of the members; the first is the victim
	aimed       bool  // the leader, if there is one, goes first
	patient     bool  // it waits a little for a leader, and so meets one that is just starting
	variant     int
	strength    float64 // from 0 to 1
}

// schedule deals the kinds from a shuffled deck, so that a short run has them all.
type schedule struct {
	random *rand.Rand
	deck   []int
}

func newSchedule(seed uint64) *schedule { return &schedule{random: rand.New(rand.NewPCG(seed, 0))} }

func (s *schedule) next() round {
	r := round{last: s.span(0.1, 2), order: s.random.Perm(size), finish: s.random.IntN(3) == 0}
	for range 3 + s.random.IntN(8) {
		if len(s.deck) == 0 {
			s.deck = s.random.Perm(len(kinds))
		}
		r.storm = append(r.storm, blow{
			kind: &kinds[s.deck[0]], after: s.span(0.05, 2.5), hold: s.span(0.3, 6),
			order: s.random.Perm(size), aimed: s.random.IntN(3) > 0, patient: s.random.IntN(2) > 0,
			variant: s.random.IntN(6), strength: s.random.Float64(),
		})
		s.deck = s.deck[1:]
	}
	return r
}

func (s *schedule) span(least, most float64) time.Duration {
	return ttls(between(least, most, s.random.Float64()))
}

// between is on a logarithmic scale: near misses matter as much as long outages.
func between(least, most, fraction float64) float64 { return least * math.Pow(most/least, fraction) }

func ttls(n float64) time.Duration { return time.Duration(n * float64(*ttl)) }

func (b blow) victim() int { return b.order[0] }

func (b blow) aimAt(member int) {
	i := slices.Index(b.order, member)
	b.order[0], b.order[i] = b.order[i], b.order[0]
}
