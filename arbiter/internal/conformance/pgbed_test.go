//go:build servers && linux

package conformance

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/postgres"
	"github.com/hustings/hustings/driver/drivertest"
)

// pgPassword needs quoting wherever it goes, and must show nowhere.
const pgPassword = "s3cret'pa55"

// pgServer has a superuser, and the role "member", which is none.
type pgServer struct {
	*server
	dir     string
	address string
	pooler  string // PgBouncer's address, if members go through it
}

func pgProgram(name string) string {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	for _, path := range append(debian, "/usr/sbin/"+name) {
		if _, err := exec.LookPath(path); err == nil {
			return path
		}
	}
	return name
}

// unprivileged is who runs a server that refuses to be root.
func unprivileged() *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, who := must(user.Lookup("nobody")), new(syscall.Credential)
	must(fmt.Sscan(nobody.Uid+" "+nobody.Gid, &who.Uid, &who.Gid))
	return who
}

func pgDirectory(tb testing.TB) string {
	dir := must(os.MkdirTemp("", "postgres-"))
	tb.Cleanup(func() { os.RemoveAll(dir) })
	if who := unprivileged(); who != nil {
		must(0, os.Chown(dir, int(who.Uid), int(who.Gid)))
	}
	return dir
}

func pgRun(tb testing.TB, program string, arguments ...string) {
	cmd := exec.Command(pgProgram(program), arguments...)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: unprivileged()}
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("%v: %v\n%s", cmd, err, output)
	}
}

func launchPostgres(tb testing.TB, dir, address string, flags ...string) *pgServer {
	host, port, _ := net.SplitHostPort(address)
	s := &pgServer{dir: dir, address: address, server: &server{as: unprivileged(), halt: syscall.SIGQUIT}}
	s.start(tb, append([]string{pgProgram("postgres"), "-D", dir, "-h", host, "-p", port, "-k", "", "-N", "300"}, flags...)...)
	s.await(tb)
	return s
}

func startPostgres(tb testing.TB) *pgServer {
	dir := pgDirectory(tb)
	pgRun(tb, "initdb", "-D", dir, "--username=postgres", "--auth=trust", "--no-sync", "--encoding=SQL_ASCII", "--locale=C")
	must(0, os.WriteFile(dir+"/pg_hba.conf", []byte("host all,replication postgres all trust\nhost all all all scram-sha-256\n"), 0o600))
	s := launchPostgres(tb, dir, reserveAddress(tb))
	s.execute(tb, "postgres", "CREATE ROLE member LOGIN PASSWORD $$"+pgPassword+"$$")
	return s
}

func (s *pgServer) await(tb testing.TB) {
	drivertest.Eventually(tb, "PostgreSQL is ready", func() bool {
		conn, err := pgx.Connect(tb.Context(), s.adminURL("postgres"))
		return err == nil && conn.Close(tb.Context()) == nil
	})
}

func (s *pgServer) adminURL(database string) string {
	return "postgres://postgres@" + s.address + "/" + database + "?sslmode=disable"
}

func (s *pgServer) execute(tb testing.TB, database, sql string) {
	tb.Helper()
	conn := must(pgx.Connect(tb.Context(), s.adminURL(database)))
	defer conn.Close(tb.Context())
	if _, err := conn.Exec(tb.Context(), sql); err != nil {
		tb.Fatal(err)
	}
}

// pooled puts PgBouncer before the server, in transaction mode and with few connections.
func (s pgServer) pooled(tb testing.TB) *pgServer {
	dir := pgDirectory(tb)
	s.pooler = reserveAddress(tb)
	host, port, _ := net.SplitHostPort(s.address)
	_, own, _ := net.SplitHostPort(s.pooler)
	must(0, os.WriteFile(dir+"/users", []byte(`"member" "`+pgPassword+`"`), 0o644))
	must(0, os.WriteFile(dir+"/ini", fmt.Appendf(nil, "[databases]\n* = host=%s port=%s\n[pgbouncer]\nlisten_addr = %[1]s\nlisten_port = %[3]s\nunix_socket_dir =\n"+
		"auth_type = scram-sha-256\nauth_file = %s/users\npool_mode = transaction\ndefault_pool_size = 3\nmax_client_conn = 300\n", host, port, own, dir), 0o644))
	(&server{as: unprivileged()}).start(tb, pgProgram("pgbouncer"), dir+"/ini")
	drivertest.Eventually(tb, "PgBouncer is ready", func() bool {
		conn, err := net.Dial("tcp", s.pooler)
		return err == nil && conn.Close() == nil
	})
	return &s
}

// pgBed is a database of its own, which the role owns.
type pgBed struct {
	cables
	*pgServer
	tb       testing.TB
	database string
	tally    tally
}

func (s *pgServer) bed(tb testing.TB) *pgBed {
	b := &pgBed{pgServer: s, tb: tb, database: "d" + strings.ToLower(rand.Text())}
	s.execute(tb, "postgres", "CREATE DATABASE "+b.database+" OWNER member")
	return b
}

func (b *pgBed) url() string {
	address := b.address
	if b.pooler != "" {
		address = b.pooler
	}
	return "postgres://member:" + strings.ReplaceAll(pgPassword, "'", "%27") + "@" + address + "/" + b.database + "?sslmode=disable"
}

func (b *pgBed) pool(name string) *pgxpool.Pool {
	config := must(pgxpool.ParseConfig(b.url()))
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.ConnConfig.DialFunc = func(ctx context.Context, _, address string) (net.Conn, error) {
		conn, err := b.of(name).dial(ctx, address)
		if err != nil {
			return nil, err
		}
		return statements{conn, &b.tally}, nil
	}
	pool := must(pgxpool.NewWithConfig(b.tb.Context(), config))
	b.tb.Cleanup(pool.Close)
	return pool
}

// statements counts what a member sends.
type statements struct {
	net.Conn
	*tally
}

func (s statements) Write(data []byte) (int, error) {
	text := string(data)
	if strings.Contains(text, "CALL hustings.") {
		s.requests.Add(1)
	}
	if strings.Contains(text, `"after":0,`) {
		s.reads.Add(1)
	}
	if strings.Contains(text, `"put":`) || strings.Contains(text, `"free":`) || strings.Contains(text, `"reap":`) {
		s.writes.Add(1)
	}
	return s.Conn.Write(data)
}

func (b *pgBed) Start(name string, log *slog.Logger) *hustings.Node {
	return must(postgres.New(b.pool(name), postgres.Config{Name: name, TTL: ttl, Logger: log})).Node
}

func (b *pgBed) counted() *tally { return &b.tally }
func (b *pgBed) flags() []string { return []string{"--arbiter", b.url(), "--election", subject} }

// dumped restores a dump into the server as it runs.
type dumped struct{ *pgBed }

func (b dumped) Backup() (restore func()) {
	file := pgDirectory(b.tb) + "/dump"
	pgRun(b.tb, "pg_dump", "--format=custom", "--file", file, b.adminURL(b.database))
	return func() {
		b.execute(b.tb, b.database, "DROP SCHEMA IF EXISTS hustings CASCADE")
		// A member may make the tables first, and then parts of the restore fail.
		cmd := exec.Command(pgProgram("pg_restore"), "--clean", "--if-exists", "--dbname", b.adminURL(b.database), file)
		output, _ := cmd.CombinedOutput()
		b.tb.Logf("pg_restore said: %.300s", output)
	}
}

// replicated promotes a streaming replica that has missed the latest writes.
type replicated struct{ *pgBed }

func (b replicated) Backup() (promote func()) {
	dir := pgDirectory(b.tb)
	pgRun(b.tb, "pg_basebackup", "--pgdata", dir, "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--dbname", b.adminURL("postgres"))
	replica := launchPostgres(b.tb, dir, reserveAddress(b.tb))
	primary := must(pgx.Connect(b.tb.Context(), b.adminURL("postgres")))
	defer primary.Close(b.tb.Context())
	streams := func(count int) func() bool {
		return func() (so bool) {
			must(0, primary.QueryRow(b.tb.Context(), "SELECT count(*) = $1 FROM pg_stat_replication", count).Scan(&so))
			return so
		}
	}
	drivertest.Eventually(b.tb, "the replica streams", streams(1))
	replica.execute(b.tb, "postgres", "ALTER SYSTEM SET primary_conninfo = ''")
	replica.execute(b.tb, "postgres", "SELECT pg_reload_conf()")
	drivertest.Eventually(b.tb, "the replica has fallen behind", streams(0))
	return func() {
		b.kill()
		replica.execute(b.tb, "postgres", "SELECT pg_promote()")
		b.route(b.address, replica.address)
	}
}
