package hustings_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"time"

	"github.com/hustings/hustings"
)

// startAlone starts a cluster of one on a free port. A real one lists three or
// five peers, and has a Secret.
func startAlone() *hustings.Node {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	node, err := hustings.Start(hustings.Config{
		Name:     "a",
		Peers:    map[string]string{"a": listener.Addr().String()},
		Listener: listener,
		TTL:      time.Second,
		Logger:   slog.New(slog.DiscardHandler),
	})
	if err != nil {
		log.Fatal(err)
	}
	return node
}

func Example() {
	node := startAlone()
	defer node.Close()

	scheduler, err := node.Election("scheduler", hustings.WithPriority(10))
	if err != nil {
		log.Print(err)
		return
	}
	err = scheduler.Lead(context.Background(), func(_ context.Context, tenure hustings.Tenure) error {
		for _, job := range []string{"invoices", "backups"} {
			if err := tenure.Check(); err != nil {
				return err
			}
			fmt.Println("running", job) // and pass tenure.Token() with each write
		}
		return nil
	})
	fmt.Println("result:", err)
	// Output:
	// running invoices
	// running backups
	// result: <nil>
}

func ExampleElection_Resign() {
	node := startAlone()
	defer node.Close()
	reports, _ := node.Election("reports")

	var first uint64
	_ = reports.Lead(context.Background(), func(ctx context.Context, tenure hustings.Tenure) error {
		if first != 0 {
			fmt.Println("nobody else could lead; the token rose:", tenure.Token() > first)
			return nil
		}
		first = tenure.Token()
		reports.Resign()
		<-ctx.Done()
		fmt.Println("resigned:", errors.Is(context.Cause(ctx), hustings.ErrResigned))
		return nil
	})
	// Output:
	// resigned: true
	// nobody else could lead; the token rose: true
}

func ExampleElection_Watch() {
	node := startAlone()
	defer node.Close()
	primary, _ := node.Election("primary")

	go func() {
		_ = primary.Lead(context.Background(), func(ctx context.Context, _ hustings.Tenure) error {
			<-ctx.Done()
			return ctx.Err()
		})
	}()
	for leader := range primary.Watch(context.Background()) {
		if leader.Name != "" {
			fmt.Println("send writes to", leader.Name)
			break
		}
	}
	// Output: send writes to a
}
