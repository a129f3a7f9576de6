package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/target"
)

var errTimeout = errors.New("gave up waiting")

// session is a client of a cluster, with what the command was told.
type session struct {
	client   driver.Client
	election string
	timeout  time.Duration
}

// limit bounds one piece of work by --timeout.
func (s session) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("%w after %v", errTimeout, s.timeout))
}

// asClient makes cmd a client of a cluster that runs act on an election, for a limited time.
func asClient(cmd *cobra.Command, targets target.Set, timeout time.Duration, act func(context.Context, driver.Client, string) error) {
	withClient(cmd, targets, timeout, func(s session) error {
		ctx, cancel := s.limit(cmd.Context())
		defer cancel()
		return act(ctx, s.client, s.election)
	})
}

// withClient is asClient for a command that applies the limit itself.
func withClient(cmd *cobra.Command, targets target.Set, timeout time.Duration, act func(session) error) {
	cmd.Flags().DurationVar(&timeout, "timeout", timeout, "how long to wait")
	load := bindConfig(cmd, targets, config.Client)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if timeout <= 0 {
			return errors.New("--timeout must be positive")
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		arbiter, err := targets.Locate(cfg)
		if err != nil {
			return err
		}
		s := session{election: cfg.Election, timeout: timeout}
		ctx, cancel := s.limit(cmd.Context())
		defer cancel()
		if s.client, err = arbiter.Dial(ctx); err != nil {
			return withExitCode(err)
		}
		defer s.client.Close()
		return withExitCode(act(s))
	}
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
