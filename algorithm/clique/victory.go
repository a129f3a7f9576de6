package clique

import (
	"slices"

	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// The messages that the bully algorithm and its three variants share.
type (
	// Election asks whether a process is alive.
	Election struct {
		Round Round `json:",omitempty"`
	}
	// OK answers that it is. Leading says that its Victory has already gone out,
	// which is news only to a process that was down at the time, or that lost it.
	// An OK also answers any message of a past round, to bring its sender up to date.
	OK struct {
		Leading bool
		Round   Round `json:",omitempty"`
	}
	// Victory says that its sender leads.
	Victory struct {
		election.Announcement
		Round Round `json:",omitempty"`
	}
)

// stage is how far a process of the bully family has got in its round.
type stage uint8

const (
	idle      stage = iota
	probing         // awaiting the Victory of an entry in the succession list
	asking          // awaiting OKs
	expecting       // awaiting the Victory of a process that sent one
	following
	leading
)

func (s stage) String() string {
	return [...]string{"idle", "probing", "asking", "expecting", "following", "leading"}[s]
}

// contender is the part that the bully family shares: how an election ends, and
// how the next begins.
type contender struct {
	roster
	initiator bool
	stage     stage
	round     Round
	leader    election.ID   // while following
	favoured  []election.ID // those who come before all others, best first
}

// A campaign is how one of the family starts its part in an election.
type campaign func(election.Env)

func newContender(info election.Info) contender {
	return contender{roster: newRoster(info), initiator: info.Initiator}
}

// notice gives up the leader, and starts unless it has already. It opens a new
// round only if its own is over, so those who notice together meet in one round.
func (c *contender) notice(env election.Env, start campaign) {
	env.Decide(election.None)
	if c.stage >= following {
		c.enter(c.round + 1)
	}
	if c.stage == idle {
		start(env)
	}
}

func (c *contender) enter(round Round) { c.round, c.stage, c.leader = round, idle, election.None }

// join reports whether a message's round is the current one, after moving up to
// it if need be. A process that led, or was trying to find a leader, starts again.
func (c *contender) join(env election.Env, round Round, start campaign) bool {
	if round > c.round {
		active := c.stage != idle && c.stage != following
		if c.enter(round); active {
			start(env)
		}
	}
	return round == c.round
}

// lead tells everyone else, once in a round.
func (c *contender) lead(env election.Env) {
	if c.stage != leading {
		c.stage, c.leader = leading, election.None
		env.StopTimer(silence)
		env.Decide(c.id)
		spread.Send(env, int(c.ports()), election.NoPort, Victory{Round: c.round})
	}
}

// hearVictory follows its sender, as a rule. But a process that recovers can
// cross with a worse one that has just won, and then the better must prevail.
func (c *contender) hearVictory(env election.Env, from election.Port, m Victory, start campaign) {
	if m.Round < c.round {
		c.answer(env, from)
		return
	}
	if m.Round > c.round {
		c.enter(m.Round)
	}
	if c.follow(env, from); c.stage == idle || c.stage == leading {
		c.enter(c.round + 1)
		start(env)
	}
}

// follow accepts the process behind a port as the leader, unless this process or
// its leader in this round is better.
func (c *contender) follow(env election.Env, port election.Port) {
	claimant, rival := c.peer(port), c.id
	if c.stage == following {
		rival = c.leader
	}
	if c.outranks(claimant, rival) {
		c.stage, c.leader = following, claimant
		env.StopTimer(silence)
		env.Decide(claimant)
	}
}

func (c *contender) outranks(a, b election.ID) bool {
	if i := slices.IndexFunc(c.favoured, func(id election.ID) bool { return id == a || id == b }); i >= 0 {
		return c.favoured[i] != b
	}
	return a > b
}

// answer says that this process is alive.
func (c *contender) answer(env election.Env, to election.Port) {
	if c.round == 0 && c.stage != leading {
		env.Send(to, OK{}) // the commonest message, which as a constant needs no allocation
	} else {
		env.Send(to, OK{c.stage == leading, c.round})
	}
}

func (c *contender) View() election.View { return election.View{Role: c.stage.String()} }
