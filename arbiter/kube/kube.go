// Package kube runs Hustings elections on Kubernetes Leases, for a fleet with no
// fixed list of peers. It gives the same [hustings.Election] as a
// [hustings.Node] does.
//
// Candidates lead roughly in the order in which they began to campaign, so
// priorities, pre-emption, nominators and named successors are refused, with
// [errors.ErrUnsupported].
//
// A Lease can be shared with client-go's leader election, which lets a
// Deployment migrate by a rolling update. Before client-go v0.38 its
// ReleaseOnCancel must be off, as it can erase a successor's record.
//
// A tenure's token is the resource version of the write that acquired the Lease.
// If the cluster's store is restored, running members add an offset that keeps
// tokens rising. Deleting or editing the Lease by hand lets tenures overlap until
// the leader hears.
package kube

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/internal/kubelease"
	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

// Leases is a client for the Leases of one namespace, such as
// clientset.CoordinationV1().Leases(namespace). Its methods are the four verbs
// that the account needs.
type Leases interface {
	List(context.Context, metav1.ListOptions) (*coordinationv1.LeaseList, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
	Create(context.Context, *coordinationv1.Lease, metav1.CreateOptions) (*coordinationv1.Lease, error)
	Update(context.Context, *coordinationv1.Lease, metav1.UpdateOptions) (*coordinationv1.Lease, error)
}

// Config describes one member of a fleet. Its zero value is usable.
type Config struct {
	// Name is what others see when this member leads. The default is the host
	// name, which is the pod's. Safety does not depend on its being unique.
	Name string
	// TTL is the length of a lease. A leader that dies is replaced within that,
	// rounded up to whole seconds, and one second more. A leader writes five
	// times in each TTL, and the client's rate limit, by default five requests a
	// second, must leave room for that. The default is 10s, which keeps a leader
	// while the cluster's etcd replaces its own.
	TTL time.Duration
	// Logger gets a line for each change. The default is [slog.Default].
	Logger *slog.Logger
}

// Arbiter is a node whose leases Kubernetes grants. Each election that it joins
// is the Lease of that name, which it watches, and creates when first needed.
//
// [hustings.Election.Lead] rides out faults of the server and of the network. It
// returns an error, naming the verb and the resource, if the server refuses a
// verb that it has never allowed.
type Arbiter struct{ *hustings.Node }

// New returns an arbiter on a client. It does not wait for the API server.
// It closes a connection of the client's that has stopped answering.
func New(leases Leases, config Config) (*Arbiter, error) {
	if leases == nil {
		return nil, fmt.Errorf("%w: the Kubernetes client is nil", hustings.ErrConfig)
	}
	node, err := hustings.Open(remote.NewGroup(kubelease.Server(leases), driver.Member{Name: config.Name, TTL: config.TTL, Logger: config.Logger}))
	if err != nil {
		return nil, err
	}
	return &Arbiter{node}, nil
}
