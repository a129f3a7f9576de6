package leasecheck

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// habits are the faults of one walk. A number is the odds against, and zero is
// never: a walk that has only some kinds of fault gets further with those.
type habits struct {
	loss, delay, pauses, slowDisks, tidying, resigning int
	cuts, restarts, edits, mistakes, deaths, amnesia   int

	ttls    []lease.Duration
	ordered bool // tokens and ticks are promised to rise
	calm    bool // the faults are over
}

func newWalk(seed uint64) *walk {
	w := &walk{random: rand.New(rand.NewPCG(seed, 0))}
	odds := func(choices ...int) int { return pick(w, choices) }
	w.habits = habits{
		loss: odds(0, 0, 20, 4), delay: odds(0, 20, 4), pauses: odds(0, 20, 4), slowDisks: odds(0, 0, 3), tidying: odds(0, 5),
		resigning: odds(0, 20, 4), cuts: odds(4, 12, 30), restarts: odds(6, 15, 40), edits: odds(0, 15, 40, 40),
		mistakes: odds(0, 4, 10), deaths: odds(0, 0, 80), amnesia: odds(0, 2, 5),
		ttls: walkTTLs[:odds(1, 2, 3)],
	}
	w.world.wildClocks = w.chance(3)
	w.ordered = !w.world.wildClocks || w.amnesia == 0 && w.deaths == 0
	newClock := func() clock { return clock{lease.Time(odds(99, 100, 101)), lease.Time(1 + w.random.IntN(1000))} }
	for place := range odds(3, 4, 5, 5) {
		w.hosts = append(w.hosts, &host{place: place, clock: newClock()})
	}
	w.goal = w.someTerms()
	for _, h := range w.hosts {
		if slices.Contains(w.goal.Voters, memberName(h.place)) {
			w.restart(h, w.goal)
		}
	}
	for index := range walkContenders {
		w.runners = append(w.runners, &runner{index: index, clock: newClock()})
		w.replace(w.runners[index])
	}
	return w
}

// walkSeeds takes some walks, and stops at the first that breaks a promise.
func walkSeeds(ctx context.Context, first uint64, count int) (r result) {
	for seed := first; seed < first+uint64(count) && r.violation == nil; seed++ {
		if r.cutOff = context.Cause(ctx); r.cutOff != nil {
			break
		}
		w := newWalk(seed)
		w.run()
		r.seen |= w.seen
		r.walks.Taken++
		r.walks.Tenures += w.ledger.tenures
		if w.broken != "" {
			w = newWalk(seed)
			w.steps = []Step{{Text: "the cluster starts on " + describeTerms(w.goal)}}
			w.run()
			r.violation = newViolation(w.broken, w.steps)
			r.violation.Seed = seed
		} else if w.assumed {
			r.walks.Stopped++
		}
	}
	return r
}

func (w *walk) someTerms() lease.Terms {
	t := lease.Terms{TTL: pick(w, w.ttls) * tick}
	for _, h := range w.hosts {
		if !h.gone && !w.chance(3) {
			t.Voters = append(t.Voters, memberName(h.place))
		}
	}
	if t.Voters == nil {
		return w.someTerms()
	}
	return t
}

// meddle is the careless operator, and the network.
func (w *walk) meddle() {
	if w.chance(w.cuts) {
		sides := pick(w, []int{1, 2, 2})
		for i := range w.side {
			w.side[i] = w.random.IntN(sides)
		}
		w.note("the sides of the network are %v for the voters and %v for the contenders", w.side[:len(w.hosts)], w.side[maxMembers:])
	}
	if w.chance(w.edits) {
		switch next := w.someTerms(); w.random.IntN(3) {
		case 0:
			w.goal.TTL = next.TTL
		case 1:
			w.goal.Voters = next.Voters
		default:
			w.goal = next
		}
	}
	if w.chance(8 * w.restarts) {
		w.replace(pick(w, w.runners))
	}
	h := pick(w, w.hosts)
	name := memberName(h.place)
	switch own := w.goal; {
	case h.gone:
	case w.chance(w.deaths) && len(w.living()) > 1:
		h.up, h.gone = false, true
		w.note("%s is lost for good", name)
	case !w.chance(w.restarts) && (h.config.Own.Compare(own) == 0 || !slices.Contains(own.Voters, name) || !w.chance(2)):
	case w.chance(w.mistakes):
		own = w.someTerms()
		own.Voters = slices.Compact(slices.Sorted(slices.Values(append(own.Voters, name))))
		w.restart(h, own)
	case slices.Contains(own.Voters, name):
		w.restart(h, own)
	case h.up:
		h.up = false
		w.note("%s stops", name)
	case h.voter != nil:
		w.restart(h, h.config.Own)
	}
}

func (w *walk) living() (names []string) {
	for _, h := range w.hosts {
		if !h.gone {
			names = append(names, memberName(h.place))
		}
	}
	return names
}

func (w *walk) restart(h *host, own lease.Terms) {
	if h.writing != nil && w.chance(2) {
		h.disk = *h.writing
	}
	directory := h.disk
	if h.voter != nil && !h.config.Durable {
		directory = h.config.Stored
	}
	config := lease.Config{Own: own, Durable: true, Stored: directory, Reserve: lease.Token(w.random.IntN(8))}
	config.Name, config.Incarnation = memberName(h.place), w.random.Uint64()
	how := "its directory"
	switch {
	case !w.chance(w.amnesia):
	case len(h.backups) > 0 && w.chance(3):
		config.Stored, how = pick(w, h.backups), "a restored directory"
	case w.chance(2):
		config.Stored, how = lease.State{}, "an empty directory"
	default:
		config.Stored, config.Durable, how = lease.State{}, false, "no directory"
	}
	for _, other := range w.hosts {
		if name := memberName(other.place); other.gone && !slices.Contains(own.Voters, name) {
			config.Lost = append(config.Lost, name)
			h.past = h.past.with(other.past) // what a lost voter knew is forgotten
		}
	}
	// Sane wall clocks agree within 0.9 TTL, and never step back.
	if w.world.wildClocks {
		h.skew = lease.Token(w.random.IntN(100 * int(tick)))
	} else if h.voter == nil {
		h.skew = lease.Token(w.random.IntN(shortestTTL * int(tick) * 9 / 10))
	}
	h.start(h.read(w.now), config)
	if h.config, h.up, h.news = config, true, [maxMembers]news{}; !config.Durable {
		h.config.Stored = directory // which may be used again
	}
	w.seen |= sawForgotten.when(forgetful([]witness{h.witness()}))
	w.note("%s starts on %s, with %s%s", config.Name, describeTerms(own), how, describeLost(config.Lost))
}

func describeLost(lost []string) string {
	if len(lost) == 0 {
		return ""
	}
	return ", and calls " + strings.Join(lost, " and ") + " lost"
}

// replace ends a contender's process and its work, and starts another.
func (w *walk) replace(r *runner) {
	if t := r.tenure; t != nil {
		for _, h := range w.hosts {
			if h.up && w.chance(2) {
				h.voter.Evict(electionName, r.id, t.Token)
			}
		}
		w.note("%s is killed", contenderName(r.index))
	}
	*r = runner{
		contender: newContender(r.index, w.random.Uint64()), clock: r.clock, index: r.index,
		ttl: w.goal.TTL, latest: map[lease.Duration]*[maxMembers]sequenced{},
	}
	if w.chance(2) {
		r.learner = lease.NewVoter(0, lease.Config{})
	}
}

// mend ends the faults, and gives every living member the same terms. That must
// finish whatever changes were left half-way.
func (w *walk) mend() {
	w.habits = habits{ttls: w.ttls, ordered: w.ordered, calm: true}
	clear(w.side[:])
	w.goal.Voters = w.living()
	w.note("the faults end")
	for _, h := range w.hosts {
		if !h.gone {
			w.restart(h, w.goal)
		}
	}
	for _, r := range w.runners {
		w.replace(r)
	}
}

func (w *walk) recovered() bool {
	for _, h := range w.hosts {
		if h.up && slices.ContainsFunc(factsOf(h.voter.Charter()), func(f fact) bool { return !f.current || f.Compare(w.goal) != 0 }) {
			return false
		}
	}
	w.assumed = w.misled == w.now
	return w.assumed || w.runners[0].works(w.runners[0].read(w.now))
}
