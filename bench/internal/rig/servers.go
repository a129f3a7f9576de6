//go:build linux

package rig

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Servers is those of etcd or PostgreSQL, on hosts of their own that no fault strikes.
type Servers struct {
	*cluster
	endpoints []string
}

// Needs returns the same value for entrants that can share servers, and false for one that has none.
func (e Entrant) Needs() (servers Entrant, needed bool) {
	servers = Entrant{System: e.System, RoundTrip: e.RoundTrip}
	if e.System == Etcd && e.Period() < leastEtcdTTL {
		servers.Timeout = e.Timeout
	}
	return servers, e.System == Etcd || e.System == Postgres
}

// StartServers starts what an entrant needs, and returns once they have elected a
// client. It returns nil for an entrant that needs none.
func (r *Rig) StartServers(ctx context.Context, e Entrant) (*Servers, error) {
	needs, needed := e.Needs()
	if !needed {
		return nil, nil //nolint:nilnil // nil is no servers
	}
	s, err := r.launchServers(ctx, needs)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", e.System, err)
	}
	e.Nodes, e.Timeout = 1, min(e.Period(), 2*time.Second)
	if _, err = r.ColdStart(ctx, e, s); err != nil {
		s.finish(&err)
		return nil, fmt.Errorf("%s did not start: %w", e.System, err)
	}
	return s, nil
}

func (r *Rig) launchServers(ctx context.Context, needs Entrant) (*Servers, error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	c, err := r.newCluster(map[System]int{Etcd: 3, Postgres: 1}[needs.System], needs.RoundTrip, nil)
	if err != nil {
		return nil, err
	}
	s := &Servers{cluster: c}
	if needs.System == Etcd {
		err = s.launchEtcd(needs.Timeout)
	} else {
		err = s.launchPostgres(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.stop())
	}
	return s, nil
}

// Close stops the servers, if there are any, and reports one that had ended.
func (s *Servers) Close() error {
	if s == nil {
		return nil
	}
	err := s.whole()
	s.finish(&err)
	return err
}
