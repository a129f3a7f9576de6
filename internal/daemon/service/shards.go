package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/guard"
)

// shardSet is the member's part in the shard set of "run --shards".
type shardSet struct {
	*hustings.Shards
	journals map[string]*journal // by key
}

// joinShards joins the shard set that has the election's name, if --shards asks for one.
func (s *Service) joinShards(node *hustings.Node) (err error) {
	cfg := s.Config
	if cfg.Shards == 0 {
		return nil
	}
	keys, set := make([]string, cfg.Shards), &shardSet{journals: map[string]*journal{}}
	for i := range keys {
		keys[i] = strconv.Itoa(i)
		set.journals[keys[i]] = &journal{log: s.Log.With("shard", keys[i])}
	}
	options := []hustings.Option{hustings.WithGrace(cfg.Grace), hustings.WithAdvertise(cfg.Advertise)}
	if s.Log.Enabled(context.Background(), slog.LevelDebug) {
		options = append(options, hustings.WithRenewalObserver(set.onRenew))
	}
	if isProbed(cfg) {
		options = append(options, hustings.WithHealth(errNotProbed))
	}
	if set.Shards, err = node.Shards(cfg.Election, options...); errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("%w: --shards: %w", hustings.ErrConfig, err)
	} else if err != nil {
		return err
	}
	s.shards = set
	return set.Set(keys)
}

func (set *shardSet) onRenew(took time.Duration) {
	for _, journal := range set.journals {
		journal.onRenew(took)
	}
}

// SetHealth passes on what the probes find.
func (s *Service) SetHealth(problem error) {
	if s.Election.SetHealth(problem); s.shards != nil {
		s.shards.SetHealth(problem)
	}
}

// SetPriority passes on what the priority command prints.
func (s *Service) SetPriority(priority int) error { return s.Election.SetPriority(priority) }

// RunShards runs a copy of a command for each shard that this member owns. Unless
// it is to be restarted, the first copy that ends by itself stops the rest, and is
// returned as a [*guard.Exit].
func (s *Service) RunShards(ctx context.Context, jobs *guard.Pool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	return s.shards.Lead(ctx, func(ctx context.Context, key string, tenure hustings.Tenure) error {
		job, err := jobs.Get()
		if err != nil {
			return err
		}
		defer jobs.Put(job)
		defer s.attendShard(key, tenure)()
		err = s.runUnder(ctx, tenure, job, shardVariable+key)
		if ended, exited := errors.AsType[*guard.Exit](err); exited && s.Config.OnExit == config.Exit {
			s.Log.Info(ended.Error(), "shard", key, "code", ended.Code)
			cancel(err)
		}
		return err
	})
}

const shardVariable = "HUSTINGS_SHARD="

// attendShard starts what goes with a shard's tenure: its log lines, journal and hooks.
func (s *Service) attendShard(key string, tenure hustings.Tenure) (end func()) {
	log, journal := s.Log.With("election", s.Config.Election, "shard", key, "token", tenure.Token()), s.shards.journals[key]
	log.Info("elected")
	journal.begin(tenure.Lease())
	s.hooks.shard("elected", s.Config.Hooks.Elected, key, tenure)
	return func() {
		s.hooks.shard("deposed", s.Config.Hooks.Deposed, key, tenure)
		journal.end()
		cause := "the command ended"
		if told := tenure.Lease().Cause(); told != nil {
			cause = told.Error()
		}
		log.Info("deposed", "cause", cause)
	}
}
