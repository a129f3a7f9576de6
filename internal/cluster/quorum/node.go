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

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// Node is a running member, and a [driver.Arbiter].
// Any goroutine may feed the member an event, but only
// the loop advances it, so that a burst of events leaves as one status.
type Node struct {
	config  Config
	network Network
	writer  *writer // nil without a data directory

	// mutex is never held across I/O, a log line or a call of a [driver.Host].
	mutex  sync.Mutex
	member *protocol.Member
	seats  map[string]*seat

	stirred  chan struct{}
	stop     chan struct{}
	stopped  chan struct{}
	lastTurn atomic.Int64 // the clock when the loop last turned
}

// Start opens the data directory, binds the port and begins to vote.
func Start(config Config) (_ *Node, err error) {
	defer func() {
		if err != nil && config.Listener != nil {
			_ = config.Listener.Close()
		}
	}()
	if config, err = config.withDefaults(); err != nil {
		return nil, err
	}
	n := &Node{
		config: config, seats: map[string]*seat{},
		stirred: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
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
		switch s := n.seats[event.Election]; {
		case s == nil:
		case event.Kind == protocol.Leader:
			announcements = append(announcements, func() { s.host.See(driver.View{Leader: event.Name, Token: uint64(event.Tenure.Token)}) })
		default:
			s.handle(now, event)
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

// Kind names the embedded quorum.
func (n *Node) Kind() string { return "quorum" }

// Member returns who the node is.
func (n *Node) Member() driver.Member { return n.config.Member }

// Close sends the last releases and leaves the cluster.
func (n *Node) Close() error {
	close(n.stop)
	<-n.stopped
	if err := errors.Join(n.network.Close(), n.writer.close()); err != nil {
		return fmt.Errorf("closing the node: %w", err)
	}
	return nil
}
