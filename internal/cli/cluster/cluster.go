// Package cluster has the commands that run and operate a cluster.
package cluster

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/service"
	"github.com/hustings/hustings/internal/daemon/target"
)

// bindConfig gives a command its flags, and returns what reads its settings.
func bindConfig(cmd *cobra.Command, targets target.Set, use config.Use) (load func() (*config.Config, error)) {
	return config.Bind(cmd.Flags(), use, targets.Flags).Load
}

// serve runs a member for as long as body takes.
func serve(cmd *cobra.Command, targets target.Set, cfg *config.Config, body service.Body) error {
	arbiter, err := targets.Locate(cfg)
	if err != nil {
		return err
	}
	return withExitCode(service.Run(cmd.Context(), cfg, arbiter, cmd.ErrOrStderr(), body))
}

// withExitCode tells a failure from bad input.
func withExitCode(err error) error {
	_, coded := errors.AsType[*exit.Error](err)
	if err == nil || coded || errors.Is(err, hustings.ErrConfig) || errors.Is(err, hustings.ErrDataDir) || errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return exit.With(exit.Failed, err)
}
