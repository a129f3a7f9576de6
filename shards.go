package hustings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// Shards is one member's part in a shard set: a family of keys that are spread
// evenly over the members that serve it. Each key has its own lease and tokens, so
// it has at most one owner, as an election has at most one leader. A key moves only
// when its owner stops or fails, or to even out the counts.
//
// Its methods are safe for concurrent use. Get one from [Node.Shards].
type Shards struct {
	node      *Node
	name      string
	mostKeys  int
	directory directory
	steward   *steward
	leave     func() error
	busy      atomic.Bool // Lead is running

	open  context.Context // done once closed
	close context.CancelCauseFunc
}

// Shards joins the named shard set, which has nothing to do with an election of
// that name. Until it is closed, asking for its name again returns the same Shards,
// and is an error if options are given.
//
// All members get equal shares, so the options that rank members are refused. On
// an arbiter that has no shard sets, the error is [errors.ErrUnsupported].
func (n *Node) Shards(name string, options ...Option) (*Shards, error) {
	sharder, ok := n.arbiter.(driver.Sharder)
	if !ok {
		return nil, fmt.Errorf("%w: %s has no shard sets", errors.ErrUnsupported, n.arbiter.Kind())
	}
	chosen, err := choose(n.member, options)
	if err != nil {
		return nil, err
	}
	if chosen.Rank != (driver.Rank{}) {
		return nil, fmt.Errorf("%w: shard set %q: members get equal shares, so a priority, pre-emption or a nominator would have no effect", ErrConfig, name)
	}
	if err := cmp.Or(driver.CheckName(name), n.check(chosen)); err != nil {
		return nil, fmt.Errorf("%w: shard set %q: %w", ErrConfig, name, err)
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	switch joined := n.sets.get()[name]; {
	case n.closed:
		return nil, ErrClosed
	case joined != nil && len(options) > 0:
		return nil, fmt.Errorf("%w: shard set %q has been joined, so its options are fixed", ErrConfig, name)
	case joined != nil:
		return joined, nil
	}
	s := &Shards{node: n, name: name, mostKeys: sharder.MostKeys(), directory: newDirectory(chosen.Settings)}
	s.open, s.close = context.WithCancelCause(context.Background())
	s.leave = sync.OnceValue(func() error { return n.leaveSet(s) })
	s.steward = newSteward(s, chosen)
	if s.steward.set, err = sharder.JoinSet(name, chosen.Settings, setHost{s}); err != nil {
		return nil, err
	}
	go s.steward.run()
	n.sets.edit(func(sets map[string]*Shards) { sets[name] = s })
	return s, nil
}

func (n *Node) leaveSet(s *Shards) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.closed {
		return nil // closing the arbiter does it
	}
	n.sets.edit(func(sets map[string]*Shards) { delete(sets, s.name) })
	return s.steward.set.Leave()
}

// shardSets are a node's, by name. They are copied at each change, under the node's
// mutex, so that an arbiter can ask for the status while that is held.
type shardSets struct {
	current atomic.Pointer[map[string]*Shards]
}

func (s *shardSets) get() map[string]*Shards {
	return *cmp.Or(s.current.Load(), new(map[string]*Shards))
}

func (s *shardSets) edit(change func(map[string]*Shards)) {
	sets := map[string]*Shards{}
	maps.Copy(sets, s.get())
	change(sets)
	s.current.Store(&sets)
}

// status describes the node's sets, after those of an arbiter's that the node has not joined.
func (s *shardSets) status(known []status.Shards) []status.Shards {
	sets := s.get()
	all := slices.DeleteFunc(known, func(set status.Shards) bool { return sets[set.Name] != nil })
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		all = append(all, sets[name].Status())
	}
	return all
}

// Name returns the set's name.
func (s *Shards) Name() string { return s.name }

// Set replaces the keys that this member can work on, without blocking. Order and
// repeats do not matter. Work on a key that is left out is told to stop, with
// [ErrResigned].
//
// Members may list different keys. A key goes only to a member that lists it, and
// the counts are sure to be even once the lists agree.
//
// A key is 1 to 255 bytes of UTF-8, with no control characters. If one is not, or
// there are more than the arbiter can carry, the error wraps [ErrConfig] and the
// last list stands.
func (s *Shards) Set(keys []string) error {
	if err := context.Cause(s.open); err != nil {
		return err
	}
	distinct := make(map[string]struct{}, min(len(keys), s.mostKeys))
	for i, key := range keys {
		if err := driver.CheckKey(key); err != nil {
			return fmt.Errorf("shard set %q, at index %d: %w", s.name, i, err)
		}
		if distinct[key] = struct{}{}; len(distinct) > s.mostKeys {
			return fmt.Errorf("%w: shard set %q: %d keys are too many, as %s carries at most %d in a set", ErrConfig, s.name, len(keys), s.node.arbiter.Kind(), s.mostKeys)
		}
	}
	s.steward.list.Store(new(slices.Clone(keys)))
	s.steward.nudge()
	return nil
}

// Owner returns who owns a key, as far as this member knows. Like
// [Election.Leader] it is a hint, good for routing but never for deciding to act.
// Without an owner, the error wraps [ErrNoLeader]. It allocates nothing, and works
// on a member that lists no keys and never calls Lead.
func (s *Shards) Owner(key string) (Leader, error) {
	if s.open.Err() != nil {
		return Leader{}, ErrClosed
	}
	return s.directory.owner(key)
}

// Lead serves the set, and calls work on a goroutine of its own for each key that
// this member comes to own. One call may run at a time: a second gets [ErrBusy].
//
// Work is told to stop as in [Election.Lead], with [ErrResigned] when its key moves.
// Each lease is released once its own work has returned, whatever the rest are doing.
//
// Work that returns unasked is logged and called again, under a new token. The pause
// before that doubles from 100ms to 30s. The key does not move for it: to end the
// work for good, leave its key out of [Shards.Set], and to give up all keys, use
// [Shards.SetHealth].
//
// When ctx ends or the set closes, Lead hands over every key. It returns the cause
// of ctx, or [ErrClosed], once all work has returned.
func (s *Shards) Lead(ctx context.Context, work func(ctx context.Context, key string, tenure Tenure) error) error {
	if set, ok := s.steward.set.(driver.Onlooker); ok && set.Barred() != nil {
		return set.Barred()
	}
	if !s.busy.CompareAndSwap(false, true) {
		return ErrBusy
	}
	defer s.busy.Store(false)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.open, func() { cancel(ErrClosed) })()
	defer context.AfterFunc(ctx, s.steward.nudge)()

	call := &shift{ctx: ctx, work: work, over: make(chan struct{})}
	if !s.steward.post(func() { s.steward.shift = call }) {
		return ErrClosed
	}
	<-call.over
	return cmp.Or(context.Cause(ctx), ErrClosed)
}

// SetHealth reports a problem with this member, or nil for none, without blocking.
// An unhealthy member hands over all its keys, and takes its share again when it
// has recovered.
func (s *Shards) SetHealth(problem error) {
	s.steward.post(func() { s.steward.problem = problem })
}

// Status describes the set as this member sees it now.
func (s *Shards) Status() status.Shards {
	report := *s.steward.report.Load()
	report.Members = slices.Clone(report.Members)
	return report
}

// Close leaves the set. It tells all work to stop, with [ErrClosed], waits for it
// to return and hands the keys over, so it must not be called from that work.
// Afterwards [Node.Shards] can join its name afresh. It may be called more than once.
func (s *Shards) Close() error {
	<-s.shut()
	return s.leave()
}

// shut begins to close the set. The channel is closed once every lease is released.
func (s *Shards) shut() <-chan struct{} {
	s.close(ErrClosed)
	s.steward.nudge()
	return s.steward.done
}
