// Postgres is a candidate that holds a PostgreSQL advisory lock. The server ends a
// session that has been idle for the timeout, and the leader pings ten times as often.
package main

import (
	"context"
	"fmt"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hustings/hustings/bench/internal/candidate"
)

type member struct {
	candidate.Settings
	leads atomic.Bool

	mutex  sync.Mutex // a connection takes one query at a time
	holder *pgx.Conn  // nil unless it was given the lock
}

func main() { candidate.Main(start) }

func start(s candidate.Settings) candidate.Candidate {
	config, err := pgx.ParseConfig("postgres://bench@" + s.Servers[0] + "/postgres?sslmode=disable")
	candidate.Must(err)
	config.RuntimeParams["idle_session_timeout"] = fmt.Sprint(s.Timeout.Milliseconds())
	m := &member{Settings: s}
	go func() {
		for {
			if err := m.campaign(context.Background(), config); err != nil {
				log.Print(err)
			}
			time.Sleep(s.Timeout / 10)
		}
	}()
	return m
}

// campaign waits for the lock, and returns when it is lost. A session that waits is not idle.
func (m *member) campaign(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	// Clusters share the server, and each has its own secret.
	if _, err := conn.Exec(ctx, "select pg_advisory_lock(hashtextextended($1, 0))", m.Secret); err != nil {
		return err
	}
	m.mutex.Lock()
	m.holder = conn
	m.leads.Store(true)
	m.mutex.Unlock()
	candidate.Announce()
	for beat := time.Tick(m.Timeout / 10); m.Verify(ctx); {
		<-beat
	}
	return nil
}

func (m *member) Leads() bool { return m.leads.Load() }

// Verify pings. It gives up in time for a leader that is cut off to stop before the server ends its session.
func (m *member) Verify(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, m.Timeout/2)
	defer cancel()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.holder != nil && m.holder.Ping(ctx) != nil {
		m.holder = nil
		m.leads.Store(false)
	}
	return m.holder != nil
}

func (m *member) Resign() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	conn := m.holder
	m.holder = nil
	m.leads.Store(false)
	_, err := conn.Exec(context.Background(), "select pg_advisory_unlock_all()")
	return err
}
