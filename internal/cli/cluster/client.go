package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/daemon/backend"
	"github.com/hustings/hustings/internal/daemon/config"
)

var errTimeout = errors.New("gave up waiting")

// asClient makes cmd a client of a cluster that runs act, for a limited time.
func asClient(cmd *cobra.Command, backends backend.Set, timeout time.Duration, act func(context.Context, backend.Client) error) {
	cmd.Flags().DurationVar(&timeout, "timeout", timeout, "how long to wait")
	load := bindConfig(cmd, backends, config.Client)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if timeout <= 0 {
			return errors.New("--timeout must be positive")
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		arbiter, err := backends.Pick(cfg)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), timeout, fmt.Errorf("%w after %v", errTimeout, timeout))
		defer cancel()
		client, err := arbiter.Connect(ctx, cfg)
		if err != nil {
			return withExitCode(err)
		}
		defer client.Close()
		return withExitCode(act(ctx, client))
	}
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
