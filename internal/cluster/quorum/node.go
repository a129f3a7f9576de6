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

const (
	// reserve is how many tokens a write covers in advance. A restart skips them,
	// so they must not outrun the wall clock's microseconds during the shortest wait.
	reserve = lease.Token(driver.LeastTTL / time.Microsecond / 20)
	// lastWords is how long Close goes on sending releases that did not fit in one status.
	lastWords = time.Second
	// outdatedFor outlasts the pause between dials to or from a member of version 1.
	outdatedFor = 3 * time.Second
)

// Node is a running member, and a [driver.Arbiter].
// Any goroutine may feed the member an event, but only
// the loop advances it, so that a burst of events leaves as one status.
type Node struct {
	config   Config
	identity lease.Identity
	network  Network
	writer   *writer  // nil without a data directory
	links    sync.Map // a *link for each peer that is connected

	// mutex is never held across I/O, a log line or a call of a host.
	mutex   sync.Mutex
	member  *protocol.Member
	seats   map[string]*seat
	calls   []func()      // to hosts, which the loop makes
	voters  []byte        // their addresses, encoded for a ticket
	news    bool          // a report may have changed since the last turn
	changed chan struct{} // nil while nobody listens

	stirred  chan struct{}
	stop     chan struct{}
	stopped  chan struct{}
	lastTurn atomic.Int64 // the clock when the loop last turned
}

// link has a codec for the loop, and one for the peer's own goroutine.
type link struct{ out, in codec }

// Start opens the data directory, binds the port and begins to vote, or to join.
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
		config: config, identity: lease.Identity{Name: config.Name, Incarnation: newIncarnation()}, seats: map[string]*seat{},
		stirred: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	links, err := config.links()
	if err != nil {
		return nil, err
	}
	member := protocol.Config{
		Identity: n.identity, Voters: config.Peers, Lost: config.Lost, Reserve: reserve, Capacity: config.Capacity,
		TTL: protocol.Duration(config.TTL), MaxTTL: protocol.Duration(config.MaxTTL),
		Witness: config.Witness, Available: config.Mode == ModeAvailable,
	}
	if config.DataDir != "" {
		if n.writer, err = openWriter(n, &member); err != nil {
			return nil, err
		}
	}
	// The wait of rule 1 counts from here, so an earlier process must be gone by
	// now. Only the port can show that, and callbacks wait on the mutex until then.
	n.mutex.Lock()
	links.Incarnation, links.Receive, links.Changed = n.identity.Incarnation, n.receive, n.linkChanged
	links.Outdated, links.Serve = n.hearOutdated, n.serve
	n.network, err = config.Connect(links)
	n.member = protocol.New(n.now(), member)
	n.mutex.Unlock()
	if err != nil {
		return nil, errors.Join(err, n.writer.close())
	}
	n.lastTurn.Store(int64(config.Clock()))
	go n.loop()
	return n, nil
}

func newIncarnation() uint64 {
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	return max(1, binary.BigEndian.Uint64(random[:])>>1)
}

func (n *Node) now() protocol.Time { return protocol.Time(n.config.Clock()) }

func micros(t time.Time) lease.Token { return lease.Token(max(0, t.UnixMicro())) }

// update feeds the member an event. The clock is read under the lock, so the
// member never sees time go back.
func (n *Node) update(event func(now protocol.Time)) {
	n.mutex.Lock()
	event(n.now())
	n.mutex.Unlock()
	select {
	case n.stirred <- struct{}{}:
	default:
	}
}

// call has the loop tell a host something, once it has let go of the mutex.
func (n *Node) call(f func()) { n.calls = append(n.calls, f) }

func (n *Node) link(peer string) *link {
	l, found := n.links.Load(peer)
	if !found {
		l, _ = n.links.LoadOrStore(peer, new(link))
	}
	return l.(*link)
}

func (n *Node) receive(from string, incarnation uint64, frame []byte) error {
	status, err := n.link(from).in.decode(frame)
	switch {
	case errors.Is(err, errMissed):
		n.update(func(now protocol.Time) { n.member.Missed(now, from) })
	case err != nil:
		return err
	default:
		n.update(func(now protocol.Time) {
			n.member.Receive(now, micros(time.Now()), from, incarnation, status)
			n.news = n.news || newsworthy(status)
		})
	}
	return nil
}

func (n *Node) linkChanged(peer string, up bool) {
	if !up {
		n.links.Delete(peer)
	}
	n.update(func(now protocol.Time) {
		n.member.Link(now, peer, up)
		n.news = true
	})
}

func (n *Node) hearOutdated(name string, voters []string) {
	n.update(func(now protocol.Time) {
		n.member.HearOutdated(name, voters, now.Add(protocol.Duration(max(outdatedFor, n.config.MaxTTL))))
	})
}

func (n *Node) loop() {
	defer close(n.stopped)
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	var warner warner
	var giveUp <-chan time.Time
	for stop := n.stop; ; {
		select {
		case <-alarm.C:
		case <-n.stirred:
		case <-stop:
			stop, giveUp = nil, time.After(lastWords)
		case <-giveUp:
			return
		}
		wake, backlog := n.turn(stop == nil)
		if stop == nil && !backlog {
			return
		}
		warner.review(n)
		alarm.Reset(time.Duration(wake.Sub(n.now())))
	}
}

// turn advances the member, carries out what it asks, and returns when to do so again.
func (n *Node) turn(closing bool) (wake protocol.Time, backlog bool) {
	n.mutex.Lock()
	now := n.now()
	output := n.member.Advance(now, micros(time.Now()))
	calls := n.calls
	n.calls, backlog = nil, closing && n.member.Backlog()
	if n.changed != nil && (n.news || slices.ContainsFunc(output.Sends, func(e protocol.Envelope) bool { return newsworthy(e.Status) })) {
		close(n.changed)
		n.changed = nil
	}
	n.news = false
	if output.Book != nil {
		output.Book = maps.Clone(output.Book)
		maps.DeleteFunc(output.Book, func(_, address string) bool { return address == "" })
		n.voters = encode(output.Book)
	}
	n.mutex.Unlock()

	if output.Write != nil {
		n.writer.writes <- output.Write
	}
	for _, send := range output.Sends {
		out := new(codec)
		if l, found := n.links.Load(send.To); found {
			out = &l.(*link).out
		}
		n.network.Send(send.To, out.encode(send))
	}
	if output.Book != nil {
		n.network.SetPeers(output.Book)
	}
	for _, call := range calls {
		call()
	}
	n.lastTurn.Store(int64(now))
	return output.Wake, backlog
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
