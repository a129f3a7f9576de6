// Scheduler runs a gocron job once for each tick, across a cluster. Start one for each name:
//
//	go run ./scheduler --name a
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/spf13/pflag"

	"github.com/hustings/hustings"
)

func main() {
	if err := run(); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run() error {
	name := pflag.String("name", "a", "this member")
	peers := pflag.StringToString("peers", map[string]string{"a": "localhost:7401", "b": "localhost:7402", "c": "localhost:7403"}, "every member")
	pflag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	node, err := hustings.Start(hustings.Config{Name: *name, Peers: *peers})
	if err != nil {
		return err
	}
	defer node.Close()
	return schedule(ctx, node, func(_ context.Context, tick time.Time, token uint64) {
		fmt.Printf("%s ran the job for %s, with token %d\n", *name, tick.Format(time.TimeOnly), token)
	})
}

// schedule runs job every five seconds while this member leads.
//
// Each tenure has a scheduler of its own. A gocron Elector would be asked only as
// a job starts; this way a running job is also cancelled when the lease is in
// danger, and a handover waits for it.
func schedule(ctx context.Context, node *hustings.Node, job func(ctx context.Context, tick time.Time, token uint64)) error {
	election, err := node.Election("scheduler")
	if err != nil {
		return err
	}
	return election.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
		// Shutdown must outwait any job, because the lease is released when it returns.
		scheduler, err := gocron.NewScheduler(gocron.WithStopTimeout(24 * time.Hour))
		if err != nil {
			return err
		}
		task := gocron.NewTask(func(ctx context.Context) {
			// Every member names a tick alike, and only one claim of it succeeds.
			tick := time.Now().Truncate(5 * time.Second)
			switch err := tenure.Claim(ctx, tick); {
			case err == nil:
				job(ctx, tick, tenure.Token())
			case !errors.Is(err, hustings.ErrClaimed):
				log.Printf("the job for %v did not run here: %v", tick, err)
			}
		})
		// Starting at once catches up on a tick that came during the failover.
		_, err = scheduler.NewJob(gocron.CronJob("*/5 * * * * *", true), task, gocron.WithStartAt(gocron.WithStartImmediately()),
			gocron.WithContext(ctx), gocron.WithSingletonMode(gocron.LimitModeReschedule))
		if err == nil {
			scheduler.Start()
			<-ctx.Done()
		}
		return errors.Join(err, scheduler.Shutdown())
	})
}
