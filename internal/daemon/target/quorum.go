package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/quorum"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/internal/daemon/config"
)

// Quorum is the default target: the members themselves are the voters.
type Quorum struct{ Client quorum.Client }

// Scheme is empty, as --arbiter is.
func (*Quorum) Scheme() string { return "" }

// Flags adds nothing to the common ones.
func (*Quorum) Flags(*pflag.FlagSet) {}

// Open starts a voter, or a member that joins.
func (q *Quorum) Open(_ context.Context, cfg *config.Config, member driver.Member) (driver.Arbiter, error) {
	started, err := quorum.Start(quorum.Config{
		Member: member, Cluster: cfg.Cluster, Peers: cfg.Peers, Join: cfg.Join, Lost: cfg.Lost,
		Listen: cfg.Listen, Security: q.Client.Security,
		DataDir: cfg.DataDir, MaxTTL: cfg.MaxTTL, Mode: cfg.Mode, Witness: cfg.Witness,
	})
	if _, unbound := errors.AsType[*net.OpError](err); unbound {
		return nil, fmt.Errorf("%w: %w", driver.ErrConfig, err)
	} else if err != nil {
		return nil, err
	}
	return started, nil
}

// Dial returns a client that asks the members on their own port.
func (q *Quorum) Dial(context.Context) (driver.Client, error) { return q.Client, nil }

// Locate reads the voters and the credentials.
func (q *Quorum) Locate(cfg *config.Config) error {
	client := quorum.Client{Cluster: cfg.Cluster, Peers: cfg.Peers, Join: cfg.Join, Security: transport.Security{
		CertFile: cfg.TLSCert, KeyFile: cfg.TLSKey, CAFile: cfg.TLSCA, Insecure: cfg.Insecure,
	}}
	if len(cfg.Peers)+len(cfg.Join) == 0 {
		return errors.New("no voters are listed: give --peers NAME=HOST:PORT,..., --join HOST:PORT or --config FILE")
	}
	var problems []error
	if len(cfg.Join) > 0 && len(cfg.Peers) > 0 {
		problems = append(problems, cfg.Refuse("a member either votes or joins, and this one has --peers", "join"))
	}
	for _, address := range cfg.Join {
		if name, _, found := strings.Cut(address, "="); found {
			return fmt.Errorf("--join takes HOST:PORT alone: leave out %q", name+"=")
		}
		problems = append(problems, transport.ValidateAddress(address))
	}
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
	q.Client = client
	return cmp.Or(problems...)
}
