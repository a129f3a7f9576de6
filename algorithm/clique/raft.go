package clique

import (
	"fmt"
	"slices"

	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// Raft is the vote of the Raft protocol, without its log. A process that hears of
// no leader for a random time raises its term, and asks the others for their votes.
// Each has one vote in a term, and keeps both through a crash. A majority leads,
// until it hears of a higher term.
//
// Two majorities share a voter, so a term has at most one leader, however late the
// messages. Two may still believe at once that they lead, in different terms.
// Timeouts matter only for progress: their randomness ends split votes. Without a
// living majority, the terms rise for ever.
//
// A leader's heartbeats are cut down to the first, so that a run can go quiet. The
// host calls Notice where the later ones would have been missed.
//
// Ongaro and Ousterhout (2014).
func Raft() election.Algorithm {
	voting := model()
	voting.AllInitiate, voting.Revises, voting.Draws = true, true, true
	return election.Algorithm{
		Name:   "raft",
		Idea:   "A process whose random timeout fires raises its term and asks for votes. Each grants one vote a term, and a majority leads.",
		Origin: "Ongaro and Ousterhout 2014",
		New: func(info election.Info) election.Process {
			return &raft{roster: newRoster(info), delay: info.MaxDelay}
		},
		Messages:     []election.Message{RequestVote{}, Vote{}, Heartbeat{}},
		Model:        voting,
		Winner:       election.Winner{Rule: "any with a majority"},
		MessageBound: election.Bound{Formula: "O(N) on average"},
		TimeBound:    election.Bound{Formula: "O(1) on average"},
	}
}

type (
	// RequestVote says that its sender is a candidate in a term.
	RequestVote struct{ Term int }
	// Vote answers a RequestVote, or the Heartbeat of a past term.
	Vote struct {
		Term    int
		Granted bool
	}
	// Heartbeat says that its sender leads in a term.
	Heartbeat struct {
		election.Announcement
		Term int
	}
)

type role uint8

const (
	follower role = iota
	candidate
	leader
)

func (r role) String() string { return [...]string{"follower", "candidate", "leader"}[r] }

type raft struct {
	roster
	delay election.Duration // Δ

	term     int         // survives a crash
	votedFor election.ID // in this term; survives a crash
	role     role
	voters   []election.ID // while a candidate: who has voted for it, in ascending order
}

func (p *raft) Start(env election.Env) { p.wait(env) }

func (p *raft) Notice(env election.Env) { p.standDown(env) }

// wait sets the election timeout. It outlasts a RequestVote, a Vote and a
// Heartbeat, and its N values are so far apart that one candidate's RequestVote
// arrives before the next would stand.
func (p *raft) wait(env election.Env) {
	slot := election.Duration(election.Draw(env, max(len(p.members), 2)))
	env.SetTimer(silence, 3*p.delay+1+slot*(p.delay+1))
}

func (p *raft) standDown(env election.Env) {
	p.role, p.voters = follower, nil
	env.Decide(election.None)
	p.wait(env)
}

func (p *raft) Timeout(env election.Env, _ election.Timer) {
	p.term, p.votedFor, p.role, p.voters = p.term+1, p.id, candidate, nil
	spread.Send(env, int(p.ports()), election.NoPort, RequestVote{p.term})
	p.wait(env)
	p.count(env, p.id)
}

func (p *raft) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case RequestVote:
		p.learn(env, m.Term)
		granted := m.Term == p.term && p.votedFor == election.None
		if granted {
			p.votedFor = p.peer(from)
		}
		env.Send(from, Vote{p.term, granted})
	case Vote:
		p.learn(env, m.Term)
		if m.Granted && m.Term == p.term && p.role == candidate {
			p.count(env, p.peer(from))
		}
	case Heartbeat:
		if m.Term < p.term {
			env.Send(from, Vote{Term: p.term})
			return
		}
		p.learn(env, m.Term)
		p.role, p.voters = follower, nil
		env.StopTimer(silence)
		env.Decide(p.peer(from))
	}
}

// learn moves up to a higher term, in which this process has no vote cast and no leader.
func (p *raft) learn(env election.Env, term int) {
	if term > p.term {
		p.term, p.votedFor = term, election.None
		p.standDown(env)
	}
}

func (p *raft) count(env election.Env, voter election.ID) {
	if i, counted := slices.BinarySearch(p.voters, voter); !counted {
		p.voters = slices.Insert(p.voters, i, voter)
	}
	if len(p.voters) > len(p.members)/2 {
		p.role, p.voters = leader, nil
		env.StopTimer(silence)
		env.Decide(p.id)
		spread.Send(env, int(p.ports()), election.NoPort, Heartbeat{Term: p.term})
	}
}

func (p *raft) AfterCrash() election.Process {
	return &raft{roster: p.roster, delay: p.delay, term: p.term, votedFor: p.votedFor}
}

func (p *raft) ElectionTerm() int { return p.term }

func (p *raft) View() election.View {
	return election.View{Role: p.role.String(), Group: fmt.Sprint("term ", p.term)}
}
