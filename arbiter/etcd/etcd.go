// Package etcd runs Hustings elections on etcd, for a fleet with no fixed list
// of peers. It gives the same [hustings.Election] as a [hustings.Node] does.
//
// Candidates lead in the order in which they began to campaign, so priorities,
// pre-emption, nominators and named successors are refused, with
// [errors.ErrUnsupported]. The queue is laid out as etcd's own locks and
// elections are, and can be shared with "etcdctl lock" or package concurrency.
//
// A tenure's token is the create revision of its key. If etcd is restored or
// emptied, running members add an offset that keeps tokens rising. Deleting the
// leader's key or lease by hand, or a server that revokes a lease early, lets
// tenures overlap until the leader hears. It needs etcd 3.4 or later.
package etcd

import (
	"fmt"
	"log/slog"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/internal/etcdqueue"
	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

// Config describes one member of a fleet. Its zero value is usable.
type Config struct {
	// Name is what others see when this member leads. The default is the host
	// name. Safety does not depend on its being unique.
	Name string
	// Prefix goes before an election's name, with nothing between. The keys of
	// the election are those under Prefix + name + "/", and the client's user
	// must be able to read and write them. Claims go in Prefix + name + ".claim".
	Prefix string
	// TTL is the length of a lease. A leader that dies is replaced within that
	// and about half a second. etcd rounds it up to whole seconds, and to at
	// least 2s as usually configured. The default is 10s, which keeps a leader
	// through the 3s that etcd can take to replace its own.
	TTL time.Duration
	// Logger gets a line for each change. The default is [slog.Default].
	Logger *slog.Logger
}

// Arbiter is a node whose leases etcd grants. It watches each election that it
// joins, and its Close leaves the client open.
//
// [hustings.Election.Lead] rides out faults of etcd and of the network. It
// returns an error if etcd refuses a kind of request that it has never allowed.
type Arbiter struct{ *hustings.Node }

// New returns an arbiter that connects as a client does: with its endpoints, TLS,
// dial options and user. It does not wait for etcd. The client must stay open
// until the arbiter is closed.
func New(client *clientv3.Client, config Config) (*Arbiter, error) {
	if client == nil || client.ActiveConnection() == nil {
		return nil, fmt.Errorf("%w: the etcd client must come from clientv3.New", hustings.ErrConfig)
	}
	node, err := hustings.Open(remote.NewGroup(etcdqueue.Server(client, config.Prefix), driver.Member{Name: config.Name, TTL: config.TTL, Logger: config.Logger}))
	if err != nil {
		return nil, err
	}
	return &Arbiter{node}, nil
}
