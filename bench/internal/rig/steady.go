//go:build linux

package rig

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/procfs"

	"github.com/hustings/hustings/bench/internal/candidate"
	"github.com/hustings/hustings/bench/internal/observer"
)

// Steady is a cluster that has a leader, and is left alone.
type Steady struct {
	cluster *cluster
	servers *Servers
	leader  observer.Announcement
	settled int // how many announcements it took
}

// Settle starts a cluster and waits until it has a leader.
func (r *Rig) Settle(ctx context.Context, e Entrant, servers *Servers) (*Steady, error) {
	c, _, err := r.elect(ctx, e, servers, 0)
	if err != nil {
		return nil, err
	}
	time.Sleep(settling)
	ctx, cancel := context.WithTimeout(ctx, e.limit())
	defer cancel()
	leader, err := c.Leader(ctx)
	if err != nil {
		c.finish(&err)
		return nil, err
	}
	all, _ := c.Announcements()
	return &Steady{c, servers, leader, len(all)}, nil
}

// Close stops the cluster, and reports any member that had ended.
func (s *Steady) Close() error {
	err := s.cluster.whole()
	s.cluster.finish(&err)
	return err
}

// Changes counts the elections since it settled, and the loss of the latest leader if
// it has not been replaced.
func (s *Steady) Changes(ctx context.Context) (int, error) {
	all, _ := s.cluster.Announcements()
	changes, latest := len(all)-s.settled, s.leader
	if changes > 0 {
		latest = all[len(all)-1]
	}
	leads, err := latest.Member.Put(candidate.Ask)(ctx)
	if !leads {
		changes++
	}
	return changes, err
}

// Usage is the total over a cluster's processes, and its servers if it has any. It
// leaves out the processes that they start, as PostgreSQL does for each client.
type Usage struct {
	At        time.Time
	Sent      uint64 // bytes so far
	Processor time.Duration
	Resident  int // bytes now
}

// Usage reads the kernel's counters.
func (s *Steady) Usage() (Usage, error) {
	usage := Usage{At: time.Now()}
	err := s.cluster.addUsage(&usage)
	if s.servers != nil {
		err = errors.Join(err, s.servers.addUsage(&usage))
	}
	return usage, err
}

func (c *cluster) addUsage(usage *Usage) error {
	for _, p := range c.processes {
		sent, err := p.host.sent()
		if err != nil {
			return err
		}
		usage.Sent += sent
		threads, err := procfs.AllThreads(p.cmd.Process.Pid)
		if err != nil {
			return err
		}
		for _, thread := range threads {
			// The scheduler counts nanoseconds, where ticks would miss most of an idle process.
			scheduled, err := thread.Schedstat()
			if err != nil {
				return err
			}
			usage.Processor += time.Duration(scheduled.RunningNanoseconds)
		}
		status, err := threads[0].NewStatus()
		if err != nil {
			return err
		}
		usage.Resident += int(status.VmRSS)
	}
	return nil
}
