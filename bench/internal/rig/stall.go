//go:build linux

package rig

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"
)

// The stalls of a trial, in timeouts. Each is a tenth longer than the last.
const (
	firstStall = 0.25
	stallStep  = 1.1
	lastStall  = 4
)

// FatalStall stops the leader of a new cluster for longer and longer, and returns the
// first stall that cost it its place. The phase, from 0 to 1, lengthens all the stalls
// by part of a step, so that several trials fill in each other's gaps.
func (r *Rig) FatalStall(ctx context.Context, e Entrant, servers *Servers, phase float64) (stall time.Duration, err error) {
	s, err := r.Settle(ctx, e, servers)
	if err != nil {
		return 0, err
	}
	defer s.cluster.finish(&err)
	for length := firstStall * math.Pow(stallStep, phase); length < lastStall; length *= stallStep {
		stall, changes, err := s.stall(ctx, e, time.Duration(length*float64(e.Period())))
		if err != nil || changes > 0 {
			return stall, err
		}
	}
	return 0, errors.New("no stall unseated the leader")
}

// stall returns how long the leader really stood still, and the changes that followed.
func (s *Steady) stall(ctx context.Context, e Entrant, length time.Duration) (lasted time.Duration, changes int, err error) {
	ctx, cancel := context.WithTimeout(ctx, e.limit())
	defer cancel()
	stopped, wake, err := s.cluster.strike(s.leader, Freeze)
	if err != nil {
		return 0, 0, err
	}
	time.Sleep(length)
	lasted = time.Since(stopped)
	wake()

	// Waking sends a heartbeat, so the next stall must begin at a random time after that.
	rest := e.Period() / 5
	if e.System == Etcd || e.System == Memberlist {
		rest = max(rest, min(e.cycle(), e.Period()/2))
	}
	time.Sleep(rest + rand.N(rest))
	changes, err = s.Changes(ctx)
	return lasted, changes, errors.Join(err, s.cluster.whole())
}
