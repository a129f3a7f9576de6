//go:build linux

package rig

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"
	"time"
)

// Servers is three etcd servers, on hosts of their own that no fault strikes.
type Servers struct {
	*cluster
	endpoints []string
}

// StartServers starts servers that allow a session of the given TTL, or with zero
// have their defaults. It returns once they have elected a client.
func (r *Rig) StartServers(ctx context.Context, ttl time.Duration) (*Servers, error) {
	s, err := r.launchServers(ttl)
	if err != nil {
		return nil, err
	}
	if _, err = r.ColdStart(ctx, Entrant{System: Etcd, Timeout: ttl, Nodes: 1}, s); err != nil {
		s.finish(&err)
		return nil, fmt.Errorf("etcd did not start: %w", err)
	}
	return s, nil
}

func (r *Rig) launchServers(ttl time.Duration) (*Servers, error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	c, err := r.newCluster(3, nil)
	if err != nil {
		return nil, err
	}
	s := &Servers{cluster: c}
	var peers, members []string
	for i, h := range c.hosts {
		s.endpoints = append(s.endpoints, "http://"+c.address(i))
		peers = append(peers, "http://"+netip.AddrPortFrom(h.address, 2380).String())
		members = append(members, name(i)+"="+peers[i])
	}
	for i := range c.hosts {
		command := []string{
			"etcd", "--name", name(i), "--data-dir", filepath.Join(c.dir, name(i)),
			"--listen-client-urls", s.endpoints[i], "--advertise-client-urls", s.endpoints[i],
			"--listen-peer-urls", peers[i], "--initial-advertise-peer-urls", peers[i],
			"--initial-cluster", strings.Join(members, ","), "--initial-cluster-token", fmt.Sprint(c.port),
		}
		if ttl != 0 { // etcd lengthens any TTL that is under 1.5 of its election timeouts
			command = append(command, "--election-timeout", fmt.Sprint(ttl.Milliseconds()*6/10), "--heartbeat-interval", fmt.Sprint(ttl.Milliseconds()*6/100))
		}
		if err := c.launch(command); err != nil {
			return nil, errors.Join(err, c.stop())
		}
	}
	return s, nil
}

// Close stops the servers, and reports any that had ended.
func (s *Servers) Close() error {
	err := s.whole()
	s.finish(&err)
	return err
}
