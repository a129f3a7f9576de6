// Package quorum runs a [protocol.Member] for real: on a clock, a network and a disk.
package quorum

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hustings/hustings/internal/cluster/lead"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// Node is a running member. Any goroutine may feed the member an event, but only
// the loop advances it, so that a burst of events leaves as one status.
type Node struct {
	config  Config
	network Network
	writer  *writer // nil without a data directory

	// mutex is never held across I/O, a log line or a call that takes a lock of
	// package lead's.
	mutex     sync.Mutex
	member    *protocol.Member
	elections map[string]*quorum
	closing   bool

	stirred  chan struct{}
	stop     chan struct{}
	stopped  chan struct{}
	lastTurn atomic.Int64 // the clock when the loop last turned
	close    func() error
}

// Start opens the data directory, binds the port and begins to vote.
func Start(config Config) (_ *Node, err error) {
	config = config.withDefaults()
	n := &Node{
		config: config, elections: map[string]*quorum{},
		stirred: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	defer func() {
		if err != nil && config.Listener != nil {
			_ = config.Listener.Close()
		}
	}()
	links, err := config.links()
	if err != nil {
		return nil, err
	}
	identity := protocol.Config{
		Name: config.Name, Incarnation: newIncarnation(), Voters: slices.Sorted(maps.Keys(config.Peers)),
		TTL: protocol.Duration(config.TTL), MaxTTL: protocol.Duration(config.MaxTTL),
		Witness: config.Witness, Available: config.Mode == ModeAvailable,
	}
	if config.DataDir != "" {
		if n.writer, err = openWriter(n, &identity); err != nil {
			return nil, err
		}
	}
	// The wait of rule 1 counts from here, so an earlier process must be gone by
	// now. Only the port can show that, and callbacks wait on the mutex until then.
	n.mutex.Lock()
	defer n.mutex.Unlock()
	links.Incarnation, links.Receive, links.Changed, links.Serve = identity.Incarnation, n.receive, n.linkChanged, n.serve
	if n.network, err = config.Connect(links); err != nil {
		return nil, errors.Join(err, n.writer.close())
	}
	n.member = protocol.New(n.now(), identity)
	n.lastTurn.Store(int64(config.Clock()))
	n.close = sync.OnceValue(n.shutDown)
	go n.loop()
	return n, nil
}

func newIncarnation() uint64 {
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	return max(1, binary.BigEndian.Uint64(random[:]))
}

func (n *Node) now() protocol.Time { return protocol.Time(n.config.Clock()) }

// update feeds the member an event. The clock is read under the lock, so the
// member never sees time go back.
func (n *Node) update(event func(now protocol.Time)) {
	n.mutex.Lock()
	event(n.now())
	n.mutex.Unlock()
	n.stir()
}

func (n *Node) stir() {
	select {
	case n.stirred <- struct{}{}:
	default:
	}
}

// entryBuffers spares the collector much of the work of a node with many elections.
var entryBuffers = sync.Pool{New: func() any { return new([]protocol.Entry) }}

func (n *Node) receive(from string, incarnation uint64, data []byte) error {
	buffer := entryBuffers.Get().(*[]protocol.Entry)
	defer entryBuffers.Put(buffer)
	status, err := decodeStatus(data, *buffer)
	if err != nil {
		return err
	}
	*buffer = status.Entries
	n.update(func(now protocol.Time) { n.member.Receive(now, from, incarnation, status) })
	return nil
}

func (n *Node) linkChanged(peer string, up bool) {
	n.update(func(protocol.Time) { n.member.Link(peer, up) })
}

func (n *Node) loop() {
	defer close(n.stopped)
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	var warner warner
	for {
		select {
		case <-alarm.C:
		case <-n.stirred:
		case <-n.stop:
			n.turn() // the last releases
			return
		}
		wake := n.turn()
		warner.review(n)
		alarm.Reset(time.Duration(wake.Sub(n.now())))
	}
}

// turn advances the member, carries out what it asks, and returns when to do so again.
func (n *Node) turn() protocol.Time {
	var announcements []func()
	n.mutex.Lock()
	now := n.now()
	output := n.member.Advance(now, lease.Token(max(0, time.Now().UnixMicro())))
	for _, event := range output.Events {
		switch q := n.elections[event.Election]; {
		case q == nil:
		case event.Kind == protocol.Leader:
			announcements = append(announcements, func() { q.election.Announce(lead.Leader{Name: event.Name, Token: uint64(event.Tenure.Token)}) })
		default:
			q.handle(now, event)
		}
	}
	n.mutex.Unlock()

	if output.Write != nil {
		n.writer.begin(output.Write)
	}
	for _, send := range output.Sends {
		n.network.Send(send.To, encodeStatus(send.Status))
	}
	for _, announce := range announcements {
		announce()
	}
	n.lastTurn.Store(int64(now))
	return output.Wake
}

// Alive reports whether the loop has turned within the last TTL.
func (n *Node) Alive() bool {
	return n.config.Clock()-time.Duration(n.lastTurn.Load()) < timing.Hang(n.config.TTL)
}

// Close stops all work, keeping its leases until it has returned, and then
// releases them and leaves the cluster.
func (n *Node) Close() error { return n.close() }

func (n *Node) shutDown() error {
	n.mutex.Lock()
	n.closing = true
	elections := slices.Collect(maps.Values(n.elections))
	n.mutex.Unlock()

	ended := make([]<-chan struct{}, len(elections))
	for i, q := range elections {
		ended[i] = q.election.Shut()
	}
	for _, end := range ended {
		<-end
	}
	close(n.stop)
	<-n.stopped
	if err := errors.Join(n.network.Close(), n.writer.close()); err != nil {
		return fmt.Errorf("closing the node: %w", err)
	}
	return nil
}
