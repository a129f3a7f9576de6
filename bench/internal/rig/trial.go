//go:build linux

package rig

import (
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/hustings/hustings/bench/internal/candidate"
	"github.com/hustings/hustings/bench/internal/observer"
)

// Fault is what happens to a leader.
type Fault int

// The faults.
const (
	Lose     Fault = iota // its host vanishes, so that no connection is closed
	Kill                  // its process gets SIGKILL
	Freeze                // it gets SIGSTOP, and SIGCONT once it has been replaced
	Cut                   // it runs on, and no packet gets in or out
	Handover              // it is asked to resign
)

const (
	// calm is how long nothing else starts or stops, when milliseconds matter.
	calm = 100 * time.Millisecond
	// settling is how long a cluster has had a leader before anything is done to it.
	settling = time.Second
)

// Strike is one trial of a fault.
type Strike struct {
	Fault Fault
	Phase float64 // how far through the entrant's cycle, from 0 to 1
	Calm  bool    // the outcome may take only milliseconds
}

// limit is how long any one step of a trial may take.
func (e Entrant) limit() time.Duration { return 30*time.Second + 2*e.Period() }

// elect starts a cluster, and returns how long it took to have a leader.
func (r *Rig) elect(ctx context.Context, e Entrant, servers *Servers, calm time.Duration) (*cluster, time.Duration, error) {
	c, began, err := r.start(ctx, e, servers, calm)
	if err != nil {
		return nil, 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, e.limit())
	defer cancel()
	first, err := c.Successor(ctx, observer.Announcement{})
	if err != nil {
		c.finish(&err)
		return nil, 0, err
	}
	return c, first.At.Sub(began), nil
}

// ColdStart returns the time from starting the first process until one is elected.
func (r *Rig) ColdStart(ctx context.Context, e Entrant, servers *Servers) (time.Duration, error) {
	c, took, err := r.elect(ctx, e, servers, calm)
	if err == nil {
		c.finish(&err)
	}
	return took, err
}

// FailOver strikes the leader of a new cluster. It returns the time until another
// member is elected, and whether two led at once.
func (r *Rig) FailOver(ctx context.Context, e Entrant, servers *Servers, s Strike) (took time.Duration, overlap observer.Overlap, err error) {
	c, _, err := r.elect(ctx, e, servers, 0)
	if err != nil {
		return 0, overlap, err
	}
	defer c.finish(&err)
	time.Sleep(settling)
	if s.Fault != Handover { // which waits for no timer, and so has no phase
		time.Sleep(time.Duration(s.Phase * float64(e.cycle())))
	}

	if s.Calm {
		r.turn.Lock()
	}
	ctx, cancel := context.WithTimeout(ctx, e.limit())
	defer cancel()
	var struck time.Time
	var wake func()
	leader, err := c.Leader(ctx)
	if err = errors.Join(err, c.whole()); err == nil {
		struck, wake, err = c.strike(leader, s.Fault)
	}
	if s.Calm {
		c.awaitBriefly(ctx, leader, calm)
		r.turn.Unlock()
	}
	if err != nil {
		return 0, overlap, err
	}
	successor, err := c.Successor(ctx, leader)
	if err != nil {
		return 0, overlap, err
	}
	if successor.At.Before(struck) {
		return 0, overlap, errTooSoon
	}
	overlap, err = c.Overlap(ctx, successor, wake)
	return successor.At.Sub(struck), overlap, err
}

var errTooSoon = errors.New("the leader was replaced before the fault")

// strike returns the moment of the fault, and a function that wakes a leader that it froze.
func (c *cluster) strike(leader observer.Announcement, fault Fault) (at time.Time, wake func(), err error) {
	p := c.processes[slices.IndexFunc(c.processes, func(p *process) bool { return p.Member == leader.Member })]
	at, wake = time.Now(), func() {}
	switch fault {
	case Lose: // stopped first, so that the fault is as sudden as a signal
		err = p.cmd.Process.Signal(syscall.SIGSTOP)
		_, unplugged := c.rig.network.unplug(p.host)
		err = errors.Join(err, unplugged, p.cmd.Process.Kill())
	case Kill:
		err = p.cmd.Process.Kill()
	case Freeze:
		err = p.cmd.Process.Signal(syscall.SIGSTOP)
		wake = func() { _ = p.cmd.Process.Signal(syscall.SIGCONT) } // if it fails, so do the questions
	case Cut:
		at, err = c.rig.network.unplug(p.host)
	case Handover:
		p.Tell(candidate.Resign)
	}
	return at, wake, err
}
