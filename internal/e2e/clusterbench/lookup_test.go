package clusterbench

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// BenchmarkLookup has a member that has joined a voter ask who leads, and who owns
// each of 10,000 keys. Here an iteration is one call, so give -benchtime a duration.
func BenchmarkLookup(b *testing.B) {
	must := func(err error) {
		if b.Helper(); err != nil {
			b.Fatal(err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	address, secret := listener.Addr().String(), []byte(rand.Text())
	start := func(config hustings.Config) (*hustings.Election, *hustings.Shards) {
		config.Secret, config.Logger = secret, slog.New(slog.DiscardHandler)
		node, err := hustings.Start(config)
		must(err)
		b.Cleanup(func() { must(node.Close()) })
		election, err := node.Election("job")
		must(err)
		set, err := node.Shards("tenants")
		must(err)
		return election, set
	}
	keys := make([]string, 10_000)
	for i := range keys {
		keys[i] = fmt.Sprint("tenant-", i)
	}
	leads, owns := start(hustings.Config{Name: "a", Peers: map[string]string{"a": address}, Listener: listener})
	must(owns.Set(keys))
	work := func(ctx context.Context, _ hustings.Tenure) error { <-ctx.Done(); return nil }
	go func() { _ = leads.Lead(b.Context(), work) }()
	go func() {
		_ = owns.Lead(b.Context(), func(ctx context.Context, _ string, tenure hustings.Tenure) error { return work(ctx, tenure) })
	}()

	election, set := start(hustings.Config{Name: "asks", Join: []string{address}})
	measure := func(name string, look func(key string) (hustings.Leader, error)) {
		deadline := time.Now().Add(testcluster.Patience)
		for _, key := range keys {
			for _, err := look(key); err != nil; _, err = look(key) {
				if time.Sleep(10 * time.Millisecond); time.Now().After(deadline) {
					b.Fatal(err)
				}
			}
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if leader, err := look(keys[i%len(keys)]); leader.Name != "a" {
					b.Fatal(leader, err)
				}
			}
		})
	}
	measure("Owner", set.Owner)
	measure("Leader", func(string) (hustings.Leader, error) { return election.Leader() })
}
