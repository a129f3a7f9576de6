package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/daemon/target"
	"github.com/hustings/hustings/status"
)

// watchInterval is how often --watch asks. Each time costs every voter a handshake.
const watchInterval = 500 * time.Millisecond

// Status returns the command that shows who leads.
func Status(targets target.Set) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show who leads a cluster, or why nobody does",
		Long: `Show who leads and how each member stands, as the leader sees it or, failing
that, the best connected member. The exit code is 1 if nobody leads or, with
--all, if any election has no leader.

Give it a member's --config, or --peers and the same credentials.`,
		Example: `  hustings status --peers a=localhost:7400
  hustings status --config /etc/hustings/config.yaml --from b --json
  hustings status --config /etc/hustings/config.yaml --all --watch`,
	}
	var q query
	cmd.Flags().BoolVar(&q.json, "json", false, "print the report as /v1/status has it, or the listing as /v1/elections has it")
	cmd.Flags().StringVar(&q.from, "from", "", "show the view of the member with this `name`")
	cmd.Flags().BoolVar(&q.all, "all", false, "list every election and shard set")
	watching := cmd.Flags().Bool("watch", false, "print again at each change, until Ctrl-C")
	withClient(cmd, targets, 5*time.Second, func(s session) error {
		if q.all && (q.from != "" || cmd.Flags().Changed("election")) {
			return fmt.Errorf("%w: --all lists the whole cluster, so it takes neither --from nor --election", hustings.ErrConfig)
		}
		if *watching {
			return q.watch(cmd.Context(), s, cmd.OutOrStdout(), cmd.ErrOrStderr())
		}
		got, err := q.ask(cmd.Context(), s)
		switch {
		case err != nil:
			return err
		case q.json:
			err = printJSON(cmd.OutOrStdout(), got.value)
		default:
			_, err = io.WriteString(cmd.OutOrStdout(), got.text)
		}
		if err == nil && !got.well {
			return exit.With(exit.Failed, nil)
		}
		return err
	})
	return cmd
}

// query is what "hustings status" was asked.
type query struct {
	from      string
	all, json bool
}

// sight is one answer. Its values are of type any, being a report or a listing.
type sight struct {
	value  any
	steady any // less what changes all the time
	text   string
	well   bool
}

func (q query) ask(ctx context.Context, s session) (sight, error) {
	ctx, cancel := s.limit(ctx)
	defer cancel()
	if q.all {
		listing, err := list(ctx, s.client)
		return sight{listing, listing, listingText(listing), !listing.Partial && !slices.ContainsFunc(listing.Elections, vacant)}, err
	}
	report, err := s.client.Status(ctx, s.election, q.from)
	if err != nil {
		return sight{}, err
	}
	unused := func() bool {
		return report.Leader == nil && report.ShardSet() == nil && !slices.ContainsFunc(report.Members, func(m status.Member) bool { return m.Role == status.Candidate })
	}
	if unused() {
		if set, err := survey(ctx, s.client, s.election); err != nil {
			return sight{}, err
		} else if set != nil {
			report.Shards = append(report.Shards, *set)
		}
	}
	text := reportText(report)
	if unused() && !q.json {
		text += elsewhere(ctx, s.client, s.election)
	}
	return sight{report, report.Steady(), text, served(report)}, nil
}

// watch prints each answer that differs from the last. It outlasts an outage, which
// is when it is wanted most.
func (q query) watch(ctx context.Context, s session, out, problems io.Writer) error {
	var last sight
	for ticks := time.Tick(watchInterval); ; {
		got, err := q.ask(ctx, s)
		if errors.Is(err, driver.ErrConfig) || errors.Is(err, errors.ErrUnsupported) {
			return err
		} else if err != nil {
			got = sight{steady: err.Error()}
		}
		switch now := time.Now().Format(time.DateTime); {
		case ctx.Err() != nil:
			return nil
		case reflect.DeepEqual(got.steady, last.steady):
			err = nil
		case err != nil:
			_, err = fmt.Fprintf(problems, "-- %s\n%s\n\n", now, printable(err.Error()))
		case q.json:
			err = json.NewEncoder(out).Encode(got.value)
		default:
			_, err = fmt.Fprintf(out, "-- %s\n%s\n", now, got.text)
		}
		if last = got; err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
}
