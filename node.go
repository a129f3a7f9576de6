package hustings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/common/logqueue"
)

// Node is a running member. In a cluster it votes in every election, whether or
// not it has joined it. Its methods are safe for concurrent use.
type Node struct {
	arbiter driver.Arbiter
	member  driver.Member
	log     *logqueue.Queue
	sentry  sentry
	close   func() error

	renewals  histogram
	catalogue catalogue

	mutex     sync.Mutex
	closed    bool
	elections map[string]*Election
	sets      shardSets
}

// Open returns a node whose leases an arbiter grants. The node owns the arbiter:
// it closes it when it is closed itself, or at once if Open fails.
func Open(arbiter driver.Arbiter) (*Node, error) {
	member, err := arbiter.Member().Complete()
	if err != nil {
		return nil, errors.Join(err, arbiter.Close())
	}
	n := &Node{arbiter: arbiter, member: member, sentry: sentry{clock: member.Clock}, elections: map[string]*Election{}}
	_, n.log = logqueue.New(member.Logger)
	n.catalogue.turn = make(chan struct{}, 1)
	n.close = sync.OnceValue(n.shutDown)
	return n, nil
}

// Election joins the named election. Elections are independent of each other,
// and a cluster carries up to 250,000. Until it is closed, asking for its name
// again returns the same Election, and is an error if options are given.
func (n *Node) Election(name string, options ...Option) (*Election, error) {
	chosen, err := choose(n.member, options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(driver.CheckName(name), n.check(chosen)); err != nil {
		return nil, fmt.Errorf("%w: election %q: %w", ErrConfig, name, err)
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	switch joined := n.elections[name]; {
	case n.closed:
		return nil, ErrClosed
	case joined != nil && len(options) > 0:
		return nil, fmt.Errorf("%w: election %q has been joined, so its options are fixed", ErrConfig, name)
	case joined != nil:
		return joined, nil
	}
	return n.join(name, chosen)
}

// join needs the mutex.
func (n *Node) join(name string, chosen choices) (_ *Election, err error) {
	e := &Election{node: n, name: name, ttl: chosen.TTL, advertise: chosen.Advertise, problem: chosen.problem, wake: func() {}}
	chosen.OnRenew = n.renewals.around(chosen.OnRenew)
	e.open, e.close = context.WithCancelCause(context.Background())
	e.leave = sync.OnceValue(func() error { return n.leave(e) })
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if ranker, ok := n.arbiter.(driver.Ranker); ok {
		e.ranked, err = ranker.JoinRanked(name, chosen.Settings, chosen.Rank, host{e})
		e.seat = e.ranked
	} else {
		e.seat, err = n.arbiter.Join(name, chosen.Settings, host{e})
	}
	if err != nil {
		return nil, err
	}
	if e.ranked != nil && e.problem != nil {
		e.ranked.SetHealthy(false)
	}
	n.elections[name] = e
	return e, nil
}

// leave frees the name of an election that has been shut.
func (n *Node) leave(e *Election) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.closed {
		return nil // closing the arbiter does it
	}
	e.mutex.Lock()
	e.left = true
	e.mutex.Unlock()
	delete(n.elections, e.name)
	return e.seat.Leave()
}

func (n *Node) check(chosen choices) error {
	switch ranker, ranks := n.arbiter.(driver.Ranker); {
	case ranks:
		return ranker.Check(chosen.Settings, chosen.Rank)
	case chosen.Priority != 0:
		return n.unranked("a priority")
	case chosen.Preempt:
		return n.unranked("pre-emption")
	case chosen.Nominator != nil:
		return n.unranked("a nominator")
	}
	return nil
}

func (n *Node) unranked(wish string) error { return driver.Unranked(n.arbiter.Kind(), wish) }

// Close tells all work to stop, with [ErrClosed], waits for it to return, hands
// its leases over and leaves the cluster. So it must not be called from that
// work. It may be called more than once.
func (n *Node) Close() error { return n.close() }

func (n *Node) shutDown() error {
	n.mutex.Lock()
	n.closed = true // so the map changes no more
	n.mutex.Unlock()
	var returned []<-chan struct{}
	for _, e := range n.elections {
		returned = append(returned, e.shut())
	}
	for _, s := range n.sets.get() {
		returned = append(returned, s.shut())
	}
	for _, done := range returned {
		<-done
	}
	defer n.log.Flush()
	return n.arbiter.Close()
}
