package kube_test

import (
	"context"
	"log"
	"os/signal"
	"syscall"
	"time"

	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/kube"
)

func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Print(err)
		return
	}
	client := coordinationv1.NewForConfigOrDie(config)

	arbiter, err := kube.New(client.Leases("default"), kube.Config{TTL: 5 * time.Second})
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
