// Package postgres runs Hustings elections on PostgreSQL 13 or later, for a fleet
// with no fixed list of peers. It gives the same [hustings.Election] as a
// [hustings.Node] does, and [Fence] ties a transaction to a tenure.
//
// Leases are rows in the schema "hustings", which the first member makes. Candidates
// lead in the order in which they began to campaign, so priorities, pre-emption,
// nominators and named successors are refused, with [errors.ErrUnsupported].
//
// After the database is restarted, restored or replaced by a replica, no new tenure
// begins for one TTL, and tokens go on rising. An old primary must take no more
// writes once its replica has been promoted.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/internal/pglease"
	"github.com/hustings/hustings/driver"
)

// Config describes one member of a fleet. Its zero value is usable.
type Config struct {
	// Name is what others see when this member leads. The default is the host
	// name. The safety of leases does not depend on its being unique.
	Name string
	// TTL is the length of a lease, and about how soon a silent leader is replaced.
	// The default is 10s, which keeps a leader through a restart of the server.
	TTL time.Duration
	// Logger gets a line for each change. The default is [slog.Default].
	Logger *slog.Logger
}

// Arbiter is a node whose leases PostgreSQL grants.
//
// [hustings.Election.Lead] rides out faults of the server and of the network. It
// returns an error if the server refuses a role that it has never allowed. If the
// role may not make the tables, that error holds the SQL for one that may.
type Arbiter struct{ *hustings.Node }

// New returns an arbiter that connects as a pool does, with its settings and hooks.
// It opens one connection of its own, so that a busy pool cannot hold up a renewal.
// It does not wait for the server.
func New(pool *pgxpool.Pool, config Config) (*Arbiter, error) {
	if pool == nil {
		return nil, fmt.Errorf("%w: the pool must come from pgxpool.New", hustings.ErrConfig)
	}
	group, err := pglease.NewGroup(pool.Config(), driver.Member{Name: config.Name, TTL: config.TTL, Logger: config.Logger})
	if err != nil {
		return nil, err
	}
	node, err := hustings.Open(group)
	if err != nil {
		return nil, err
	}
	return &Arbiter{node}, nil
}

// Schema returns the SQL that makes the tables and lets a role use them, for a
// migration. Running it again does nothing.
func Schema(role string) string { return pglease.Schema(role) }

// Fence makes a transaction commit only if no later tenure has begun. The tenure, of
// an election or of a shard's key, must be from an [Arbiter] on the same database.
// If it is over already, the error wraps [hustings.ErrLost].
//
// Call Fence first in the transaction. From then on a successor ends the transaction's
// connection as it takes over, so a leader that freezes cannot keep its locks.
func Fence(ctx context.Context, tx pgx.Tx, tenure hustings.Tenure) error {
	if err := tenure.Check(); err != nil {
		return err
	}
	if _, ours := pglease.Tokens(tenure.Lease().Grant().Ticket); !ours {
		return fmt.Errorf("%w: only a tenure that PostgreSQL granted can be fenced there", hustings.ErrConfig)
	}
	_, err := tx.Exec(ctx, "SELECT hustings.fence($1::bigint)", pgx.QueryExecModeExec, int64(tenure.Token()))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "HU001" {
		return fmt.Errorf("%w: %w", hustings.ErrLost, err)
	}
	return err
}
