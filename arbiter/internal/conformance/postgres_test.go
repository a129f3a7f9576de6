//go:build servers && linux

package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/postgres"
	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/hustingstest"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/status"
)

func TestPostgres(t *testing.T) {
	t.Parallel()
	direct := startPostgres(t)
	for name, server := range map[string]*pgServer{"Direct": direct, "Pooled": direct.pooled(t)} {
		t.Run(name, func(t *testing.T) {
			conform(t, func(tb testing.TB) remoteBed { return server.bed(tb) })
			each(t, pgSuite, server.bed)
		})
	}
}

func TestPostgresRestores(t *testing.T) {
	t.Parallel()
	t.Run("Dump", func(t *testing.T) {
		server := startPostgres(t)
		drivertest.RunRestores(t, func(tb testing.TB) drivertest.Restorable { return dumped{server.bed(tb)} })
	})
	t.Run("Replica", func(t *testing.T) {
		drivertest.RunRestores(t, func(tb testing.TB) drivertest.Restorable { return replicated{startPostgres(tb).bed(tb)} })
	})
	each(t, map[string]func(*drivertest.Fleet, *pgBed){
		"ALongRestartBringsNoOverlap": func(f *drivertest.Fleet, b *pgBed) { surviveRestart(f, b.server) },
		"ATenureOutlastsAQuickRestart": func(f *drivertest.Fleet, b *pgBed) {
			f.Campaign(f.Join("a", hustings.WithTTL(5*ttl)))
			first := f.Next()
			b.kill()
			b.launch()
			f.Lasts(first, 5*ttl)
		},
		// The timeout ends the wait for the replica, and the commit then seems to have worked.
		"APrimaryWithoutItsSynchronousReplicaRenewsNothing": func(f *drivertest.Fleet, b *pgBed) {
			b.execute(f, "postgres", "ALTER ROLE member SET statement_timeout = 300; ALTER ROLE member SET client_min_messages = error")
			first := f.Elect("a")
			await := func(replica string) {
				b.execute(f, "postgres", "ALTER SYSTEM SET synchronous_standby_names = '"+replica+"'")
				b.execute(f, "postgres", "SELECT pg_reload_conf()")
			}
			await("promoted")
			f.Stopped(first, hustings.ErrLost)
			await("")
			f.NextIs("a")
		},
		// Nobody who runs after the promotion has heard of the first tenure.
		"AStrangerWaitsOutALostLease": func(f *drivertest.Fleet, b *pgBed) {
			f.Elect("c").Node.Close()
			promote := replicated{b}.Backup()
			f.Elect("a")
			f.Cut("a")
			promote()
			f.Elect("b")
			f.Heal("a")
		},
	}, func(tb testing.TB) *pgBed { return startPostgres(tb).bed(tb) })
}

// fenced begins a transaction under a tenure, and takes the lock on the one row of a table.
func fenced(f *drivertest.Fleet, b *pgBed, s *drivertest.Spell, level pgx.TxIsoLevel) pgx.Tx {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), ttl)
	defer cancel()
	tx := must(b.pool("writer").BeginTx(f.Context(), pgx.TxOptions{IsoLevel: level}))
	f.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	f.Must(postgres.Fence(ctx, tx, s.Tenure))
	_, err := tx.Exec(ctx, "UPDATE work SET owner = $1", s.Name)
	f.Must(err)
	return tx
}

const workTable = "CREATE TABLE work AS SELECT '' AS owner; GRANT ALL ON work TO member"

func fenceAFrozenLeader(level pgx.TxIsoLevel, before string) func(*drivertest.Fleet, *pgBed) {
	return func(f *drivertest.Fleet, b *pgBed) {
		b.execute(f, b.database, workTable)
		first := f.Elect("a", "b")
		f.Must(fenced(f, b, first, level).Commit(f.Context()))
		frozen := fenced(f, b, first, level)
		must(frozen.Exec(f.Context(), before))
		f.Cut("a")
		second := f.NextIs("b")
		f.Must(fenced(f, b, second, level).Commit(f.Context()))
		if frozen.Commit(f.Context()) == nil {
			f.Error("the old leader's transaction committed")
		}
		f.Heal("a")
	}
}

func editByHand(sql string) func(*drivertest.Fleet, *pgBed) {
	return func(f *drivertest.Fleet, b *pgBed) {
		first := f.Elect("a", "b")
		tick := time.Now()
		f.Must(first.Claim(f.Context(), tick))
		b.execute(f, b.database, sql)
		f.Stopped(first, hustings.ErrLost)
		f.Is(f.Next().Claim(f.Context(), tick), hustings.ErrClaimed)
	}
}

var pgSuite = map[string]func(*drivertest.Fleet, *pgBed){
	"AFrozenTransactionNeitherBlocksNorCommits": fenceAFrozenLeader(pgx.ReadCommitted, "SELECT"),
	"NorDoesASerializableOne":                   fenceAFrozenLeader(pgx.Serializable, "SELECT"),
	"NorOneThatChecksItsConstraintsEarly":       fenceAFrozenLeader(pgx.ReadCommitted, "SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL idle_in_transaction_session_timeout = 0"),

	"ARowDeletedByHandEndsTheTenure": editByHand("DELETE FROM hustings.entries WHERE kind = 'election'"),
	"SoDoesOneFreedByHand":           editByHand("UPDATE hustings.entries SET session = NULL WHERE kind = 'election'"),
	"SoDoTablesEmptiedByHand":        editByHand("TRUNCATE hustings.sessions CASCADE"),

	"ATransactionThatNobodyEndsIsRefusedAtCommit": func(f *drivertest.Fleet, b *pgBed) {
		b.execute(f, b.database, workTable)
		first := f.Elect("a", "b")
		for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead} {
			stale := fenced(f, b, first, level)
			must(stale.Exec(f.Context(), "SET LOCAL application_name = 'hidden'"))
			first.Resign()
			next := f.Next()
			if err := stale.Commit(f.Context()); err == nil || strings.Contains(err.Error(), "terminat") {
				f.Errorf("under %s, the commit gave %v", level, err)
			}
			f.AwaitLine(next, first.Name)
			f.Is(postgres.Fence(f.Context(), nil, first.Tenure), hustings.ErrLost)
			first = next
		}
		f.Is(postgres.Fence(f.Context(), nil, hustingstest.NewTenure(f, first.Token()).Tenure), hustings.ErrConfig)
	},
	"ManyMakeTheTablesAtOnce": func(f *drivertest.Fleet, _ *pgBed) {
		const count = 12
		for i := range count {
			f.Join(fmt.Sprint("m", i))
		}
		for _, m := range f.Members {
			f.Campaign(m)
		}
		first := f.Next()
		f.Until(first.Member, "all are in line", func(report status.Report) bool { return len(report.Members) == count })
	},
	"ARoleThatMayNotMakeTheTablesIsGivenTheSQL": func(f *drivertest.Fleet, b *pgBed) {
		b.execute(f, "postgres", "ALTER DATABASE "+b.database+" OWNER TO postgres")
		fails(f, 2, append([]string{"node"}, b.flags()...), "may not make or use", `GRANT USAGE ON SCHEMA hustings TO "member"`)
		err := drivertest.Receive(f, "Lead to return", f.Campaign(f.Join("a")).Returned)
		_, sql, _ := strings.Cut(err.Error(), "run this:")
		b.execute(f, b.database, sql)
		b.execute(f, b.database, postgres.Schema("member"))
		f.Elect("b")
	},
	"TablesOfALaterReleaseAreLeftAlone": func(f *drivertest.Fleet, b *pgBed) {
		f.Must(f.Elect("a").Node.Close())
		b.execute(f, b.database, "UPDATE hustings.state SET version = 2")
		mentions(f, drivertest.Receive(f, "Lead to return", f.Campaign(f.Join("b")).Returned).Error(), "from a newer release")
	},
	"NamesAreNeverSQL": func(f *drivertest.Fleet, _ *pgBed) {
		const name = `x';DROP/**/SCHEMA/**/hustings;--%41\é`
		done := errors.New("it led")
		f.Is(must(f.Join("a").Node.Election(name)).Lead(f.Context(), func(context.Context, hustings.Tenure) error {
			if listing := must(f.Join("b").Node.List(f.Context())); len(listing.Elections) != 1 || listing.Elections[0].Election != name {
				f.Errorf("the listing is %+v", listing)
			}
			return done
		}), done)
	},
	"ThePasswordShowsNowhere": func(f *drivertest.Fleet, b *pgBed) {
		c := prepareCommands(f, local.Spec{Command: []string{"sh", "-c", `echo "working $(cat /proc/$PPID/cmdline /proc/$PPID/environ | tr '\0\n' '  ')"; exec sleep 1000`}})
		c.Member("a").Env = []string{"HUSTINGS_ARBITER=" + b.url()}
		c.Must(c.Member("a").Start())
		said := []string{c.Logged("a", "working ").Line, fmt.Sprintf("%+v", must(c.Member("a").Status(c.Context())))}
		for url, wanted := range map[string]string{
			strings.Replace(b.url(), "pa55", "pa55x", 1):                                               "authentication failed",
			strings.Replace(b.url(), "%27", "%zz", 1):                                                  "is not valid",
			strings.Replace(b.url(), "%27", "/", 1):                                                    "is not valid",
			b.url() + "&sslmode=verify-full&connect_timeout=s3cret":                                    "is not valid",
			strings.Replace(b.url(), "postgres://", "postgress://", 1):                                 "must begin with",
			strings.Replace(b.url(), "disable", "require", 1) + "&sslrootcert=" + os.DevNull + "/none": "cannot be read",
		} {
			output, code := command(f, "node", "--arbiter", url)
			if mentions(f, output, wanted); code != 2 {
				f.Errorf("the exit code is %d: %s", code, output)
			}
			said = append(said, output)
		}
		for _, text := range said {
			if strings.Contains(text, "s3cret") || strings.Contains(text, "pa55") {
				f.Errorf("the password is in: %s", text)
			}
		}
	},
}
