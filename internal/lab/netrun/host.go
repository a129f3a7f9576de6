package netrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/internal/lab/instance"
)

const (
	// DefaultTimeout is how long a node waits for a neighbour.
	DefaultTimeout = 15 * time.Second
	// Tick is the unit of an asynchronous algorithm's timers.
	Tick = 10 * time.Millisecond

	// defaultSilence is how long a link may carry nothing before it is dialled again.
	defaultSilence = 2 * time.Second
	// linger is how long a node that knows the outcome stays for a neighbour that
	// can do without it. Some limit is needed: no last word can be known to arrive.
	linger = time.Second
)

// ErrConfig marks the errors of [Run] that mean that the node never started.
var ErrConfig = errors.New("cannot start the node")

// Config describes one node of an election.
type Config struct {
	Setup *instance.Setup
	// Options are whatever else shaped the algorithm. They must be equal at all nodes.
	Options map[string]string
	ID      election.ID
	// Peers holds the addresses of this node and its neighbours, and may hold others.
	Peers    map[election.ID]string
	Listen   string
	Listener net.Listener // Run closes it
	Security transport.Security
	Timeout  time.Duration
	MaxDelay time.Duration // for [Keep] alone; the same at all nodes
	Logger   *slog.Logger
	Record   bool // whether to keep Result.Steps
	// Crowded says that all nodes share this machine, so that a silent neighbour is
	// only a slow one. It must be the same at all nodes.
	Crowded bool
}

// Result is one node's part in an election.
type Result struct {
	Leader   election.ID       // on which all agree; election.None after an error
	Decision election.ID       // this node's own
	Quiet    bool              // the algorithm ran to its end everywhere
	Absent   []election.ID     // nodes that it went ahead without
	Messages instance.Messages // that this node's process sent
	Tree     []election.Port
	Steps    []Step
}

// Run takes part in an election, and returns when no neighbour needs this node.
func Run(ctx context.Context, config Config) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h, err := start(ctx, config)
	if err != nil {
		return Result{}, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	interrupted := h.run(ctx)
	cancel() // frees the mesh's callbacks
	_ = h.mesh.Close()

	n := h.node
	result := Result{Decision: n.observer.decision, Quiet: n.polled, Messages: n.observer.messages, Steps: n.observer.steps}
	if viewer, ok := n.observer.process.(election.Viewer); ok && n.polled {
		result.Tree = viewer.View().Tree
	}
	switch {
	case interrupted != nil:
		return result, interrupted
	case n.outcome.Problem != "":
		return result, errors.New(n.outcome.Problem)
	}
	result.Leader, result.Absent = n.outcome.Leader, slices.DeleteFunc(slices.Clone(n.neighbours), n.takesPart)
	return result, nil
}

type host struct {
	node       *node
	mesh       *transport.Mesh
	timeout    time.Duration
	silence    time.Duration
	events     chan func() // from the mesh's goroutines
	neighbours map[string]*neighbour

	started, begun, ended time.Time
	checked               time.Time
}

type neighbour struct {
	id          election.ID
	up          bool
	downSince   time.Time
	incarnation uint64 // 0 until it has spoken
	lastSent    time.Time
	confirmed   uint64 // how many of its items we have confirmed
}

func name(id election.ID) string { return strconv.FormatInt(int64(id), 10) }

func start(ctx context.Context, config Config) (*host, error) {
	h := &host{
		timeout: cmp.Or(config.Timeout, DefaultTimeout), silence: defaultSilence, events: make(chan func(), 256),
		neighbours: map[string]*neighbour{}, started: time.Now(),
	}
	p, links, err := config.resolve()
	if err != nil {
		if config.Listener != nil {
			_ = config.Listener.Close()
		}
		return nil, err
	}
	if config.Crowded {
		// More dials would only make the machine busier, so each pair makes one at a time.
		h.silence = max(h.silence, h.timeout)
		links.Patience = h.silence
		links.Awaited = slices.DeleteFunc(slices.Collect(maps.Keys(links.Peers)), func(peer string) bool { return peer > links.Name })
	}
	links.Silence = h.silence
	for _, id := range p.neighbours {
		h.neighbours[name(id)] = &neighbour{id: id}
	}
	post := func(event func()) {
		select {
		case h.events <- event:
		case <-ctx.Done():
		}
	}
	links.Changed = func(peer string, up bool) { post(func() { h.changed(h.neighbours[peer], up) }) }
	links.Receive = func(from string, incarnation uint64, data []byte) error {
		post(func() { h.receive(h.neighbours[from], incarnation, data) })
		return nil
	}
	if h.mesh, err = transport.Start(links); err != nil {
		return nil, err
	}
	h.node = newNode(config.Setup, p, config.Record)
	return h, nil
}

func (c Config) resolve() (p place, links transport.Config, err error) {
	if c.Timeout < 0 {
		return p, links, errors.New("the timeout is negative")
	}
	if err := Check(c.Setup); err != nil {
		return p, links, err
	}
	if p, err = locate(c.Setup, c.ID); err != nil {
		return p, links, err
	}
	for _, id := range slices.Sorted(maps.Keys(c.Peers)) {
		if _, known := c.Setup.Position(id); !known {
			return p, links, fmt.Errorf("the peers include %d, but the ids are %s", id, instance.List(c.Setup.IDs))
		}
	}
	links = transport.Config{
		Cluster: "elect", Name: name(c.ID), Incarnation: rand.Uint64() | 1, Peers: map[string]string{},
		Listen: c.Listen, Listener: c.Listener, Terms: terms(c.Setup, c.Options), Logger: c.Logger,
	}
	var unknown []election.ID
	for _, id := range append([]election.ID{c.ID}, p.neighbours...) {
		if links.Peers[name(id)] = c.Peers[id]; c.Peers[id] == "" {
			unknown = append(unknown, id)
		}
	}
	if unknown != nil {
		return p, links, fmt.Errorf("the peers have no address for %s: a node needs its own and its neighbours'", instance.List(unknown))
	}
	links.Credentials, err = c.Security.Credentials()
	return p, links, err
}

// checkInterval is how often deadlines are looked at when nothing else happens.
func (h *host) checkInterval() time.Duration { return min(h.silence/20, linger) }

func (h *host) run(ctx context.Context) error {
	wake := time.NewTimer(0)
	defer wake.Stop()
	for {
		select {
		case <-ctx.Done():
			if h.node.outcome != nil {
				return nil
			}
			h.node.fail(errors.New("it was interrupted"))
			h.flush(time.Now())
			return context.Cause(ctx)
		case <-wake.C:
		case event := <-h.events:
			h.node.advance(election.Time(time.Since(h.started) / Tick))
			event()
			for range len(h.events) { // one frame to each neighbour answers them all
				(<-h.events)()
			}
		}
		now := time.Now()
		h.node.advance(election.Time(now.Sub(h.started) / Tick))
		h.watch(now)
		h.flush(now)
		if h.mayLeave(now) {
			return nil
		}
		if len(h.node.timers) > 0 {
			wake.Reset(Tick)
		} else {
			wake.Reset(h.checkInterval())
		}
	}
}

func (h *host) changed(other *neighbour, up bool) {
	other.up, other.downSince, other.lastSent = up, time.Now(), time.Time{}
	h.node.channels[other.id].rewind()
}

func (h *host) receive(from *neighbour, incarnation uint64, data []byte) {
	if from.incarnation = cmp.Or(from.incarnation, incarnation); from.incarnation != incarnation {
		h.node.blame(from.id, errors.New("it has restarted, and forgotten the election so far"))
		return
	}
	var f frame
	if err := wire.Unmarshal(data, &f); err != nil {
		h.node.blame(from.id, err)
		return
	}
	h.node.receive(from.id, f)
}

// watch ends the election if a neighbour refuses or stays away, and begins one
// that was waiting to see who would come.
func (h *host) watch(now time.Time) {
	n := h.node
	overdue := n.living == nil && now.Sub(h.started) >= h.timeout
	if n.outcome == nil && (overdue || now.Sub(h.checked) >= h.checkInterval()) {
		h.checked = now
		if err := h.checkLinks(now); err != nil {
			n.fail(err)
		}
	}
	if n.living == nil {
		var present []election.ID
		for _, other := range h.neighbours {
			if other.up {
				present = append(present, other.id)
			}
		}
		n.muster(present, overdue)
	}
}

func (h *host) checkLinks(now time.Time) error {
	if h.node.living != nil && h.begun.IsZero() {
		h.begun = now
	}
	var missing []string
	for _, link := range h.mesh.Links() {
		other := h.neighbours[link.Name]
		switch {
		case link.Up:
			other.downSince = now // a link may fall silent long before it is closed
		case !h.node.takesPart(other.id):
		case link.Refused: // it is alive, so to elect without it could make two leaders
			return fmt.Errorf("cannot link with neighbour %s: %s", link.Name, link.Cause)
		case h.node.living != nil && now.Sub(h.begun) >= h.timeout && now.Sub(other.downSince) >= h.timeout:
			missing = append(missing, fmt.Sprintf("neighbour %s at %s (%s)", link.Name, link.Address, link.Cause))
		}
	}
	if missing != nil {
		return fmt.Errorf("waited %v for %s", h.timeout, strings.Join(missing, " and "))
	}
	return nil
}

func (h *host) flush(now time.Time) {
	for peer, other := range h.neighbours {
		c := h.node.channels[other.id]
		// Confirmations wait for a frame to ride on, until somebody is waiting to leave.
		urgent := h.node.outcome != nil && other.confirmed < c.received
		for beat := now.Sub(other.lastSent) >= h.silence/4-h.checkInterval(); other.up && (beat || urgent || c.due()); beat, urgent = false, false {
			data, err := wire.Marshal(c.nextFrame())
			if err != nil {
				h.node.fail(err)
				return
			}
			h.mesh.Send(peer, data)
			other.lastSent, other.confirmed = now, c.received
		}
	}
}

// mayLeave reports whether each neighbour has the outcome, or must do without.
func (h *host) mayLeave(now time.Time) bool {
	n := h.node
	if n.outcome == nil {
		return false
	}
	if h.ended.IsZero() {
		h.ended = now
	}
	for _, other := range h.neighbours {
		patience := h.timeout
		if n.knowing[other.id] || n.outcome.Problem != "" {
			patience = linger
		}
		if n.takesPart(other.id) && len(n.channels[other.id].unconfirmed) > 0 && now.Sub(h.ended) < patience {
			return false
		}
	}
	return true
}
