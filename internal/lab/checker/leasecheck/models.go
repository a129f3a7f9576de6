package leasecheck

import "github.com/hustings/hustings/internal/cluster/lease"

// model is a small cluster, and what may happen to it. One model with every
// freedom would be too large to search, so each has only a few.
type model struct {
	name string
	must sighting // what must happen in some run

	founded     lease.Terms     // honoured at the start
	blank       string          // members that honour nothing at the start
	settings    [][]lease.Terms // by member: its own terms at the start, and then any others that it may be given
	restarts    int             // in all, or zero for no bound
	directories []string        // that a member may restart with
	steady      string          // members that never restart, and lose no message
	lost        string          // members that may be lost for good, at most two
	gossip      bool            // any member may hear any set of the others
	slowDisks   bool            // a write is a step of its own, and may fail
	tidying     bool            // a voter may drop an idle record
	clocks      clocks

	tenures   int
	ttls      []lease.Duration // of a tenure
	longest   lease.Duration
	anyTokens bool        // tokens compare in every way, and P2 is judged; otherwise they rise
	ticks     lease.Token // how many there are to claim
	// followed is how many contenders are followed message by message. Any other
	// wins in one step, which is all that a challenger needs, and never extends.
	followed int
	reach    [Contenders]string // the voters that each contender talks to, if not all
	late     int                // how many messages may be held up at once
	givingUp bool
}

// clocks says what the wall clocks do.
type clocks uint8

const (
	sane clocks = iota // they agree, and never step back
	wild               // they read whatever is worst, so P2 and P3 need kept directories
)

// What a member may restart with.
const (
	kept     = "its directory"
	emptied  = "an empty directory"
	restored = "a restored directory"
)

// highToken is above every reading of a sane wall clock, and every tick.
const highToken lease.Token = 20

func models(bounds Bounds) []*model {
	all := append(leaseModels(bounds), termsModels(bounds)...)
	for _, m := range all {
		for _, choices := range m.settings {
			for _, own := range choices {
				m.longest = max(m.longest, own.TTL)
			}
		}
		m.must |= sawWon | sawHandedOver
	}
	return all
}

func (m *model) names() string { return "abcde"[:len(m.settings)] }

// leaseModels have fixed terms, and follow every message.
func leaseModels(bounds Bounds) []*model {
	// Two quorums meet in some voter, so most models have only the one that both need.
	on := func(voters string, ttl lease.Duration, m model) *model {
		m.founded, m.ttls = terms(voters, ttl), []lease.Duration{ttl * tick}
		for range voters {
			m.settings = append(m.settings, []lease.Terms{m.founded})
		}
		m.followed = max(m.followed, 1)
		return &m
	}
	return []*model{
		on("a", bounds.TTL, model{
			name: "late messages", must: sawExtended | sawLapsed | sawWaited | sawReleased | sawNewEpoch | sawLate,
			directories: []string{restored}, tenures: bounds.Tenures, late: bounds.Requests - 1,
		}),
		on("a", 2, model{
			name: "tokens by the clock", must: sawWaited,
			directories: []string{restored}, tidying: true, tenures: bounds.Tenures, anyTokens: true, late: 1, givingUp: true,
		}),
		on("a", 1, model{
			name: "tokens and claims by the disk", must: sawWaited | sawUnstored | sawClaimed | sawTickRefused,
			directories: []string{kept}, slowDisks: true, tidying: true, clocks: wild, tenures: bounds.Tenures, anyTokens: true, ticks: 1, followed: 2,
		}),
		on("a", 1, model{
			name: "claims by the clock", must: sawClaimed | sawTickRefused,
			directories: []string{restored}, tidying: true, tenures: bounds.Tenures, ticks: 2,
		}),
		on("a", 1, model{
			name: "two slow contenders", must: sawReleased,
			directories: []string{restored}, tenures: bounds.Tenures, anyTokens: true, followed: 2,
		}),
		on("abc", 2, model{
			name: "three voters", must: sawRegranted | sawNewEpoch,
			directories: []string{restored}, steady: "ac", tenures: bounds.Tenures, reach: [...]string{1: "bc"},
		}),
	}
}

// termsModels have an operator, who may stop or go back at any point.
func termsModels(bounds Bounds) []*model {
	const changed = sawAdded | sawJoint | sawRetired | sawHeir
	change := func(m model) *model {
		m.gossip, m.tenures, m.restarts = true, 2, m.restarts+bounds.Restarts
		if m.ttls == nil {
			m.ttls = []lease.Duration{tick}
		}
		if m.clocks == wild {
			m.directories, m.ticks = []string{kept}, 1
		}
		return &m
	}
	choices := func(all ...lease.Terms) []lease.Terms { return all }
	a, b, ab, abc, abd := terms("a", 1), terms("b", 1), terms("ab", 1), terms("abc", 1), terms("abd", 1)
	long, every := terms("abc", 2), []string{kept, emptied, restored}
	both := []lease.Duration{tick, 2 * tick}
	growing := [][]lease.Terms{choices(abc, a), choices(abc), choices(abc)}
	return []*model{
		change(model{
			name: "replacing a voter", must: changed | sawForgotten,
			founded: abc, settings: [][]lease.Terms{choices(abd), choices(abd, abc), choices(abc), choices(abd)}, steady: "acd", directories: every,
		}),
		change(model{
			name: "one voter to three", must: changed | sawFounded | sawAssumed,
			founded: a, blank: "bc", settings: growing, directories: []string{kept},
		}),
		change(model{
			name: "inheriting by the clock", must: changed | sawForgotten,
			founded: a, settings: growing, directories: every, anyTokens: true,
		}),
		change(model{
			name: "inheriting by the disk", must: changed | sawClaimed | sawTickRefused,
			founded: a, settings: growing, clocks: wild, anyTokens: true,
		}),
		change(model{
			name: "a longer TTL", must: changed | sawForgotten,
			founded: abc, settings: [][]lease.Terms{choices(long), choices(abc, long), choices(long)}, steady: "ac", directories: every, ttls: both,
		}),
		change(model{
			name: "a longer TTL, undone", must: changed | sawForgotten,
			founded: abc, settings: [][]lease.Terms{choices(long), choices(long, abc), choices(abc)}, steady: "ac", directories: every, ttls: both,
		}),
		change(model{
			name: "a shorter TTL", must: changed | sawForgotten,
			founded: long, settings: [][]lease.Terms{choices(abc), choices(long, abc), choices(long, abc)}, directories: every, ttls: both,
		}),
		change(model{
			name: "a lost voter", must: changed | sawLost,
			founded: abc, settings: [][]lease.Terms{choices(abc, a, ab), choices(abc, b, ab), choices(abc)}, lost: "c",
			directories: []string{kept}, restarts: 1,
		}),
		change(model{
			name: "a lost majority", must: sawRetired | sawHeir | sawLost,
			founded: long, settings: [][]lease.Terms{choices(long, a), choices(long), choices(long)}, lost: "bc",
			directories: every, restarts: 1, anyTokens: true, ttls: both,
		}),
		change(model{
			name: "a lost list", must: sawRetired | sawHeir | sawLost,
			founded: terms("b", 2), settings: [][]lease.Terms{choices(ab, a), choices(terms("b", 2))}, lost: "b", steady: "b",
			directories: []string{kept}, ttls: both,
		}),
		change(model{
			name: "rival changes", must: changed,
			founded: ab, settings: [][]lease.Terms{choices(a, ab), choices(b, ab)}, restarts: 1, clocks: wild, anyTokens: true,
		}),
		change(model{
			name: "a first start with a mistaken list", must: sawFounded | changed,
			blank: "abc", settings: [][]lease.Terms{choices(abd, abc), choices(abc), choices(abc)}, directories: []string{kept},
		}),
	}
}
