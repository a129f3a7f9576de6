// Fenced is a service that elects its leader on PostgreSQL, and writes there too. A
// leader that was paused in mid-transaction and has been replaced cannot commit, and
// does not hold up its successor. Start one for each name:
//
//	psql "$DATABASE" -f fenced/schema.sql
//	go run ./fenced --database "$DATABASE" --name a
//
// Then stop the leader with Ctrl-Z, wait for another to write, and type fg.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/pflag"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/postgres"
)

func main() {
	if err := run(); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run() error {
	name := pflag.String("name", "a", "this member")
	address := pflag.String("database", "", "a PostgreSQL connection string")
	pflag.Parse()
	if *address == "" {
		return errors.New("--database is required")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	database, err := pgxpool.New(ctx, *address)
	if err != nil {
		return err
	}
	defer database.Close()
	arbiter, err := postgres.New(database, postgres.Config{Name: *name, TTL: 2 * time.Second})
	if err != nil {
		return err
	}
	defer arbiter.Close()
	writer, err := arbiter.Election("writer")
	if err != nil {
		return err
	}
	return writer.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
		for ctx.Err() == nil {
			switch err := step(database, *name, tenure); {
			case err == nil:
				fmt.Println(*name, "wrote, with token", tenure.Token())
			case tenure.Check() != nil:
				fmt.Println(*name, "was refused, with token", tenure.Token())
				return nil
			default:
				return err
			}
		}
		return nil
	})
}

// step numbers an entry, works it out and writes it. The lease held when it began,
// but the process can be paused at any point, and a further check would only narrow
// the gap. It ignores the work's context, so that the database alone has to refuse it.
func step(database *pgxpool.Pool, name string, tenure hustings.Tenure) error {
	ctx := context.Background()
	return pgx.BeginFunc(ctx, database, func(tx pgx.Tx) error {
		if err := postgres.Fence(ctx, tx, tenure); err != nil {
			return err
		}
		var id int64
		if err := tx.QueryRow(ctx, "UPDATE counter SET last = last + 1 RETURNING last").Scan(&id); err != nil {
			return err
		}
		fmt.Println(name, "is preparing an entry, with token", tenure.Token())
		time.Sleep(400 * time.Millisecond)
		_, err := tx.Exec(ctx, "INSERT INTO entries VALUES ($1, $2, $3)", id, name, tenure.Token())
		return err
	})
}
