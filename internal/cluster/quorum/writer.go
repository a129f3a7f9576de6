package quorum

import (
	"fmt"
	"time"

	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// writer stores the member's state off the loop. While there is nothing new it
// stores the same again now and then, so that a bad disk shows before it matters.
type writer struct {
	node    *Node
	disk    Disk
	writes  chan *protocol.Write // the member asks for one at a time
	stopped chan struct{}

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
	config.Durable, config.Stored = true, state
	w := &writer{node: n, disk: disk, writes: make(chan *protocol.Write, 1), stopped: make(chan struct{})}
	go w.run(state)
	return w, nil
}

func (w *writer) run(last protocol.Write) {
	defer close(w.stopped)
	n := w.node
	look := time.NewTicker(max(timing.DiskStall(n.config.TTL), 100*time.Millisecond))
	defer look.Stop()
	for stored, failed := time.Now(), false; ; {
		var asked *protocol.Write
		select {
		case asked = <-w.writes:
			if asked == nil {
				return
			}
			last = *asked
		case <-look.C:
			if !failed && time.Since(stored) < probeEvery && !w.disk.Gone() {
				continue
			}
		}
		n.update(func(now protocol.Time) { w.since = now })
		err := w.disk.Write(last)
		stored, failed = time.Now(), err != nil
		n.update(func(now protocol.Time) {
			if w.since, w.failure = 0, err; asked != nil {
				n.member.Written(now, err == nil)
			}
		})
	}
}

const probeEvery = 15 * time.Second

// problem says what is wrong with the disk, if anything. It needs the node's mutex.
func (w *writer) problem(now protocol.Time) string {
	const effect = "so this member takes on no new terms or claims, and no tokens beyond its reserve"
	switch {
	case w == nil:
		return ""
	case w.failure != nil:
		return fmt.Sprintf("the data directory cannot be written, %s: %v", effect, w.failure)
	case w.since != 0 && time.Duration(now.Sub(w.since)) > timing.DiskStall(w.node.config.TTL):
		return "a write to the data directory has stalled, " + effect
	default:
		return ""
	}
}

// close keeps the directory locked until the last write has landed, or it could
// overwrite what the next process stores.
func (w *writer) close() error {
	if w == nil {
		return nil
	}
	close(w.writes)
	<-w.stopped
	return w.disk.Close()
}
