package quorum

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lead"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/status"
)

// quorum is the embedded [lead.Arbiter] for one election.
type quorum struct {
	node     *Node
	name     string
	settings lead.Settings
	election *lead.Election
	won      chan *lead.Term

	// Under the node's mutex:
	waiting bool       // Acquire is waiting on won
	term    *lead.Term // won and not yet released
	problem error
}

// Join returns the node's part in an election. Only the first call for a name
// may have options.
func Join[Option ~func(*lead.Settings)](n *Node, name string, options []Option) (*lead.Election, error) {
	settings, err := lead.Resolve(n.config.TTL, options)
	if err != nil {
		return nil, err
	}
	if err := n.checkElection(name, settings); err != nil {
		return nil, fmt.Errorf("%w: election %q: %w", lead.ErrConfig, name, err)
	}
	q := &quorum{node: n, name: name, settings: settings, won: make(chan *lead.Term, 1), problem: settings.Unhealthy}
	q.election = lead.New(name, settings, q, n.config.Logger)

	defer n.stir()
	n.mutex.Lock()
	defer n.mutex.Unlock()
	switch joined := n.elections[name]; {
	case n.closing:
		return nil, lead.ErrClosed
	case joined != nil && len(options) > 0:
		return nil, fmt.Errorf("%w: election %q has been joined, so its options are fixed", lead.ErrConfig, name)
	case joined != nil:
		return joined.election, nil
	}
	if !n.member.Join(name, protocol.Settings{
		TTL: protocol.Duration(settings.TTL), Priority: settings.Priority, Nominator: settings.Nominator,
		Preempt: settings.Preempt, PreemptIn: protocol.Duration(settings.PreemptIn),
	}) {
		return nil, fmt.Errorf("%w: a cluster carries at most %d elections", lead.ErrConfig, protocol.MaxElections)
	}
	n.member.SetHealthy(name, settings.Unhealthy == nil)
	n.elections[name] = q
	return q.election, nil
}

func (n *Node) checkElection(name string, settings lead.Settings) error {
	switch nominator := settings.Nominator; {
	case settings.TTL > n.config.MaxTTL:
		return fmt.Errorf("its TTL of %v is above the node's maximum of %v", settings.TTL, n.config.MaxTTL)
	case nominator == nil:
	case nominator.Name == "" || nominator.New == nil || len(nominator.Messages) == 0:
		return errors.New("a nominator needs a Name, New and Messages")
	case nominator.Model.Network != election.Complete || nominator.Model.Timing != election.BoundedDelay:
		return fmt.Errorf("%s cannot nominate: that takes an algorithm for complete graphs that uses timeouts to survive crashes", nominator.Name)
	}
	return wire.ValidateName(name)
}

func (q *quorum) Acquire(ctx context.Context) (*lead.Term, error) {
	n := q.node
	if n.config.Witness {
		return nil, fmt.Errorf("%w: a witness cannot lead", lead.ErrConfig)
	}
	n.update(func(protocol.Time) {
		q.waiting = true
		n.member.Campaign(q.name, true)
	})
	select {
	case term := <-q.won:
		return term, nil
	case <-ctx.Done():
	}
	n.update(func(now protocol.Time) {
		q.waiting = false
		n.member.Campaign(q.name, false)
		select {
		case <-q.won: // it came too late to be used
			q.release(now, false)
		default:
		}
	})
	return nil, ctx.Err()
}

func (q *quorum) Release(term *lead.Term) {
	q.node.update(func(now protocol.Time) { q.release(now, errors.Is(term.Cause(), lead.ErrResigned)) })
}

func (q *quorum) release(now protocol.Time, resigned bool) {
	q.term = nil
	q.node.member.Campaign(q.name, false)
	q.node.member.Release(now, q.name, resigned)
}

// handle passes the member's news on to the term. It needs the node's mutex.
func (q *quorum) handle(now protocol.Time, event protocol.Event) {
	n := q.node
	switch current := q.term != nil && q.term.Win().Token == uint64(event.Tenure.Token); {
	case event.Kind == protocol.Elected && !q.waiting:
		q.release(now, false)
		n.stir()
	case event.Kind == protocol.Elected:
		q.term = lead.NewTerm(n.config.Clock, q.settings, lead.Win{
			Token: uint64(event.Tenure.Token), Sent: time.Duration(event.Sent), ChosenBy: event.Name,
			Shared: n.config.Mode == ModeAvailable, Ticket: ticket(q.name, event.Tenure),
		})
		q.waiting = false
		q.won <- q.term
	case !current:
	case event.Kind == protocol.Renewed && !q.term.ExtendAt(time.Duration(now), time.Duration(event.Sent)):
		n.member.Abandon(q.name)
		n.stir()
	case event.Kind == protocol.Lapsed:
		q.term.Lose()
	case event.Kind == protocol.Outranked:
		n.member.Appoint(now, q.name, event.Name)
		q.term.Stop(fmt.Errorf("%w: pre-empted by %s", lead.ErrResigned, event.Name))
	}
}

func (q *quorum) SetPriority(priority int) error {
	q.node.update(func(protocol.Time) { q.node.member.SetPriority(q.name, priority) })
	return nil
}

func (q *quorum) SetHealth(problem error) {
	q.node.update(func(protocol.Time) {
		q.problem = problem
		q.node.member.SetHealthy(q.name, problem == nil)
	})
}

func (q *quorum) Appoint(heir string) (err error) {
	q.node.update(func(now protocol.Time) {
		if !q.node.member.Appoint(now, q.name, heir) {
			err = fmt.Errorf("%s cannot take over: %s", heir, whyNotHeir(q.node.member.Describe(now, q.name), heir))
		}
	})
	return err
}

func (q *quorum) Report() status.Report { return q.node.report(q.name) }

var verdictNames = map[lease.Verdict]string{
	lease.Waiting: "waiting", lease.Taken: "taken", lease.Stale: "stale_token",
	lease.TooLong: "ttl_too_long", lease.Released: "released",
}

func (q *quorum) Refusals() map[string]uint64 {
	refusals := q.node.network.Refusals()
	q.node.mutex.Lock()
	defer q.node.mutex.Unlock()
	requests := q.node.member.Refusals()
	for verdict, name := range verdictNames {
		refusals[name] = requests[verdict]
	}
	return refusals
}
