// Raft is a candidate that uses hashicorp/raft, with a BoltDB store and plain TCP.
package main

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"github.com/hustings/hustings/bench/internal/candidate"
)

type member struct{ *raft.Raft }

func main() { candidate.Main(start) }

func start(s candidate.Settings) candidate.Candidate {
	config := raft.DefaultConfig()
	config.LocalID, config.LogLevel = raft.ServerID(s.Name), "WARN"
	if s.Timeout != 0 { // in the proportions of the defaults
		config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = s.Timeout, s.Timeout, s.Timeout/2
	}
	if s.Patient { // the longest that raft accepts
		config.LeaderLeaseTimeout = config.HeartbeatTimeout
	}
	store, err := raftboltdb.NewBoltStore(filepath.Join(s.Dir, "raft.db"))
	candidate.Must(err)
	snapshots, err := raft.NewFileSnapshotStore(s.Dir, 2, os.Stderr)
	candidate.Must(err)
	transport, err := raft.NewTCPTransport(s.Peers[s.Name], nil, 3, 10*time.Second, os.Stderr)
	candidate.Must(err)

	// With the same list on every member, any of them can call the first election.
	var voters raft.Configuration
	for _, name := range slices.Sorted(maps.Keys(s.Peers)) {
		voters.Servers = append(voters.Servers, raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(s.Peers[name])})
	}
	candidate.Must(raft.BootstrapCluster(config, store, store, snapshots, transport, voters))
	node, err := raft.NewRaft(config, noState{}, store, store, snapshots, transport)
	candidate.Must(err)
	go func() {
		for leads := range node.LeaderCh() {
			if leads {
				candidate.Announce()
			}
		}
	}()
	return member{node}
}

func (m member) Leads() bool { return m.State() == raft.Leader }

func (m member) Verify(ctx context.Context) bool {
	verdict := make(chan error, 1)
	go func() { verdict <- m.VerifyLeader().Error() }()
	select {
	case err := <-verdict:
		return err == nil
	case <-ctx.Done():
		return false
	}
}

func (m member) Resign() error { return m.LeadershipTransfer().Error() }

// noState is the state machine of a log that is kept only for its election.
type noState struct{}

func (noState) Apply(*raft.Log) any                 { return nil }
func (noState) Snapshot() (raft.FSMSnapshot, error) { return nil, errors.ErrUnsupported }
func (noState) Restore(io.ReadCloser) error         { return errors.ErrUnsupported }
