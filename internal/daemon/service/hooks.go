package service

import (
	"context"
	"log/slog"
	"strconv"
	"sync"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/shell"
)

const mostWaitingHooks = 256

// hooks runs the user's hooks in order and one at a time. Nothing waits for a
// hook but the next one, and the end of the process.
type hooks struct {
	config *config.Config
	log    *slog.Logger

	mutex   sync.Mutex      // held while adding calls
	leader  hustings.Leader // the latest that a call was added for
	waiting chan hookCall
}

type hookCall struct {
	event, line string
	leader      hustings.Leader // whom the event is about
	shard       string          // empty without --shards
}

func newHooks(cfg *config.Config, log *slog.Logger) *hooks {
	return &hooks{config: cfg, log: log, waiting: make(chan hookCall, mostWaitingHooks+2*cfg.Shards)}
}

func (h *hooks) elected(tenure hustings.Tenure) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	self := h.self(tenure)
	h.addNewLeader(self) // follow may be slower, and the order must not vary
	h.add(hookCall{"elected", h.config.Hooks.Elected, self, ""})
}

func (h *hooks) deposed(tenure hustings.Tenure) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.add(hookCall{"deposed", h.config.Hooks.Deposed, h.self(tenure), ""})
}

func (h *hooks) shard(event, line, key string, tenure hustings.Tenure) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.add(hookCall{event, line, h.self(tenure), key})
}

func (h *hooks) self(tenure hustings.Tenure) hustings.Leader {
	return hustings.Leader{Name: h.config.Name, Token: tenure.Token(), Address: h.config.Advertise}
}

func (h *hooks) follow(ctx context.Context, election *hustings.Election) {
	for leader := range election.Watch(ctx) {
		h.mutex.Lock()
		h.addNewLeader(leader)
		h.mutex.Unlock()
	}
}

// addNewLeader ignores a leader that was only out of sight for a while.
func (h *hooks) addNewLeader(leader hustings.Leader) {
	if leader.Name != "" && (leader.Name != h.leader.Name || leader.Token != h.leader.Token) {
		h.leader = leader
		h.add(hookCall{"new-leader", h.config.Hooks.NewLeader, leader, ""})
	}
}

// add never blocks. With too many calls waiting it drops the oldest, so that
// the last hook to run is always the one for the present state.
func (h *hooks) add(call hookCall) {
	if call.line == "" {
		return
	}
	if len(h.waiting) == cap(h.waiting) {
		select {
		case dropped := <-h.waiting:
			h.log.Error("hook skipped: too many are waiting", "event", dropped.event, "token", dropped.leader.Token)
		default:
		}
	}
	h.waiting <- call
}

// run makes the calls until ctx ends, and then those that are still waiting:
// the last is often the hook that undoes this member's tenure.
func (h *hooks) run(ctx context.Context) {
	for ctx.Err() == nil || len(h.waiting) > 0 {
		select {
		case call := <-h.waiting:
			h.call(context.WithoutCancel(ctx), call)
		case <-ctx.Done():
		}
	}
}

func (h *hooks) call(ctx context.Context, call hookCall) {
	variables := identity(h.config)
	if call.shard != "" {
		variables = append(variables, shardVariable+call.shard)
	}
	_, err := shell.Run(ctx, call.line, h.config.Hooks.Timeout, append(variables,
		"HUSTINGS_EVENT="+call.event,
		"HUSTINGS_LEADER="+call.leader.Name,
		"HUSTINGS_LEADER_ADDRESS="+call.leader.Address,
		"HUSTINGS_TOKEN="+strconv.FormatUint(call.leader.Token, 10))...)
	if err != nil {
		h.log.Error("hook failed", "event", call.event, "token", call.leader.Token, "error", err)
		return
	}
	h.log.Info("hook ran", "event", call.event, "token", call.leader.Token)
}

// identity returns the variables that tell a user's command whose it is.
func identity(cfg *config.Config) []string {
	return []string{"HUSTINGS_NAME=" + cfg.Name, "HUSTINGS_ELECTION=" + cfg.Election}
}
