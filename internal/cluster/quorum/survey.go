package quorum

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/status"
)

// stragglerWait is the least time that the others get once one member has
// answered. Without such a limit a frozen member would hold up every request.
const stragglerWait = 250 * time.Millisecond

type answer struct {
	from   contact
	report status.Report
	err    error
}

// Status prefers the leader's view, and then that of the best connected voter.
func (c Client) Status(ctx context.Context, election, from string) (status.Report, error) {
	if from == "" {
		got := c.survey(ctx, election, c.contacts(ctx))
		return got.report, got.err
	}
	voters := c.Peers
	if len(c.Join) > 0 {
		got := c.survey(ctx, election, c.contacts(ctx))
		if got.err != nil {
			return got.report, got.err
		}
		voters = addresses(got.report)
	}
	if voters[from] == "" {
		var names []string
		for _, voter := range contacts(voters) {
			names = append(names, voter.name)
		}
		return status.Report{}, fmt.Errorf("%w: %q is not among the peers (%s)", driver.ErrConfig, from, strings.Join(names, ", "))
	}
	got := c.survey(ctx, election, []contact{{from, voters[from]}})
	return got.report, got.err
}

// addresses returns those of the voters in a report.
func addresses(report status.Report) map[string]string {
	voters := map[string]string{}
	for _, member := range report.Members {
		if member.Address != "" {
			voters[member.Name] = member.Address
		}
	}
	return voters
}

func (c Client) survey(ctx context.Context, election string, voters []contact) answer {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began, answers := time.Now(), make(chan answer, len(voters))
	for _, voter := range voters {
		go func() {
			got, err := c.call(ctx, voter, encode(request{Verb: verbStatus, Election: election}))
			answers <- answer{voter, got.Report, err}
		}()
	}
	var views []answer
	var failures []string
	for range voters {
		switch got := <-answers; {
		case got.err != nil:
			failures = append(failures, fmt.Sprintf("%s (%s)", got.from, transport.Cause(got.err)))
		case got.report.IsLeader:
			return got
		default:
			if views = append(views, got); len(views) == 1 {
				time.AfterFunc(stragglerWait+2*time.Since(began), cancel)
			}
		}
	}
	if len(views) == 0 {
		slices.Sort(failures)
		return answer{err: fmt.Errorf("no member answered: %s", strings.Join(failures, ", "))}
	}
	return slices.MaxFunc(views, func(a, b answer) int {
		return cmp.Or(reach(a.report)-reach(b.report), readiness(a.report)-readiness(b.report), strings.Compare(b.report.Name, a.report.Name))
	})
}

// readiness is higher for a voter that has not just started, and so knows of the grants.
func readiness(report status.Report) int {
	if report.Ready {
		return 1
	}
	return 0
}

func reach(report status.Report) (voters int) {
	for _, member := range report.Members {
		if member.Reachable && member.Voter {
			voters++
		}
	}
	return voters
}

// Resign finds the leader, and asks it to hand over: itself if it answered, and
// otherwise through the voter that did.
func (c Client) Resign(ctx context.Context, election, heir string, only uint64) (uint64, error) {
	got := c.survey(ctx, election, c.contacts(ctx))
	report, verb := got.report, verbPass
	switch {
	case got.err != nil || report.Leader == nil || only != 0 && only != *report.Token:
		return 0, got.err
	case heir != "" && !slices.ContainsFunc(report.Members, func(m status.Member) bool { return m.Name == heir }):
		return 0, fmt.Errorf("%w: the cluster has no member called %q", driver.ErrConfig, heir)
	case report.IsLeader:
		verb = verbResign
	}
	answer, err := c.call(ctx, got.from, encode(request{Verb: verb, Election: election, Heir: heir, Token: lease.Token(only)}))
	if err == nil && verb == verbPass && answer.Token == 0 {
		err = fmt.Errorf("%s does not hear it", report.Name)
	}
	if err != nil {
		return 0, fmt.Errorf("%s did not resign: %w", *report.Leader, err)
	}
	return answer.Token, nil
}
