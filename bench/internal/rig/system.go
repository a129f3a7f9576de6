//go:build linux

package rig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"github.com/hustings/hustings/bench/internal/candidate"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/daemon/config"
)

// System is a way to elect a leader, by its name in the tables.
type System string

// The systems.
const (
	Hustings        System = "Hustings"
	HustingsPatient System = "Hustings, short grace"
	HustingsRun     System = "`hustings run`"
	Raft            System = "raft"
	RaftPatient     System = "raft at its best"
	Etcd            System = "etcd"
	Postgres        System = "PostgreSQL"
	Memberlist      System = "memberlist"
)

// program names the system's directory under candidates/.
func (s System) program() string {
	return map[System]string{
		Hustings: "hustings", HustingsPatient: "hustings", Raft: "raft", RaftPatient: "raft",
		Etcd: "etcd", Postgres: "postgres", Memberlist: "memberlist",
	}[s]
}

// Entrant is a system, set up in one way.
type Entrant struct {
	System    System
	Timeout   time.Duration // zero for its defaults, which PostgreSQL lacks
	Nodes     int
	RoundTrip time.Duration // between any two hosts; unless it is zero, packets are lost too
}

func (e Entrant) String() string {
	return fmt.Sprintf("%s at %v, %d nodes %v apart", e.System, e.Period(), e.Nodes, e.RoundTrip)
}

// Period is the entrant's timeout, which for memberlist is that of a suspicion.
// It paces a trial, and is never passed to a member.
func (e Entrant) Period() time.Duration {
	defaults := map[System]time.Duration{Raft: time.Second, RaftPatient: time.Second, Etcd: time.Minute, Memberlist: 4 * time.Second}
	return cmp.Or(e.Timeout, defaults[e.System], driver.DefaultTTL)
}

// cycle is the time over which a fault must be spread to strike every phase alike.
func (e Entrant) cycle() time.Duration {
	switch e.System {
	case Raft, RaftPatient: // a follower's timer runs for up to two timeouts
		return 2 * e.Period()
	case Etcd: // a keep-alive every third of the TTL, on a tick of half a second
		return max(e.Period()/3, 500*time.Millisecond)
	case Memberlist: // a round of probes
		return e.Period() / 4 * time.Duration(e.Nodes-1)
	default: // a renewal
		return e.Period() / 10
	}
}

// Load is roughly how busy an idle cluster is, where the quietest is 1.
func (e Entrant) Load() int64 {
	load := max(1, int64(time.Duration(e.Nodes)*700*time.Millisecond/e.Period()))
	if e.System == Etcd || e.System == Postgres || e.System == Memberlist {
		return (load + 1) / 2
	}
	return load
}

// guarded is the command under "hustings run". It leads for as long as it lives.
const guarded = "echo " + candidate.Elected + "; while read -r question number; do echo " + candidate.Yes + " $number; done"

// command returns the command line of one member.
func (r *Rig) command(system System, s candidate.Settings) ([]string, error) {
	if system == HustingsRun {
		peers := config.Peers(s.Peers)
		return []string{
			filepath.Join(r.programs, "cli"), "run", "--name", s.Name, "--peers", peers.String(),
			"--secret-file", r.secretFile, "--data-dir", s.Dir, "--", "sh", "-c", guarded,
		}, nil
	}
	s.Patient = system == HustingsPatient || system == RaftPatient
	settings, err := json.Marshal(s)
	return []string{filepath.Join(r.programs, system.program()), string(settings)}, err
}
