//go:build linux

package rig

import (
	"fmt"
	"net/netip"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// leastEtcdTTL is the shortest that etcd grants with its default timers.
const leastEtcdTTL = 2 * time.Second

// launchEtcd starts servers that allow a session of the given TTL, or with zero have their defaults.
func (s *Servers) launchEtcd(ttl time.Duration) error {
	var peers, members []string
	for i, h := range s.hosts {
		s.endpoints = append(s.endpoints, "http://"+s.address(i))
		peers = append(peers, "http://"+netip.AddrPortFrom(h.address, 2380).String())
		members = append(members, name(i)+"="+peers[i])
	}
	for i := range s.hosts {
		cmd := exec.Command("etcd", "--name", name(i), "--data-dir", filepath.Join(s.dir, name(i)),
			"--listen-client-urls", s.endpoints[i], "--advertise-client-urls", s.endpoints[i],
			"--listen-peer-urls", peers[i], "--initial-advertise-peer-urls", peers[i],
			"--initial-cluster", strings.Join(members, ","), "--initial-cluster-token", fmt.Sprint(s.port))
		if ttl != 0 { // etcd lengthens any TTL that is under 1.5 of its election timeouts
			cmd.Args = append(cmd.Args, "--election-timeout", fmt.Sprint(ttl.Milliseconds()*6/10), "--heartbeat-interval", fmt.Sprint(ttl.Milliseconds()*6/100))
		}
		if err := s.launch(cmd); err != nil {
			return err
		}
	}
	return nil
}
