package clique

import (
	"fmt"
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// Invitation lets leaders coexist, and merges their groups. Everyone begins as the
// leader of a group of one. An initiator, or a leader that has gained a member,
// invites the outsiders one at a time. Whenever two leaders learn of each other,
// the lower joins the higher, and brings its group along.
//
// Decisions are revised as groups merge, so the result holds only once all is
// quiet. In return, a timeout that is too short costs nothing but messages.
// It takes at most 5N(N−1)/2. A new round dissolves every group.
//
// Garcia-Molina (1982), where either leader may win a merger.
func Invitation() election.Algorithm {
	revising := model()
	revising.Revises = true
	return election.Algorithm{
		Name:   "invitation",
		Idea:   "Everyone starts as the leader of a group of one. Leaders invite outsiders, and groups merge under the higher id until one is left.",
		Origin: "Garcia-Molina 1982",
		New: func(info election.Info) election.Process {
			return &invitation{roster: newRoster(info), initiator: info.Initiator, leader: info.ID, awaited: election.NoPort}
		},
		Messages: []election.Message{Invite{}, Refer{}, Join{}, Ready{}},
		Model:    revising,
		Winner:   largestLive(),
		MessageBound: election.Bound{Formula: "5N(N−1)/2", Of: func(in election.Instance) int64 {
			n := formula.N(in)
			return 5 * n * (n - 1) / 2
		}},
		// The highest inviting leader meets a higher one within N−1 timeouts, and
		// that can happen N times.
		TimeBound: election.Bound{Formula: "3N²", Of: func(in election.Instance) int64 {
			return formula.Product(3, formula.N(in), formula.N(in))
		}},
	}
}

type (
	// Invite asks a process to join the sender's group.
	Invite struct {
		Round Round `json:",omitempty"`
	}
	// Refer declines, and names the sender's leader.
	Refer struct {
		Leader election.ID
		Round  Round `json:",omitempty"`
	}
	// Join brings a whole group to a higher leader.
	Join struct {
		Members []election.ID
		Round   Round `json:",omitempty"`
	}
	// Ready tells a newcomer that the sender now leads it.
	Ready struct {
		election.Announcement
		Round Round `json:",omitempty"`
	}
)

// standing is what another process is to a leader.
type standing uint8

const (
	uninvited standing = iota
	invited
	joined
)

func (s standing) String() string { return [...]string{"uninvited", "invited", "joined"}[s] }

type invitation struct {
	roster
	initiator bool
	round     Round
	leader    election.ID   // never falls within a round
	others    []standing    // by port; empty unless it leads and has begun inviting
	awaited   election.Port // whose answer to an Invite
}

func (p *invitation) Start(env election.Env) {
	env.Decide(p.id)
	if p.initiator {
		p.begin(env)
	}
}

func (p *invitation) Notice(env election.Env) {
	p.secede(env, p.round+1)
	p.begin(env)
}

// secede enters a round as the leader of a group of one.
func (p *invitation) secede(env election.Env, round Round) {
	p.round, p.leader, p.others, p.awaited = round, p.id, nil, election.NoPort
	env.StopTimer(silence)
	env.Decide(p.id)
}

func (p *invitation) begin(env election.Env) {
	p.others = make([]standing, p.ports())
	p.invite(env, election.NoPort)
}

// join reports whether a message's round is the current one, after moving up to it if need be.
func (p *invitation) join(env election.Env, round Round) bool {
	if round > p.round {
		p.secede(env, round)
	}
	return round == p.round
}

// invite sends the next invitation: to the preferred port, if that is uninvited.
func (p *invitation) invite(env election.Env, preferred election.Port) {
	p.awaited = preferred
	if preferred == election.NoPort || p.others[preferred] != uninvited {
		p.awaited = election.Port(slices.Index(p.others, uninvited))
	}
	if p.awaited == election.NoPort {
		env.StopTimer(silence)
		return
	}
	p.others[p.awaited] = invited
	env.Send(p.awaited, Invite{p.round})
	p.await(env)
}

func (p *invitation) Timeout(env election.Env, _ election.Timer) { p.invite(env, election.NoPort) }

func (p *invitation) leads() bool { return p.leader == p.id }

func (p *invitation) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Invite:
		if p.join(env, m.Round) && p.leads() && p.peer(from) > p.id {
			p.follow(env, from)
		} else {
			env.Send(from, Refer{p.leader, p.round})
		}
	case Refer:
		if !p.join(env, m.Round) {
			break
		}
		if port := p.portTo(m.Leader); p.leads() && m.Leader > p.id && port != election.NoPort {
			p.follow(env, port)
		} else if from == p.awaited {
			p.invite(env, port)
		}
	case Join:
		if current := p.join(env, m.Round); current && p.leads() {
			p.admit(env, from, m.Members)
		} else if current {
			env.Send(p.portTo(p.leader), message)
		}
	case Ready:
		if p.join(env, m.Round) && p.peer(from) > p.leader {
			p.adopt(env, from)
		}
	}
	// In a later round every leader invites, as whoever opened it may not live to.
	if p.round > 0 && p.leads() && len(p.others) == 0 {
		p.begin(env)
	}
}

// follow hands this leader's group to a higher one.
func (p *invitation) follow(env election.Env, leader election.Port) {
	group := []election.ID{p.id}
	for port, other := range p.others {
		if other == joined {
			group = append(group, p.peer(election.Port(port)))
		}
	}
	p.adopt(env, leader)
	env.Send(leader, Join{group, p.round})
}

func (p *invitation) adopt(env election.Env, leader election.Port) {
	p.leader, p.others, p.awaited = p.peer(leader), nil, election.NoPort
	env.StopTimer(silence)
	env.Decide(p.leader)
}

func (p *invitation) admit(env election.Env, from election.Port, group []election.ID) {
	first := len(p.others) == 0
	if first {
		p.others = make([]standing, p.ports())
	}
	for _, id := range group {
		if port := p.portTo(id); port != election.NoPort && p.others[port] != joined {
			p.others[port] = joined
			env.Send(port, Ready{Round: p.round})
		}
	}
	if first || from == p.awaited {
		p.invite(env, election.NoPort)
	}
}

func (p *invitation) View() election.View {
	view := election.View{Role: "leading", Group: fmt.Sprint(p.leader)}
	if p.leader != p.id {
		view.Role, view.Tree = "following", []election.Port{p.portTo(p.leader)}
	} else if p.awaited != election.NoPort {
		view.Role = "inviting"
	}
	return view
}
