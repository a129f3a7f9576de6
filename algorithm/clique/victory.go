package clique

import (
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// The messages that the bully algorithm and its three variants share.
type (
	// Election asks whether a process is alive.
	Election struct{}
	// OK answers that it is. Leading says that its Victory has already gone out,
	// which is news only to a process that was down at the time, or that lost it.
	OK struct{ Leading bool }
	// Victory says that its sender leads.
	Victory struct{ election.Announcement }
)

// stage is how far a process of the bully family has got.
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

// contender is the part that the bully family shares: how an election ends.
type contender struct {
	roster
	initiator bool
	stage     stage
}

func newContender(info election.Info) contender {
	return contender{roster: newRoster(info), initiator: info.Initiator}
}

// lead tells everyone else, once.
func (c *contender) lead(env election.Env) {
	if c.stage != leading {
		c.stage = leading
		env.StopTimer(silence)
		env.Decide(c.id)
		spread.Send(env, int(c.ports()), election.NoPort, Victory{})
	}
}

// follow accepts the process behind a port as the leader.
func (c *contender) follow(env election.Env, leader election.Port) {
	c.stage = following
	env.StopTimer(silence)
	env.Decide(c.peer(leader))
}

// answer says that this process is alive.
func (c *contender) answer(env election.Env, to election.Port) {
	env.Send(to, OK{Leading: c.stage == leading})
}

// running reports whether it has begun an election that has yet to end.
func (c *contender) running() bool { return idle < c.stage && c.stage < following }

func (c *contender) View() election.View { return election.View{Role: c.stage.String()} }
