package leasecheck

import (
	"fmt"
	"strings"

	"github.com/hustings/hustings/internal/cluster/lease"
)

const (
	// tick is the step of time. It is long enough on the lease's clocks for the
	// margin against drift to be a small part of it.
	tick lease.Duration = 100

	maxMembers   = 5
	electionName = "e"
)

// terms returns the terms for some voters, such as "abc", and a TTL in ticks.
func terms(voters string, ticks lease.Duration) lease.Terms {
	return lease.Terms{Voters: strings.Split(voters, ""), TTL: ticks * tick}
}

func describeTerms(t lease.Terms) string {
	return fmt.Sprintf("%s at a TTL of %d", strings.Join(t.Voters, ""), t.TTL/tick)
}

func describeCharter(charter lease.Charter) string {
	var all []string
	for _, f := range factsOf(charter) {
		all = append(all, fmt.Sprintf("%s (generation %d)", describeTerms(f.Terms), f.generation))
	}
	return strings.Join(all, " and ")
}

func memberName(place int) string    { return string(rune('a' + place)) }
func contenderName(index int) string { return string(rune('A' + index)) }

// member is a real voter and its disk.
type member struct {
	voter   *lease.Voter
	id      lease.Identity
	started lease.Time
	disk    lease.State
	writing *lease.State
	past    past
}

// start replaces the member's process.
func (m *member) start(now lease.Time, config lease.Config) {
	*m = member{voter: lease.NewVoter(now, config), id: config.Identity, started: now, disk: config.Stored, past: m.past}
	m.past = m.past.with(past{factsOf(config.Stored.Honours), config.Own.TTL})
}

func (m *member) witness() witness {
	return witness{lease.Peer{Identity: m.id, Stance: m.voter.Stance()}, m.past}
}

// advance lets the member act on the time and on whom it hears. It reports false
// if that takes the run outside what the lease assumes.
func (m *member) advance(now lease.Time, wall lease.Token, heard []witness) (shows sighting, assumed bool) {
	before := m.witness()
	before.Stance = &lease.Stance{Honours: m.voter.Charter()}
	present, peers := append([]witness{before}, heard...), make([]lease.Peer, len(heard))
	for i, w := range heard {
		peers[i] = w.Peer
	}
	waiting := m.voter.Stance().Waiting()
	m.voter.Advance(now, wall, peers)
	shows = sawWaited.when(waiting && !m.voter.Stance().Waiting())
	if charter := m.voter.Charter(); !charter.Equal(before.Honours) {
		shows |= novelty(charter, present)
	}
	m.past = m.past.with(past{honoured: factsOf(m.voter.Stance().Honours)})
	return shows, shows&sawRetired == 0 || !forgetful(present)
}

func (m *member) beginWrite() bool {
	state, ok := m.voter.BeginWrite()
	if ok {
		m.writing = &state
	}
	return ok
}

// endWrite ends the write under way. One that is reported to fail may land all the same.
func (m *member) endWrite(lands, reported bool) {
	if lands {
		m.disk = *m.writing
	}
	m.writing = nil
	m.voter.EndWrite(reported)
}

// answer is a voter's answer, with all that travels beside it.
type answer struct {
	lease.Answer
	from   witness
	uptime lease.Duration
}

// vote delivers a request. There is no answer to send if its epoch is zero.
func (m *member) vote(now lease.Time, wall lease.Token, holder lease.Identity, request lease.Request) (answer, sighting) {
	m.voter.Expire(now)
	had := m.voter.Grant(electionName) != lease.Grant{}
	a, verdict := m.voter.Vote(now, wall, holder, request)
	shows := sawLate.when(verdict == lease.Late) | sawReleased.when(had && m.voter.Grant(electionName) == lease.Grant{})
	for _, reply := range a.Replies {
		shows |= sawUnstored.when(reply.Verdict == lease.Unstored) | sawTickRefused.when(reply.Verdict == lease.Claimed)
	}
	if len(a.Replies) > 0 {
		shows |= sawRegranted.when(!had && request.Asks[0].Verb == lease.Renew && a.Replies[0].Verdict == lease.Granted)
	}
	return answer{a, m.witness(), now.Sub(m.started)}, shows
}

// contender is a real holder, in one election.
type contender struct {
	id      lease.Identity
	holder  *lease.Holder
	tenure  *lease.Tenure // until it is released
	honours lease.Charter
	heard   [maxMembers]witness // in the latest answers
}

func newContender(index int, incarnation uint64) contender {
	return contender{id: contenderIdentity(index, incarnation), holder: lease.NewHolder()}
}

// contenderIdentity gives all one name. That is the harder case, and covers a
// member whose old process lives on.
func contenderIdentity(index int, incarnation uint64) lease.Identity {
	return lease.Identity{Name: "contender", Incarnation: incarnation<<8 | uint64(index)}
}

// works reports whether the tenure's work may be running. Work may ignore all
// but its deadline, until the contender has seen it end and has released.
func (c *contender) works(now lease.Time) bool { return c.tenure != nil && now < c.tenure.Deadline() }

func (c *contender) release() {
	c.holder.Release(c.tenure)
	c.tenure = nil
}

func (c *contender) request(now lease.Time, place int, ttl lease.Duration) lease.Request {
	return c.holder.Request(now, place, ttl, []string{electionName})
}

// progress is what a contender has just achieved.
type progress struct {
	shows   sighting
	token   lease.Token // of the tenure, if its lease was won or extended
	claimed bool
}

// act has the contender win, extend and claim what it can, unless its voters
// are ones that the lease assumes never to make a quorum.
func (c *contender) act(now lease.Time, world knowledge) (p progress) {
	t := c.tenure
	if t == nil {
		return p
	}
	if world.misleads(c, t.Granted()&c.holder.Backers(now, t.TTL)) {
		return progress{shows: sawAssumed}
	}
	if led := t.Deadline() != 0; c.holder.Extend(now, t) {
		p = progress{shows: sawWon.when(!led) | sawExtended.when(led), token: t.Token}
		for place := range t.Granted().All() {
			for _, line := range c.heard[place].Honours {
				p.shows |= sawJoint.when(len(line.Next) > 0) | sawHeir.when(!led && line.Generation > 1)
			}
		}
	}
	p.claimed = c.holder.Settle(now, t) == lease.Recorded
	p.shows |= sawClaimed.when(p.claimed)
	return p
}

// ledger is what the promises remember of a run.
type ledger struct {
	tenure int // which led last, from 1
	token  lease.Token
	tick   lease.Token

	tenures int // how many have led
}

// enter records what a tenure has achieved, and returns the promise that this breaks, if any.
func (l *ledger) enter(tenure int, p progress, tick lease.Token) (shows sighting, broken Property) {
	if p.token != 0 && tenure != l.tenure {
		if p.token <= l.token {
			broken = P2
		}
		shows, l.tenure, l.token = sawHandedOver.when(l.tenure != 0), tenure, p.token
		l.tenures++
	}
	if p.claimed {
		if tick <= l.tick {
			broken = P3
		}
		l.tick = tick
	}
	return shows, broken
}
