// Tenants is a service that spreads its tenants evenly over its replicas. Any replica
// takes a request, and passes it to the tenant's owner. Start one for each name, add
// more with --join, and ask any:
//
//	go run ./tenants --name a --http localhost:8401
//	go run ./tenants --name d --http localhost:8404 --join localhost:7401
//	curl localhost:8401/tenants/tenant-7
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/hustings/hustings"
)

func main() {
	if err := run(); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run() error {
	var config hustings.Config
	pflag.StringVar(&config.Name, "name", "a", "this replica")
	pflag.StringToStringVar(&config.Peers, "peers", map[string]string{"a": "localhost:7401", "b": "localhost:7402", "c": "localhost:7403"}, "the replicas that vote")
	pflag.StringSliceVar(&config.Join, "join", nil, "any of those, for a replica that does not vote")
	address := pflag.String("http", "localhost:8401", "where it serves, as the others can reach it")
	if pflag.Parse(); len(config.Join) > 0 {
		config.Peers = nil
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	node, err := hustings.Start(config)
	if err != nil {
		return err
	}
	defer node.Close()
	shards, err := node.Shards("tenants", hustings.WithAdvertise(*address))
	if err != nil {
		return err
	}
	// A real service reads these from its database, and calls Set again when they change.
	var tenants []string
	for i := range 24 {
		tenants = append(tenants, fmt.Sprint("tenant-", i))
	}
	if err := shards.Set(tenants); err != nil {
		return err
	}
	router := newRouter(shards, tenants, func(w http.ResponseWriter, tenant string, tenure hustings.Tenure) {
		// A real service sends the token with each write, as the example "fenced" does.
		fmt.Fprintln(w, tenant, config.Name, tenure.Token())
	})
	http.Handle("/tenants/{tenant}", router)

	server := &http.Server{Addr: *address, ReadTimeout: 30 * time.Second}
	go func() {
		if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
			log.Fatal(err)
		}
	}()
	err = shards.Lead(ctx, router.own)
	// Shutdown drops a request that is just arriving, so let those on their way get here.
	time.Sleep(time.Second)
	return errors.Join(err, server.Shutdown(context.Background()))
}
