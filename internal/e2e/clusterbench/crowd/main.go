// Command crowd is a member that campaigns in many elections through the
// library, for BenchmarkManyElections. It takes the flags of "hustings node".
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/config"
)

func main() { log.Fatal(run()) }

func run() error {
	elections := pflag.Int("elections", 1, "how many to campaign in")
	loader := config.Bind(pflag.CommandLine, config.Node, func(*pflag.FlagSet) {})
	pflag.Parse()
	settings, err := loader.Load()
	if err != nil {
		return err
	}
	secret, err := config.ReadSecret(settings.SecretFiles[0])
	if err != nil {
		return err
	}
	node, err := hustings.Start(hustings.Config{
		Name: settings.Name, Peers: settings.Peers, Secret: secret, TTL: settings.TTL, DataDir: settings.DataDir,
		Logger: slog.New(slog.NewJSONHandler(os.Stderr, nil)),
	})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(context.Background())
	for i := range *elections {
		election, err := node.Election(fmt.Sprint("shard-", i))
		if err != nil {
			return err
		}
		group.Go(func() error {
			return election.Lead(ctx, func(ctx context.Context, _ hustings.Tenure) error {
				<-ctx.Done()
				return nil
			})
		})
	}
	return group.Wait()
}
