// Forward is a service whose members all take writes, and whose leader alone carries
// them out. Start one for each name, and write to any:
//
//	go run ./forward --name a --http localhost:8401
//	curl --data hello localhost:8401/notes
//
// Each has the dashboard at /hustings/ and its metrics at /metrics.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/pflag"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/hustingshttp"
	"github.com/hustings/hustings/hustingsprom"
)

func main() {
	if err := run(); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run() error {
	name := pflag.String("name", "a", "this member")
	address := pflag.String("http", "localhost:8401", "where it serves, as the others can reach it")
	peers := pflag.StringToString("peers", map[string]string{"a": "localhost:7401", "b": "localhost:7402", "c": "localhost:7403"}, "every member")
	pflag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	node, err := hustings.Start(hustings.Config{Name: *name, Peers: *peers})
	if err != nil {
		return err
	}
	defer node.Close()
	election, err := node.Election("notes", hustings.WithAdvertise("http://"+*address))
	if err != nil {
		return err
	}
	http.Handle("POST /notes", hustingshttp.Forward(election, nil, write))
	http.Handle("/hustings/", http.StripPrefix("/hustings", hustingshttp.Handler(node)))
	prometheus.MustRegister(hustingsprom.Collector(node))
	http.Handle("/metrics", promhttp.Handler())

	defer serve(*address)()
	return election.Lead(ctx, func(ctx context.Context, _ hustings.Tenure) error { <-ctx.Done(); return nil })
}

// write runs only on the leader, and a handover waits for it. A real service would
// send the token to its store, as the example "fenced" does.
func write(w http.ResponseWriter, r *http.Request, tenure hustings.Tenure) {
	note, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1024))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if err := tenure.Check(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Printf("%d %q\n", tenure.Token(), note)
	w.WriteHeader(http.StatusCreated)
}

// serve runs the server until stop is called.
func serve(address string) (stop func()) {
	server := &http.Server{Addr: address, ReadTimeout: 30 * time.Second}
	go func() {
		if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
			log.Fatal(err)
		}
	}()
	return func() {
		// Shutdown drops a request that is just arriving, so let those on their way get here.
		time.Sleep(time.Second)
		if err := server.Shutdown(context.Background()); err != nil {
			log.Print(err)
		}
	}
}
