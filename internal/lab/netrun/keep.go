package netrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/internal/lab/instance"
)

// DefaultMaxDelay is the longest that [Keep] expects a message to take.
const DefaultMaxDelay = 250 * time.Millisecond

// CheckKeep refuses an election that cannot be kept running.
func CheckKeep(s *instance.Setup, maxDelay time.Duration) error {
	switch name := s.Algorithm.Name; {
	case maxDelay != 0 && (maxDelay < Tick || maxDelay > time.Hour):
		return fmt.Errorf("the longest delay is %v: it must be from %v to an hour", maxDelay, Tick)
	case !tolerant(s):
		return fmt.Errorf("%s tolerates no crash, so it cannot keep running: that takes an algorithm for complete graphs that uses timeouts", name)
	case !s.Notices():
		return fmt.Errorf("%s has no Notice method with which to replace a leader, so it cannot keep running", name)
	}
	return Check(s)
}

// Keep takes part in one election after another, until ctx ends or the algorithm
// panics. It calls report, on this goroutine, whenever this node's decision changes.
func Keep(ctx context.Context, config Config, report func(leader election.ID)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h, err := startKeeping(ctx, config)
	if err != nil {
		if config.Listener != nil {
			_ = config.Listener.Close()
		}
		return fmt.Errorf("%w: %w", ErrConfig, err)
	}
	defer func() {
		cancel() // frees the mesh's callbacks
		_ = h.mesh.Close()
	}()
	ticker := time.NewTicker(h.tick)
	defer ticker.Stop()
	for k, reported := h.keeper, election.None; ; {
		select {
		case <-ctx.Done():
			return nil
		case event := <-h.events:
			event()
		case <-ticker.C:
			// Time is counted in ticks handled, so a freeze of this node expires no timer.
			for range len(h.events) {
				(<-h.events)()
			}
			if err := h.refusal(); err != nil {
				return err
			}
			k.advance()
		}
		if k.failure != nil {
			return k.failure
		}
		if k.decision != reported {
			reported = k.decision
			report(reported)
		}
	}
}

type keeperHost struct {
	keeper *keeper
	mesh   *transport.Mesh
	tick   time.Duration
	events chan func() // from the mesh's goroutines
}

func startKeeping(ctx context.Context, config Config) (*keeperHost, error) {
	if err := CheckKeep(config.Setup, config.MaxDelay); err != nil {
		return nil, err
	}
	p, link, err := config.resolve()
	if err != nil {
		return nil, err
	}
	maxDelay := cmp.Or(config.MaxDelay, DefaultMaxDelay)
	h := &keeperHost{tick: maxDelay / time.Duration(ticksPerDelay), events: make(chan func(), 256)}
	h.keeper = newKeeper(config.Setup, p, election.Duration(cmp.Or(config.Timeout, DefaultTimeout)/h.tick), h.send)
	post := func(event func()) {
		select {
		case h.events <- event:
		case <-ctx.Done():
		}
	}
	ids := map[string]election.ID{}
	for _, id := range p.neighbours {
		ids[name(id)] = id
	}
	link.Terms["keep-running"], link.Silence = "with delays up to "+maxDelay.String(), max(defaultSilence, 8*maxDelay)
	link.Changed = func(peer string, up bool) { post(func() { h.keeper.link(ids[peer], up) }) }
	link.Receive = func(from string, _ uint64, data []byte) error {
		var n note
		if err := wire.Unmarshal(data, &n); err != nil {
			return err
		}
		post(func() { h.keeper.receive(ids[from], n) })
		return nil
	}
	h.mesh, err = transport.Start(link)
	return h, err
}

func (h *keeperHost) send(to election.ID, n note) {
	data, _ := wire.Marshal(n) // a note always encodes
	h.mesh.Send(name(to), data)
}

// refusal returns an error if a neighbour's setup differs before this node has
// begun. Once it has, such a neighbour is only absent, and cannot end the run.
func (h *keeperHost) refusal() error {
	if k := h.keeper; k.process != nil || len(k.linked) > 0 {
		return nil
	}
	var refusals []error
	for _, link := range h.mesh.Links() {
		if link.Refused {
			refusals = append(refusals, fmt.Errorf("cannot link with neighbour %s: %s", link.Name, link.Cause))
		}
	}
	return errors.Join(refusals...)
}
