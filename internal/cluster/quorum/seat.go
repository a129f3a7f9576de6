package quorum

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/status"
)

// seat is the node's [driver.RankedSeat] in one election.
type seat struct {
	node      *Node
	name      string
	settings  driver.Settings
	nominator *election.Algorithm
	host      driver.Host
	won       chan *driver.Lease

	// Under the node's mutex:
	waiting bool          // Acquire is waiting on won
	held    *driver.Lease // won and not yet released
}

// Join is JoinRanked with no preference.
func (n *Node) Join(name string, settings driver.Settings, host driver.Host) (driver.Seat, error) {
	return n.JoinRanked(name, settings, driver.Rank{}, host)
}

// JoinRanked takes part in an election beyond voting.
func (n *Node) JoinRanked(name string, settings driver.Settings, rank driver.Rank, host driver.Host) (driver.RankedSeat, error) {
	defer n.stir()
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if !n.member.Join(name, protocol.Settings{
		TTL: protocol.Duration(settings.TTL), Priority: rank.Priority, Nominator: rank.Nominator,
		Preempt: rank.Preempt, PreemptIn: protocol.Duration(rank.PreemptIn),
	}) {
		return nil, fmt.Errorf("%w: a cluster carries at most %d elections", driver.ErrConfig, protocol.MaxElections)
	}
	s := &seat{node: n, name: name, settings: settings, nominator: rank.Nominator, host: host, won: make(chan *driver.Lease, 1)}
	n.seats[name] = s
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
		n.member.Campaign(s.name, true)
	})
	select {
	case held := <-s.won:
		return held, nil
	case <-ctx.Done():
	}
	n.update(func(now protocol.Time) {
		s.waiting = false
		n.member.Campaign(s.name, false)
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
	s.held = nil
	s.node.member.Campaign(s.name, false)
	s.node.member.Release(now, s.name, resigned)
}

// handle passes the member's news on to the lease. It needs the node's mutex.
func (s *seat) handle(now protocol.Time, event protocol.Event) {
	n := s.node
	switch current := s.held != nil && s.held.Grant().Token == uint64(event.Tenure.Token); {
	case event.Kind == protocol.Elected && !s.waiting:
		s.release(now, false)
		n.stir()
	case event.Kind == protocol.Elected:
		s.held = driver.NewLease(s.settings, driver.Grant{
			Token: uint64(event.Tenure.Token), Sent: time.Duration(event.Sent), ChosenBy: event.Name,
			Shared: n.config.Mode == ModeAvailable, Ticket: ticket(s.name, event.Tenure),
		})
		s.waiting = false
		s.won <- s.held
	case !current:
	case event.Kind == protocol.Renewed && !s.held.ExtendAt(time.Duration(now), time.Duration(event.Sent)):
		n.member.Abandon(s.name)
		n.stir()
	case event.Kind == protocol.Lapsed:
		s.held.Lose()
	case event.Kind == protocol.Outranked:
		n.member.Appoint(now, s.name, event.Name)
		s.held.Stop(fmt.Errorf("%w: pre-empted by %s", driver.ErrResigned, event.Name))
	}
}

func (s *seat) SetPriority(priority int) {
	s.node.update(func(protocol.Time) { s.node.member.SetPriority(s.name, priority) })
}

func (s *seat) SetHealthy(healthy bool) {
	s.node.update(func(protocol.Time) { s.node.member.SetHealthy(s.name, healthy) })
}

func (s *seat) Appoint(heir string) (err error) {
	s.node.update(func(now protocol.Time) {
		if !s.node.member.Appoint(now, s.name, heir) {
			err = fmt.Errorf("%s cannot take over: %s", heir, whyNotHeir(s.node.member.Describe(now, s.name), heir))
		}
	})
	return err
}

func (s *seat) Report() status.Report { return s.node.report(s.name) }

// Leave stops the news of the election. The member goes on voting in it.
func (s *seat) Leave() error {
	s.node.update(func(protocol.Time) {
		s.node.member.SetHealthy(s.name, true)
		delete(s.node.seats, s.name)
	})
	return nil
}
