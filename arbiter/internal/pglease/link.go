package pglease

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"
)

// link is a member's one connection, which it replaces after any failure. It keeps
// no state in the server's session but LISTEN, so it can go through a pooler.
type link struct {
	config    *pgxpool.Config
	mayCreate bool                  // it makes the tables if there are none
	notified  func(election string) // nil if it does not listen

	conn      *pgconn.PgConn // nil while there is none
	listening bool
	local     bool // the last exchange committed without its synchronous replica
}

func (l *link) connect(ctx context.Context) error {
	if l.conn != nil {
		return nil
	}
	config := l.config.ConnConfig.Copy()
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	ctx, cancel := context.WithTimeout(ctx, config.ConnectTimeout*time.Duration(2+len(config.Fallbacks)))
	defer cancel()
	if hook := l.config.BeforeConnect; hook != nil {
		if err := hook(ctx, config); err != nil {
			return err
		}
	}
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "hustings")
	config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	config.OnNotification = func(own *pgconn.PgConn, n *pgconn.Notification) {
		if election := text(""); l.notified != nil && n.PID != own.PID() && election.UnmarshalText([]byte(n.Payload)) == nil {
			l.notified(string(election))
		}
	}
	// A statement_timeout ends that wait with a mere warning, in the server's language.
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { l.local = l.local || n.Routine == "SyncRepWaitForLSN" }
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.DeadlineContextWatcherHandler{Conn: conn.Conn()}
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	l.conn = conn.PgConn()
	if hook := l.config.AfterConnect; hook != nil {
		if err := hook(ctx, conn); err != nil {
			return err
		}
	}
	if l.notified == nil {
		return nil
	}
	// A pooler makes up the process ID that it announces. Behind one, LISTEN would
	// stay on a server connection and send its notifications to other clients.
	backend, err := l.query(ctx, "SELECT pg_backend_pid()")
	if err != nil || string(backend) != strconv.FormatUint(uint64(l.conn.PID()), 10) {
		return err
	}
	err = l.conn.Exec(ctx, "LISTEN hustings").Close()
	if l.listening = err == nil; code(err) != "" {
		return nil // the server has refused, and polling will do
	}
	return err
}

// query returns the one value of a statement, which it leaves unnamed for a pooler's sake.
func (l *link) query(ctx context.Context, statement string, arguments ...[]byte) ([]byte, error) {
	result := l.conn.ExecParams(ctx, statement, arguments, nil, nil, nil).Read()
	if result.Err != nil {
		return nil, result.Err
	}
	if len(result.Rows) != 1 || len(result.Rows[0]) != 1 {
		return nil, fmt.Errorf("%s did not return one value", statement)
	}
	return result.Rows[0][0], nil
}

func (l *link) exchange(ctx context.Context, sent *request) (*reply, error) {
	wait := time.Duration(sent.PatienceMs) * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	argument, err := json.Marshal(sent)
	if err != nil {
		return nil, err
	}
	const call = "CALL hustings.exchange_v1($1, NULL)"
	l.local = false
	answer, err := l.query(ctx, call, argument)
	if slices.Contains(missing, code(err)) {
		if !l.mayCreate {
			return &reply{Version: version}, nil
		}
		if err = l.conn.Exec(ctx, schema).Close(); err == nil || slices.Contains(raced, code(err)) {
			answer, err = l.query(ctx, call, argument)
		}
	}
	switch {
	case pgconn.Timeout(err):
		return nil, fmt.Errorf("no answer came in %v", wait)
	case code(err) == denied:
		return nil, &deniedError{role: l.config.ConnConfig.User, cause: err}
	case err != nil:
		return nil, err
	case l.local:
		return nil, errors.New("the server's synchronous replica has not confirmed the commit")
	}
	var got reply
	if err := json.Unmarshal(answer, &got); err != nil {
		return nil, fmt.Errorf("the tables in the schema hustings cannot be read: %w", err)
	}
	if got.Version != version {
		return nil, fmt.Errorf("%w: they have version %d, and this release reads %d", errNewer, got.Version, version)
	}
	return &got, nil
}

// wait returns when ctx ends or a notification comes, and false if the connection broke.
func (l *link) wait(ctx context.Context) bool {
	if l.conn == nil {
		<-ctx.Done()
	} else if err := l.conn.WaitForNotification(ctx); err != nil && (ctx.Err() == nil || l.conn.IsClosed()) {
		l.drop()
		return false
	}
	return true
}

func (l *link) drop() {
	if l.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		_ = l.conn.Close(ctx) // the socket is closed either way
	}
	l.conn, l.listening = nil, false
}

// Values of SQLSTATE.
const denied = "42501"

var (
	missing  = []string{"3F000", "42P01", "42883"}                   // a schema, table or routine
	raced    = []string{"23505", "42P06", "42P07", "42710", "42723"} // another member has made it first
	unwanted = []string{"28000", "28P01", "3D000", denied}           // the role, its password or the database
)

func code(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

var errNewer = errors.New("the tables in the schema hustings are from a newer release")

// lasting reports whether trying again is unlikely to mend an error.
func lasting(err error) bool {
	// PgBouncer has one code for all its errors.
	pooler := code(err) == "08P01" && (strings.Contains(err.Error(), "authentication failed") || strings.Contains(err.Error(), "no such "))
	return pooler || slices.Contains(unwanted, code(err)) || errors.Is(err, errNewer)
}

// deniedError says that a role may not make or use the tables.
type deniedError struct {
	role  string
	cause error
}

func (e *deniedError) Unwrap() error { return e.cause }

func (e *deniedError) Error() string {
	return fmt.Sprintf("the role %q may not make or use the schema hustings: %v", e.role, e.cause)
}

// withRemedy adds the SQL that mends an error, which is too long for a log or a status.
func withRemedy(err error) error {
	if refusal, ok := errors.AsType[*deniedError](err); ok {
		return fmt.Errorf("%w\nHave the database's owner run this:\n\n%s", err, Schema(refusal.role))
	}
	return err
}
