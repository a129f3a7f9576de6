// Fenced is a service whose leader writes to PostgreSQL, which refuses the write
// of a leader that was paused and has been replaced. Make the tables, and start
// one for each name:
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

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/pflag"

	"github.com/hustings/hustings"
)

// fencedInsert raises the fence and writes in one statement, or does neither. The
// fence's row lock orders writers, and is never held while waiting for a client.
const fencedInsert = `
WITH passed AS (UPDATE fence SET token = $2 WHERE token <= $2 RETURNING token)
INSERT INTO entries (member, token) SELECT $1, token FROM passed`

func main() {
	if err := run(); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run() error {
	name := pflag.String("name", "a", "this member")
	peers := pflag.StringToString("peers", map[string]string{"a": "localhost:7401", "b": "localhost:7402", "c": "localhost:7403"}, "every member")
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
	node, err := hustings.Start(hustings.Config{Name: *name, Peers: *peers})
	if err != nil {
		return err
	}
	defer node.Close()
	writer, err := node.Election("writer")
	if err != nil {
		return err
	}
	return writer.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
		for ctx.Err() == nil && tenure.Check() == nil {
			if err := step(database, *name, tenure.Token()); err != nil {
				return err
			}
		}
		return nil
	})
}

// step works out an entry and writes it. The lease held when it began, but the
// process can be paused at any point, and a further check would only narrow the gap.
func step(database *pgxpool.Pool, name string, token uint64) error {
	fmt.Println(name, "is preparing an entry, with token", token)
	time.Sleep(400 * time.Millisecond)

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	result, err := database.Exec(ctx, fencedInsert, name, token)
	switch {
	case err != nil:
		return err
	case result.RowsAffected() == 0:
		fmt.Println(name, "was refused, with token", token)
	default:
		fmt.Println(name, "wrote, with token", token)
	}
	return nil
}
