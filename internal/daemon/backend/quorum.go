package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/cluster/lead"
	"github.com/hustings/hustings/internal/cluster/quorum"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/status"
)

// Quorum is the default backend: the members themselves are the voters.
type Quorum struct{}

// Scheme is empty, as --arbiter is.
func (Quorum) Scheme() string { return "" }

// Flags adds nothing to the common ones.
func (Quorum) Flags(*pflag.FlagSet) {}

// Join starts a node.
func (Quorum) Join(_ context.Context, cfg *config.Config, log *slog.Logger, options ...hustings.Option) (Member, error) {
	client, err := nodeClient(cfg)
	if err != nil {
		return Member{}, err
	}
	contact, err := json.Marshal(client)
	if err != nil {
		return Member{}, err
	}
	started, err := hustings.Start(hustings.Config{
		Name: cfg.Name, Cluster: cfg.Cluster, Peers: cfg.Peers, Listen: cfg.Listen,
		Secret: client.Security.Secret, OtherSecrets: client.Security.OtherSecrets,
		CertFile: cfg.TLSCert, KeyFile: cfg.TLSKey, CAFile: cfg.TLSCA, Insecure: cfg.Insecure,
		DataDir: cfg.DataDir, TTL: cfg.TTL, MaxTTL: cfg.MaxTTL,
		Mode: hustings.Mode(cfg.Mode), Witness: cfg.Witness, Logger: log,
	})
	if _, unbound := errors.AsType[*net.OpError](err); unbound {
		return Member{}, fmt.Errorf("%w: %w", hustings.ErrConfig, err)
	} else if err != nil {
		return Member{}, err
	}
	election, err := started.Election(cfg.Election, options...)
	if err != nil {
		return Member{}, errors.Join(err, started.Close())
	}
	return Member{Election: (*lead.Election)(election), Contact: contact, Alive: (*quorum.Node)(started).Alive, Close: started.Close}, nil
}

// Release tells the voters.
func (Quorum) Release(ctx context.Context, contact, ticket []byte) error {
	var client quorum.Client
	if err := json.Unmarshal(contact, &client); err != nil {
		return err
	}
	return client.Release(ctx, ticket)
}

// Connect returns a client that asks the members on their own port.
func (Quorum) Connect(_ context.Context, cfg *config.Config) (Client, error) {
	client, err := nodeClient(cfg)
	return quorumClient{client, cfg.Election}, err
}

func nodeClient(cfg *config.Config) (quorum.Client, error) {
	client := quorum.Client{Cluster: cfg.Cluster, Peers: cfg.Peers, Security: transport.Security{
		CertFile: cfg.TLSCert, KeyFile: cfg.TLSKey, CAFile: cfg.TLSCA, Insecure: cfg.Insecure,
	}}
	if len(cfg.Peers) == 0 {
		return client, fmt.Errorf("%w: no voters are listed: give --peers NAME=HOST:PORT,... or --config FILE", hustings.ErrConfig)
	}
	var problems []error
	for i, path := range cfg.SecretFiles {
		secret, err := config.ReadSecret(path)
		if problems = append(problems, err); i == 0 {
			client.Security.Secret = secret
		} else {
			client.Security.OtherSecrets = append(client.Security.OtherSecrets, secret)
		}
	}
	problems = append(problems, client.Check(), wire.ValidateName(cfg.Cluster), wire.ValidateName(cfg.Election))
	for _, name := range cfg.Peers.Names() {
		problems = append(problems, transport.ValidateAddress(cfg.Peers[name]))
	}
	for _, problem := range problems {
		if problem != nil {
			return client, fmt.Errorf("%w: %w", hustings.ErrConfig, problem)
		}
	}
	return client, nil
}

type quorumClient struct {
	members  quorum.Client
	election string
}

// stragglerWait is the least time that the others get once one member has
// answered. Without such a limit a frozen member would hold up every request.
const stragglerWait = 250 * time.Millisecond

type answer struct {
	member string
	report status.Report
	err    error
}

// Status prefers the leader's view, and then that of the best connected member.
func (q quorumClient) Status(ctx context.Context, from string) (status.Report, error) {
	names := slices.Sorted(maps.Keys(q.members.Peers))
	if from != "" {
		if !slices.Contains(names, from) {
			return status.Report{}, fmt.Errorf("%w: %q is not among the peers (%s)", hustings.ErrConfig, from, strings.Join(names, ", "))
		}
		names = []string{from}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began, answers := time.Now(), make(chan answer, len(names))
	for _, name := range names {
		go func() {
			report, err := q.members.Status(ctx, name, q.election)
			answers <- answer{name, report, err}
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

func (q quorumClient) Resign(ctx context.Context, heir string) (uint64, error) {
	report, err := q.Status(ctx, "")
	switch {
	case err != nil || report.Leader == nil:
		return 0, err
	case heir != "" && !slices.ContainsFunc(report.Members, func(m status.Member) bool { return m.Name == heir }):
		return 0, fmt.Errorf("%w: the cluster has no member called %q", hustings.ErrConfig, heir)
	case q.members.Peers[*report.Leader] == "":
		return 0, fmt.Errorf("%w: the leader, %s, is not among the peers given", hustings.ErrConfig, *report.Leader)
	}
	token, err := q.members.Resign(ctx, *report.Leader, q.election, heir)
	if err != nil {
		return 0, fmt.Errorf("%s did not resign: %w", *report.Leader, err)
	}
	return token, nil
}

func (quorumClient) Close() error { return nil }
