package quorum

import (
	"fmt"
	"sync"
	"time"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/cluster/store"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// writer stores the member's promises off the loop, so that a slow disk holds up
// only the grants that need it.
type writer struct {
	node    *Node
	disk    Disk
	running sync.WaitGroup

	// Under the node's mutex:
	since   protocol.Time // when the write under way began, or zero
	failure error         // of the last write
}

// openWriter opens the data directory, and puts what it holds in config.
func openWriter(n *Node, config *protocol.Config) (*writer, error) {
	disk, state, err := n.config.OpenDisk(n.config.DataDir, n.config.Cluster, n.config.Name)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDataDir, err)
	}
	config.Durable, config.Floor = true, lease.Token(state.Floor)
	for _, r := range state.Records {
		grantee := lease.Tenure{Member: r.Member, Incarnation: r.Incarnation, Token: lease.Token(r.Token)}
		config.Records = append(config.Records, protocol.Record{
			Election: r.Election,
			Record:   lease.Record{Grantee: grantee, TTL: lease.Duration(r.TTL), Promise: lease.Token(r.Promise)},
		})
	}
	return &writer{node: n, disk: disk}, nil
}

// begin starts a write. The member asks for no other until this one has ended.
func (w *writer) begin(write *protocol.Write) {
	records := make([]store.Record, len(write.Records))
	for i, r := range write.Records {
		records[i] = store.Record{
			Election: r.Election, Member: r.Grantee.Member, Incarnation: r.Grantee.Incarnation,
			Token: uint64(r.Grantee.Token), TTL: time.Duration(r.TTL), Promise: uint64(r.Promise),
		}
	}
	w.node.update(func(now protocol.Time) { w.since = now })
	w.running.Go(func() {
		err := w.disk.Write(uint64(write.Floor), records)
		w.node.update(func(now protocol.Time) {
			w.since, w.failure = 0, err
			w.node.member.Written(now, err == nil)
		})
	})
}

// problem says what is wrong with the disk, if anything. It needs the node's mutex.
func (w *writer) problem(now protocol.Time) string {
	switch {
	case w == nil:
		return ""
	case w.failure != nil:
		return fmt.Sprintf("the data directory cannot be written, so this member grants no new lease: %v", w.failure)
	case w.since != 0 && time.Duration(now.Sub(w.since)) > timing.DiskStall(w.node.config.TTL):
		return "a write to the data directory has stalled, so this member grants no new lease"
	default:
		return ""
	}
}

// close keeps the directory locked until the last write has landed, or it could
// overwrite the promises of the next process.
func (w *writer) close() error {
	if w == nil {
		return nil
	}
	w.running.Wait()
	return w.disk.Close()
}
