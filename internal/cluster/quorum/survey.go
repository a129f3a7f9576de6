package quorum

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/status"
)

// stragglerWait is the least time that the others get once one member has
// answered. Without such a limit a frozen member would hold up every request.
const stragglerWait = 250 * time.Millisecond

type answer struct {
	member string
	report status.Report
	err    error
}

// Status prefers the leader's view, and then that of the best connected member.
func (c Client) Status(ctx context.Context, election, from string) (status.Report, error) {
	names := slices.Sorted(maps.Keys(c.Peers))
	if from != "" {
		if !slices.Contains(names, from) {
			return status.Report{}, fmt.Errorf("%w: %q is not among the peers (%s)", driver.ErrConfig, from, strings.Join(names, ", "))
		}
		names = []string{from}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began, answers := time.Now(), make(chan answer, len(names))
	for _, name := range names {
		go func() {
			got, err := c.call(ctx, name, encode(request{Verb: verbStatus, Election: election}))
			answers <- answer{name, got.Report, err}
		}()
	}
	var reports []status.Report
	var failures []string
	for range names {
		switch got := <-answers; {
		case got.err != nil:
			failures = append(failures, fmt.Sprintf("%s (%s)", got.member, transport.Cause(got.err)))
		case got.report.IsLeader:
			return got.report, nil
		default:
			if reports = append(reports, got.report); len(reports) == 1 {
				time.AfterFunc(stragglerWait+2*time.Since(began), cancel)
			}
		}
	}
	if len(reports) == 0 {
		slices.Sort(failures)
		return status.Report{}, fmt.Errorf("no member answered: %s", strings.Join(failures, ", "))
	}
	slices.SortFunc(reports, func(a, b status.Report) int { return strings.Compare(a.Name, b.Name) })
	return slices.MaxFunc(reports, func(a, b status.Report) int { return reach(a) - reach(b) }), nil
}

func reach(report status.Report) (members int) {
	for _, member := range report.Members {
		if member.Reachable {
			members++
		}
	}
	return members
}

// Resign finds the leader, and asks it to hand over.
func (c Client) Resign(ctx context.Context, election, heir string) (uint64, error) {
	report, err := c.Status(ctx, election, "")
	switch {
	case err != nil || report.Leader == nil:
		return 0, err
	case heir != "" && !slices.ContainsFunc(report.Members, func(m status.Member) bool { return m.Name == heir }):
		return 0, fmt.Errorf("%w: the cluster has no member called %q", driver.ErrConfig, heir)
	case c.Peers[*report.Leader] == "":
		return 0, fmt.Errorf("%w: the leader, %s, is not among the peers given", driver.ErrConfig, *report.Leader)
	}
	token, err := c.AskToResign(ctx, *report.Leader, election, heir)
	if err != nil {
		return 0, fmt.Errorf("%s did not resign: %w", *report.Leader, err)
	}
	return token, nil
}
