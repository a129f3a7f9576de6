package quorum

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/status"
)

// seat is the node's [driver.RankedSeat] in one election, and the member's [protocol.Watcher].
type seat struct {
	node      *Node
	name      string
	settings  driver.Settings
	nominator *election.Algorithm
	host      driver.Host
	won       chan *driver.Lease
	claiming  chan struct{} // held by the one Claim that may run

	// Under the node's mutex:
	tenant
	core    *protocol.Seat
	waiting bool        // Acquire is waiting on won
	tick    lease.Token // the last that this lease asked for
	outcome chan bool   // of that claim, until a caller has had it
}

var errFull = fmt.Errorf("%w: a member takes part in at most %d elections at once", driver.ErrConfig, protocol.MaxElections)

// Join is JoinRanked with no preference.
func (n *Node) Join(name string, settings driver.Settings, host driver.Host) (driver.Seat, error) {
	return n.JoinRanked(name, settings, driver.Rank{}, host)
}

// JoinRanked takes part in an election beyond voting.
func (n *Node) JoinRanked(name string, settings driver.Settings, rank driver.Rank, host driver.Host) (driver.RankedSeat, error) {
	s := &seat{
		node: n, name: name, settings: settings, nominator: rank.Nominator, host: host,
		won: make(chan *driver.Lease, 1), claiming: make(chan struct{}, 1),
	}
	n.update(func(protocol.Time) {
		if s.core = n.member.Join(name, protocol.Settings{
			TTL: protocol.Duration(settings.TTL), Address: settings.Advertise, Priority: rank.Priority, Nominator: rank.Nominator,
			Preempt: rank.Preempt, PreemptIn: protocol.Duration(rank.PreemptIn),
		}, s); s.core != nil {
			n.seats[name] = s
		}
	})
	if s.core == nil {
		return nil, errFull
	}
	return s, nil
}

// Check refuses a TTL or a nominator that the node cannot use.
func (n *Node) Check(settings driver.Settings, rank driver.Rank) error {
	switch ttl, nominator := settings.TTL, rank.Nominator; {
	case ttl > n.config.MaxTTL:
		return fmt.Errorf("its TTL of %v is above the node's maximum of %v", ttl, n.config.MaxTTL)
	case nominator == nil:
	case nominator.Name == "" || nominator.New == nil || len(nominator.Messages) == 0:
		return errors.New("a nominator needs a Name, New and Messages")
	case nominator.Model.Network != election.Complete || nominator.Model.Timing != election.BoundedDelay:
		return fmt.Errorf("%s cannot nominate: that takes an algorithm for complete graphs that uses timeouts to survive crashes", nominator.Name)
	case nominator.Model.Draws:
		return fmt.Errorf("%s cannot nominate: it chooses at random, and a nominator must choose the best member that is eligible", nominator.Name)
	case len(n.config.Join) > 0:
		return fmt.Errorf("%s cannot nominate here: it needs a link to every candidate, and a member that joins links only with the voters", nominator.Name)
	}
	return nil
}

func (s *seat) Acquire(ctx context.Context) (*driver.Lease, error) {
	n := s.node
	if n.config.Witness {
		return nil, fmt.Errorf("%w: a witness cannot lead", driver.ErrConfig)
	}
	n.update(func(protocol.Time) {
		s.waiting = true
		s.core.Campaign(true)
	})
	select {
	case held := <-s.won:
		return held, nil
	case <-ctx.Done():
	}
	n.update(func(now protocol.Time) {
		s.waiting = false
		s.core.Campaign(false)
		select {
		case <-s.won: // it came too late to be used
			s.release(now, false)
		default:
		}
	})
	return nil, ctx.Err()
}

func (s *seat) Release(held *driver.Lease) {
	s.node.update(func(now protocol.Time) { s.release(now, errors.Is(held.Cause(), driver.ErrResigned)) })
}

func (s *seat) release(now protocol.Time, resigned bool) {
	s.held, s.outcome = nil, nil
	s.core.Campaign(false)
	s.core.Release(now, resigned)
}

func (s *seat) Leave() error {
	s.node.update(func(now protocol.Time) {
		s.core.Leave(now)
		delete(s.node.seats, s.name)
	})
	return nil
}

func (s *seat) SetPriority(priority int) {
	s.node.update(func(protocol.Time) { s.core.SetPriority(priority) })
}

func (s *seat) SetHealthy(healthy bool) {
	s.node.update(func(protocol.Time) { s.core.SetHealthy(healthy) })
}

func (s *seat) Appoint(heir string) (err error) {
	s.node.update(func(now protocol.Time) {
		if !s.core.Appoint(heir) {
			err = refuseHeir(s.node.member.Describe(now, s.name), heir)
		}
	})
	return err
}

func (s *seat) Claim(ctx context.Context, held *driver.Lease, at time.Time) error {
	select {
	case s.claiming <- struct{}{}:
		defer func() { <-s.claiming }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var outcome chan bool
	refusal, tick := driver.ErrLost, micros(at)
	s.node.update(func(now protocol.Time) {
		switch {
		case s.held != held || held.Remaining() == 0:
		case s.outcome != nil && s.tick == tick: // an earlier call stopped waiting, and may yet have won
			outcome = s.outcome
		case s.core.Claim(now, tick):
			s.tick, s.outcome = tick, make(chan bool, 1)
			outcome = s.outcome
		case s.core.Leads(now):
			refusal = driver.ErrClaimed
		}
	})
	if outcome == nil {
		return refusal
	}
	select {
	case won := <-outcome:
		if s.node.update(func(protocol.Time) { s.outcome = nil }); !won {
			return driver.ErrClaimed
		}
		return nil
	case <-held.Lost():
		return driver.ErrLost
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *seat) Report() status.Report { return s.node.report(s.name) }

func (s *seat) Elected(win protocol.Win) bool {
	if !s.waiting {
		return false
	}
	s.begin(s.node, s.name, s.settings, win)
	s.waiting = false
	s.won <- s.held
	return true
}

func (s *seat) Lapsed()          { s.held.Lose() }
func (s *seat) Claimed(won bool) { s.outcome <- won }

func (s *seat) See(leader protocol.Leader) {
	s.node.call(func() { s.host.See(view(leader)) })
}

func (s *seat) Resign(heir string) {
	s.node.call(func() { _, _ = s.host.Resign(heir, 0) }) // whoever asked is watching for the handover
}
