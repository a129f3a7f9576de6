package etcd_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/etcd"
)

func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{"127.0.0.1:2379"}})
	if err != nil {
		log.Print(err)
		return
	}
	defer client.Close()

	arbiter, err := etcd.New(client, etcd.Config{Prefix: "/elections/", TTL: 5 * time.Second})
	if err != nil {
		log.Print(err)
		return
	}
	defer arbiter.Close()
	scheduler, err := arbiter.Election("scheduler")
	if err != nil {
		log.Print(err)
		return
	}
	log.Print(scheduler.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
		log.Print("leading with the token ", tenure.Token())
		<-ctx.Done()
		return context.Cause(ctx)
	}))
}
