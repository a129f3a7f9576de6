package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/pflag"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/internal/pglease"
	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/daemon/config"
)

type postgresTarget struct {
	URL string

	scheme string // libpq knows two
}

func (t *postgresTarget) Scheme() string     { return t.scheme }
func (*postgresTarget) Flags(*pflag.FlagSet) {}

func (t *postgresTarget) Locate(cfg *config.Config) error {
	cfg.DefaultTTL(remote.DefaultTTL)
	t.URL = cfg.Arbiter
	_, err := t.parse()
	return cmp.Or(refuse(pglease.Kind, cfg), cfg.Refuse("TLS is set in the URL, with sslmode and sslrootcert", "tls-cert", "tls-key", "tls-ca", "insecure"), err)
}

// parse says nothing of the URL, which may hold a password wherever it is malformed.
func (t *postgresTarget) parse() (*pgxpool.Config, error) {
	settings, err := pgxpool.ParseConfig(t.URL)
	if err == nil {
		return settings, nil
	}
	if cause := errors.Unwrap(err); cause != nil && errors.As(cause, new(*fs.PathError)) {
		return nil, fmt.Errorf("--arbiter or a PG* variable names a file that cannot be read: %w", cause)
	}
	return nil, errors.New("--arbiter or a PG* variable is not valid: write postgres://USER@HOST:PORT/DATABASE?sslmode=verify-full, and percent-encode a password or put it in PGPASSWORD")
}

func (t *postgresTarget) Open(ctx context.Context, _ *config.Config, member driver.Member) (driver.Arbiter, error) {
	settings, err := t.parse()
	if err == nil {
		err = pglease.Prepare(ctx, settings)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", hustings.ErrConfig, err)
	}
	return pglease.NewGroup(settings, member)
}

func (t *postgresTarget) Dial(context.Context) (driver.Client, error) {
	settings, err := t.parse()
	if err != nil {
		return nil, err
	}
	return pglease.NewGroup(settings, remote.Outsider().Settings.Member)
}
