// Command fleet is the library's side of the benchmarks of shards and joined members.
// It takes the flags of "hustings node", and logs its live heap on SIGINT and its
// count of leases on SIGHUP.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/config"
)

var logger = slog.New(slog.NewJSONHandler(os.Stderr, nil))

var working, ended atomic.Int64

func main() { log.Fatal(run()) }

func run() error {
	keys := pflag.Int("keys", 0, "serve a shard set of so many keys, in place of the election")
	elections := pflag.Int("elections", 0, "campaign in so many elections, in place of the one")
	copies := pflag.Int("copies", 1, "be so many members, which must join")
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
	signals, failed := make(chan os.Signal, 1), make(chan error)
	signal.Notify(signals, os.Interrupt, syscall.SIGHUP)
	logger.Info("ready") // for those signals
	for i := range *copies {
		member := hustings.Config{
			Name: settings.Name, Peers: settings.Peers, Join: settings.Join, Witness: settings.Witness,
			Secret: secret, TTL: settings.TTL, DataDir: settings.DataDir, Logger: logger,
		}
		if *copies > 1 {
			member.Name = fmt.Sprint(settings.Name, "-", i)
		}
		if *copies > 1 || *elections > 0 {
			member.Logger = slog.New(slog.DiscardHandler)
		}
		node, err := hustings.Start(member)
		switch {
		case err != nil:
			return err
		case settings.Witness:
		case *keys > 0:
			go func() { failed <- serve(node, *keys) }()
		case *elections > 0:
			counted := counting(*elections)
			for i := range *elections {
				go func() { failed <- lead(node, fmt.Sprint("job-", i), settings.Priority, counted) }()
			}
		default:
			go func() { failed <- lead(node, "default", settings.Priority, counting(1)) }()
		}
	}
	for {
		select {
		case err := <-failed:
			return err
		case received := <-signals:
			if received == syscall.SIGHUP {
				logger.Info("holding", "count", working.Load())
				continue
			}
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			logger.Info("heap", "count", memory.HeapAlloc+memory.StackInuse)
		}
	}
}

func lead(node *hustings.Node, name string, priority int, work func(context.Context, hustings.Tenure) error) error {
	election, err := node.Election(name, hustings.WithPriority(priority))
	if err != nil {
		return err
	}
	return election.Lead(context.Background(), work)
}

func serve(node *hustings.Node, count int) error {
	set, err := node.Shards("tenants")
	if err != nil {
		return err
	}
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprint("tenant-", i)
	}
	if err := set.Set(keys); err != nil {
		return err
	}
	work := counting(count)
	return set.Lead(context.Background(), func(ctx context.Context, _ string, tenure hustings.Tenure) error { return work(ctx, tenure) })
}

// counting returns work that logs each time that it has begun or ended on another
// twentieth of a total, and the first time that any ends.
func counting(total int) func(context.Context, hustings.Tenure) error {
	note := func(now int64) {
		if now%int64(max(1, total/20)) == 0 {
			logger.Info("working", "count", now)
		}
	}
	return func(ctx context.Context, _ hustings.Tenure) error {
		note(working.Add(1))
		<-ctx.Done()
		if note(working.Add(-1)); ended.Add(1) == 1 {
			logger.Info("ended", "cause", context.Cause(ctx).Error())
		}
		return nil
	}
}
