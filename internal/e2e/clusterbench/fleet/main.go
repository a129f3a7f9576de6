// Command fleet is the library's side of the benchmarks of shards and joined members.
// It takes the flags of "hustings node", and logs its live heap on SIGINT.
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

	"github.com/spf13/pflag"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/config"
)

var logger = slog.New(slog.NewJSONHandler(os.Stderr, nil))

func main() { log.Fatal(run()) }

func run() error {
	keys := pflag.Int("keys", 0, "serve a shard set of so many keys, in place of the election")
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
	interrupts, failed := make(chan os.Signal, 1), make(chan error)
	signal.Notify(interrupts, os.Interrupt)
	for i := range *copies {
		member := hustings.Config{
			Name: settings.Name, Peers: settings.Peers, Join: settings.Join, Witness: settings.Witness,
			Secret: secret, TTL: settings.TTL, DataDir: settings.DataDir, Logger: logger,
		}
		if *copies > 1 {
			member.Name, member.Logger = fmt.Sprint(settings.Name, "-", i), slog.New(slog.DiscardHandler)
		}
		node, err := hustings.Start(member)
		switch {
		case err != nil:
			return err
		case settings.Witness:
		case *keys > 0:
			go func() { failed <- serve(node, *keys) }()
		default:
			go func() { failed <- lead(node, settings.Priority) }()
		}
	}
	for {
		select {
		case err := <-failed:
			return err
		case <-interrupts:
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			logger.Info("heap", "count", memory.HeapAlloc+memory.StackInuse)
		}
	}
}

func lead(node *hustings.Node, priority int) error {
	election, err := node.Election("default", hustings.WithPriority(priority))
	if err != nil {
		return err
	}
	return election.Lead(context.Background(), func(ctx context.Context, _ hustings.Tenure) error {
		<-ctx.Done()
		return nil
	})
}

// serve logs each time that work has begun or ended on another twentieth of the keys,
// and the first time that any ends.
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
	var working, ended atomic.Int64
	note := func(now int64) {
		if now%int64(max(1, count/20)) == 0 {
			logger.Info("working", "count", now)
		}
	}
	return set.Lead(context.Background(), func(ctx context.Context, _ string, _ hustings.Tenure) error {
		note(working.Add(1))
		<-ctx.Done()
		if note(working.Add(-1)); ended.Add(1) == 1 {
			logger.Info("ended", "cause", context.Cause(ctx).Error())
		}
		return nil
	})
}
