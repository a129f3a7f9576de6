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

// asClient makes cmd a client of a cluster that runs act on an election, for a limited time.
func asClient(cmd *cobra.Command, targets target.Set, timeout time.Duration, act func(context.Context, driver.Client, string) error) {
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
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), timeout, fmt.Errorf("%w after %v", errTimeout, timeout))
		defer cancel()
		client, err := arbiter.Dial(ctx)
		if err != nil {
			return withExitCode(err)
		}
		defer client.Close()
		return withExitCode(act(ctx, client, cfg.Election))
	}
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
